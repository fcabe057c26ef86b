#pragma once

#include "distributed/cutting/needs.hpp"
#include "distributed/cutting/steps.hpp"

namespace squall::distributed {

/// A part of a step that runs as an ordinary program, on numbers of its own for the indices of split dimensions.
/// The interior counts as this rank's arrays do, and so runs on them in place. A rim counts only the indices that it
/// needs: the two ends of a block, or of a periodic range, then lie side by side in a small array.
/// Between the indices that are needed it computes values that mean nothing.
struct Piece {
  struct Input {
    /// -1 for an argument that is not read, or that is `fixed`.
    int source = -1;
    DimSet dims{};
    Need need{};
    /// The elements of a table, or of what stands in for global indices, on the CPU.
    Array fixed{};
  };
  struct Output {
    /// Among the step's.
    int target;
    DimSet dims;
    Need need;
  };

  bool is_interior = false;
  /// By dimension.
  std::vector<Numbering> numberings{};
  graph::BoundGraph graph{};
  graph::Demand demand{};
  /// For the arguments and the outputs of `graph`.
  std::vector<Input> inputs{};
  std::vector<Output> outputs{};

  /// By the piece's numbers.
  Box box_of(DimSet dims, const Need& need) const;
};

/// This rank's pieces of a step: the interior, if it has one, and then the rims. A grid has one for each dimension.
/// Of a reducing step there is just the interior, with an output for each block of each target.
std::vector<Piece> cut_into_pieces(const Whole& whole, const Step& step);

}  // namespace squall::distributed
