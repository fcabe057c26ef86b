// The measures of unrolled code, and the tiles that it is made for.
#include "core/shape.hpp"
#include "schedule/dataflow.hpp"
#include "schedule/unroll.hpp"

namespace squall::schedule {

using Does = Instruction::Kind;

int Code::cost() const {
  int total = static_cast<int>(writes.size());
  for (const Instruction& instruction : instructions) {
    if (instruction.kind == Does::apply) {
      total += cost_of(instruction.op, instruction.dtype);
    } else if (instruction.kind == Does::loop) {
      total += loop_cost;
    } else if (instruction.kind != Does::constant && instruction.kind != Does::number) {
      ++total;
    }
  }
  return total;
}

int Code::loaded_words() const {
  int words = 0;
  for (const Instruction& instruction : instructions) {
    if (instruction.kind == Does::load) words += size_of(instruction.dtype) == 8 ? 2 : 1;
  }
  return words;
}

int Code::written_words() const {
  int words = 0;
  for (const Write& write : writes) words += size_of(instructions[write.value].dtype) == 8 ? 2 : 1;
  return words;
}

Tile single_point(const Kernel& kernel, const Phase& phase) {
  const std::size_t dims = kernel.box.size();
  Tile tile{std::vector<int>(dims, 1), kernel.box, std::vector<std::optional<std::int64_t>>(dims)};
  if (kernel.columns) tile.origins[kernel.columns->axis] = phase.levels;
  return tile;
}

Tile any_tile(const Kernel& kernel, const Phase& phase) {
  Tile tile = single_point(kernel, phase);
  for (const int dim : kernel.order) {
    tile.size[dim] = kernel.tile[dim];
    tile.origins[dim] = {kernel.origin[dim], kernel.origin[dim] + (kernel.tiles_along(dim) - 1) * kernel.tile[dim] + 1};
  }
  if (kernel.fold && kernel.block[kernel.fold->axis] > 1) {  // every thread of a team takes part in the last step
    const int axis = kernel.fold->axis;
    tile.origins[axis].end =
        core::round_down(kernel.box[axis].end - 1, kernel.fold->step) + kernel.fold->step - kernel.tile[axis] + 1;
  }
  return tile;
}

Tile interior_tile(const Kernel& kernel, const Phase& phase) {
  Tile tile = any_tile(kernel, phase);
  for (const int dim : kernel.order)
    tile.anchors[dim] = kernel.origin[dim] +
                        core::round_down(kernel.box[dim].begin + (kernel.box[dim].size() - 1) / 2 - kernel.origin[dim],
                                         kernel.tile[dim]);
  return tile;
}

}  // namespace squall::schedule
