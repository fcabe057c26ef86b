#include "codegen/cuda.hpp"

#include "codegen/prelude.hpp"

namespace squall::codegen {

Source write_cuda(std::string_view program, const graph::Problem& problem, const schedule::Plan& plan) {
  Module module(program, problem, plan);
  Text kernels;
  for (const schedule::Kernel& kernel : plan.kernels) {
    Text body(1);
    for (const int dim : kernel.dims) {
      (void)module.index(kernel.box[dim].begin);
      (void)module.index(kernel.box[dim].end);
    }
    const Entry& entry =
        module.finish_kernel(kernel, kernel.columns ? write_cuda_columns(module, body, kernel, *kernel.columns)
                                                    : write_cuda_points(module, body, kernel));
    std::vector<std::string> parameters;
    for (const int buffer : entry.buffers)
      parameters.push_back(module.pointer_type(kernel, buffer) + " " + module.buffer(buffer));
    for (const graph::NodeId id : entry.numbers) {
      parameters.push_back(fmt::format("const {} number{}", name_of(problem.graph.nodes[id].dtype), id));
    }
    kernels.line("");
    kernels.line("extern \"C\" __global__ void __launch_bounds__({})", kernel.threads);
    kernels.open("{}({})", entry.name, fmt::join(parameters, ", "));
    kernels.append(body);
    kernels.close();
  }
  return {fmt::format("using index_t = {};\n{}{}{}", module.needs_64_bits() ? "long long" : "int", prelude::common,
                      prelude::cuda, kernels.str()),
          module.entries()};
}

}  // namespace squall::codegen
