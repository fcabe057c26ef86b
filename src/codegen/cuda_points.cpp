// A thread computes one tile, and a block a box of them.
#include <utility>

#include "codegen/cuda.hpp"
#include "codegen/indexing.hpp"
#include "core/shape.hpp"

namespace squall::codegen {
namespace {

/// The block reads its patch of each turned input along that input's rows, and leaves it in shared memory.
void turn_inputs(Module& module, Text& text, const schedule::Kernel& kernel) {
  const int first = kernel.order[0], second = kernel.order[1];
  const int width = kernel.block[second] * kernel.tile[second], count = kernel.tile[first] * kernel.tile[second];
  text.line("extern __shared__ __align__(16) byte local[];");
  for (const int dim : {first, second})
    text.line("const index_t corner{0} = {1} - thread{0} * {2};", dim, module.variable(dim), kernel.tile[dim]);
  std::int64_t offset = 0;
  for (const int buffer : kernel.turned) {
    const graph::Layout& layout = module.plan.buffers[buffer].layout;
    const std::string_view type = stored_type(layout.dtype);
    text.line("{0}* const patch{1} = ({0}*)(local + {2});", type, buffer,
              std::exchange(offset, offset + kernel.turned_bytes(layout.dtype)));
    text.line("const {0}* const turned{1} = patch{1} + thread{2} * {3} + thread{4} * {5};", type, buffer, first,
              kernel.tile[first] * kernel.turned_pitch(), second, kernel.tile[second]);
    text.line("#pragma unroll");
    text.open("for (u32 n = 0, item = threadIdx.x; n < {}; ++n, item += {})", count, kernel.threads);
    text.line("const index_t {} = corner{} + item / {}, {} = corner{} + item % {};", module.variable(first), first,
              width, module.variable(second), second, width);
    graph::Box reached = kernel.box;
    for (const int dim : {first, second})
      reached[dim] = graph::Interval{0, kernel.blocks_along(dim) * kernel.block[dim] * kernel.tile[dim]}.shifted(
          kernel.origin[dim]);
    schedule::Code code{schedule::IndexAlgebra(
        reached, {}, module.plan.is_generic ? schedule::Knowledge::none : schedule::Knowledge::all)};
    schedule::Point at(layout.box.size());
    for (const int dim : layout.dims) at[dim] = code.indices.remap(graph::Edge::clamp, {dim, 0}, layout.box[dim]);
    const std::string element = Indexing(module, text, kernel, code, {}).address_in_memory(buffer, at).element();
    text.line("patch{}[item / {} * {} + item % {}] = {};", buffer, width, kernel.turned_pitch(), width, element);
    text.close();
  }
  text.line("__syncthreads();");
}

}  // namespace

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
  // The blocks that share some elements run together, and so find their tables in L2.
  if (kernel.march) {
    const auto levels = blocks.begin() + (std::ranges::find(kernel.order, kernel.march->dim) - kernel.order.begin());
    std::rotate(blocks.begin(), levels, levels + 1);
  }
  const std::int64_t count = module.declare_digits(text, "blockIdx.x", blocks);
  module.declare_digits(text, "threadIdx.x", threads);
  std::vector<std::string> outside;
  for (std::size_t n = 0; n < kernel.order.size(); ++n) {
    const int dim = kernel.order[n];
    const bool has_panels = n == 1 && kernel.panel > 0;
    const std::string block = has_panels
                                  ? fmt::format("(block{} + panel * {})", dim, module.size("panel", kernel.panel))
                                  : fmt::format("block{}", dim);
    const std::string tiles = module.size("tiles", kernel.tiles_in_block(dim));
    text.line("const index_t {} = ({} * {} + thread{}) * {}{};", module.variable(dim), block, tiles, dim,
              kernel.tile[dim], module.plus_size("origin", kernel.origin[dim]));
    const std::int64_t blocks_along = has_panels ? panels * kernel.panel : kernel.blocks_along(dim);
    if (module.plan.is_generic || blocks_along * kernel.tiles_in_block(dim) > kernel.tiles_along(dim)) {
      outside.push_back(fmt::format("{} >= {}", module.variable(dim), module.end(dim, kernel.box[dim])));
    }
  }
  if (!kernel.turned.empty()) turn_inputs(module, text, kernel);
  if (!outside.empty()) text.line("if ({}) return;", fmt::join(outside, " || "));
  write_cuda_tile(module, text, kernel);
  return count;
}

}  // namespace squall::codegen
