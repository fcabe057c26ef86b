#pragma once

#include <array>

#include "schedule/indices.hpp"

namespace squall::schedule {

struct Instruction {
  enum class Kind : std::uint8_t {
    constant,   ///< `value`
    number,     ///< the node `value`, which the host computes
    index,      ///< `at[0]`
    inside,     ///< whether `at[0]` is in `range`
    reflected,  ///< whether the mirror `value` over `range` reflects `at[0]` an odd number of times
    load,       ///< the buffer `value` at the point `at`, which is always inside it
    gather,     ///< a load that must stay in its place, being in a loop, at a computed point, turned or fed
    carry,      ///< part `value` of the carry, as the tile finds it
    apply,      ///< `op` of the operands
    variable,   ///< starts as operand 0, and is changed by the loop that follows
    loop,       ///< starts a loop. What is computed inside one is not used after it
    current,    ///< the variable that is operand 0, in this turn of the loop
    leave,      ///< leaves the loop if operand 0 is true
    update,     ///< sets the variable that is operand 0 to operand 1, unless operand 2 has left the loop
    repeat,     ///< ends the loop
  };
  Kind kind = Kind::constant;
  DType dtype = DType::f64;
  graph::Op op = graph::Op::cast;
  std::array<int, 3> operands{-1, -1, -1};
  graph::Value value = 0;
  Point at{};
  Interval range{};

  bool is_load() const { return kind == Kind::load || kind == Kind::gather; }
  bool operator==(const Instruction&) const = default;
};

struct Write {
  int buffer = 0;
  Point at{};
  int value = 0;
  /// It happens only if each of these indices is in its interval.
  std::vector<std::pair<Index, Interval>> conditions{};
};

/// Scalar code with no branches but the loops of `iterate`. Every load comes before every write.
struct Code {
  IndexAlgebra indices;
  std::vector<Instruction> instructions{};
  std::vector<Write> writes{};
  /// The carry after the tile's last level. In a kernel that folds, each store's reduction over the tile.
  std::vector<int> carry{};

  /// The time that it takes, in additions.
  int cost() const;
  /// The 32-bit registers that its loads fill, and that its writes empty.
  int loaded_words() const;
  int written_words() const;
};

/// By dimension.
struct Tile {
  std::vector<int> size;
  /// The values that the index of its first point can take.
  Box origins;
  std::vector<std::optional<std::int64_t>> anchors;
};

/// One point anywhere in a phase.
Tile single_point(const Kernel& kernel, const Phase& phase);
/// Any tile of a kernel with its `tile` and `origin` set.
Tile any_tile(const Kernel& kernel, const Phase& phase);
/// The same, anchored at the middle of the kernel's box, where no edge is near.
Tile interior_tile(const Kernel& kernel, const Phase& phase);

/// Flattens a phase over one tile. Values are numbered by node and point, so a shared one is computed once.
/// Both sides of a region that the tile may straddle are computed, with each load that
/// could leave its buffer clamped to it, and then one is selected.
Code unroll(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase, const Tile& tile);

inline Code unroll_interior(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase) {
  return unroll(problem, plan, kernel, phase, interior_tile(kernel, phase));
}

/// The code that gives a sweep's first carry.
Code unroll_start(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase, const Tile& tile);

/// The code that writes a fold's results, which it takes as its carry. The index along the axis is that of the result.
Code unroll_results(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase,
                    const Tile& tile);

}  // namespace squall::schedule
