#include "codegen/cuda.hpp"

#include "codegen/prelude.hpp"

namespace squall::codegen {
namespace {

std::int64_t write_body(Module& module, Text& text, const schedule::Kernel& kernel) {
  if (kernel.columns) return write_cuda_columns(module, text, kernel, *kernel.columns);
  if (kernel.fold) return write_cuda_fold(module, text, kernel, *kernel.fold);
  return kernel.fed.empty() ? write_cuda_points(module, text, kernel) : write_cuda_fed_points(module, text, kernel);
}

}  // namespace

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
    const auto [name, parameters] = module.finish_kernel(kernel, write_body(module, body, kernel));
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
  return module.finish(fmt::format("using index_t = {};\n{}{}{}", module.needs_64_bits() ? "long long" : "int",
                                   prelude::common, prelude::cuda, write_cuda_readers(problem, plan)),
                       kernels, starts);
}

}  // namespace squall::codegen
