// A thread computes one tile, and a block a box of them.
#include <utility>

#include "codegen/cuda.hpp"
#include "core/shape.hpp"

namespace squall::codegen {

std::int64_t write_cuda_points(Module& module, Text& text, const schedule::Kernel& kernel) {
  // The block's number is read as digits, fastest first. Panels split the second dimension into two digits.
  std::vector<std::pair<std::string, std::int64_t>> blocks, threads;
  for (const int dim : kernel.order) {
    blocks.emplace_back(fmt::format("block{}", dim), kernel.blocks_along(dim));
    threads.emplace_back(fmt::format("thread{}", dim), kernel.block[dim]);
  }
  std::int64_t panels = 1;
  if (kernel.panel > 0) {
    panels = core::divide_up(std::exchange(blocks[1].second, kernel.panel), kernel.panel);
    blocks.emplace(blocks.begin() + 3, "panel", panels);
  }
  const std::int64_t count = module.declare_digits(text, "blockIdx.x", blocks);
  module.declare_digits(text, "threadIdx.x", threads);
  for (std::size_t n = 0; n < kernel.order.size(); ++n) {
    const int dim = kernel.order[n];
    const bool has_panels = n == 1 && kernel.panel > 0;
    const std::string block = has_panels
                                  ? fmt::format("(block{} + panel * {})", dim, module.size("panel", kernel.panel))
                                  : fmt::format("block{}", dim);
    const std::string threads_along = module.size("threads", kernel.block[dim]);
    text.line("const index_t {} = ({} * {} + thread{}) * {}{};", module.variable(dim), block, threads_along, dim,
              kernel.tile[dim], module.plus_size("origin", kernel.origin[dim]));
    const std::int64_t blocks_along = has_panels ? panels * kernel.panel : kernel.blocks_along(dim);
    if (module.plan.is_generic || blocks_along * kernel.block[dim] > kernel.tiles_along(dim)) {
      text.line("if ({} >= {}) return;", module.variable(dim), module.end(dim, kernel.box[dim]));
    }
  }
  write_cuda_tile(module, text, kernel);
  return count;
}

}  // namespace squall::codegen
