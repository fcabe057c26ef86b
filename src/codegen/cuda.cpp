#include "codegen/cuda.hpp"

#include "codegen/prelude.hpp"

namespace squall::codegen {

Source write_cuda(std::string_view program, const graph::Problem& problem, const schedule::Plan& plan) {
  Module module(program, problem, plan, true);
  Text kernels;
  std::vector<std::size_t> starts;
  for (const schedule::Kernel& kernel : plan.kernels) {
    Text body(1);
    for (const int dim : kernel.dims) {
      (void)module.index(kernel.box[dim].begin);
      (void)module.index(kernel.box[dim].end);
    }
    const auto [name, parameters] =
        module.finish_kernel(kernel, kernel.columns ? write_cuda_columns(module, body, kernel, *kernel.columns)
                                     : kernel.fold  ? write_cuda_fold(module, body, kernel, *kernel.fold)
                                                    : write_cuda_points(module, body, kernel));
    std::vector<std::string> declarations;
    declarations.reserve(parameters.size());
    for (const Module::Parameter& parameter : parameters)
      declarations.push_back(parameter.type + parameter.qualifier + " " + parameter.name);
    starts.push_back(kernels.str().size());
    kernels.line("");
    kernels.line("extern \"C\" __global__ void __launch_bounds__({}{})", kernel.max_threads,
                 kernel.min_blocks > 0 ? fmt::format(", {}", kernel.min_blocks) : "");
    kernels.open("{}({})", name, fmt::join(declarations, ", "));
    kernels.append(body);
    kernels.close();
  }
  return module.finish(fmt::format("using index_t = {};\n{}{}", module.needs_64_bits() ? "long long" : "int",
                                   prelude::common, prelude::cuda),
                       kernels, starts);
}

}  // namespace squall::codegen
