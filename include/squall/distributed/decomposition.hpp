#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "squall/core/array.hpp"
#include "squall/distributed/communicator.hpp"

namespace squall::distributed {

/// Where a dimension is cut: part n has the indices from `bounds[n]` up to `bounds[n + 1]`.
struct Cuts {
  Dim dim;
  std::vector<std::int64_t> bounds;
};

/// Which rank owns which indices of some dimensions, which are then called split. All ranks make one together, from the
/// same arguments. Copies are the same decomposition.
class Decomposition {
 public:
  /// Blocks of a grid, over 1 to 3 dimensions. Sizes along a dimension differ by 1 at most. `parts` has a count for
  /// each dimension, where 0 leaves the choice to Squall, as does an empty list. Squall makes the cut surface least.
  Decomposition(const Communicator& communicator, const std::vector<Range>& ranges, const std::vector<int>& parts = {});
  /// Blocks of any sizes.
  static Decomposition from_cuts(const Communicator& communicator, const std::vector<Cuts>& cuts);
  /// Elements of a mesh. Each array lies on one dimension, and has the rank that owns each of its indices.
  static Decomposition from_owners(const Communicator& communicator, const std::vector<Array>& owners);

  const Communicator& communicator() const;
  /// The split dimensions. Ranks are numbered over the blocks with the last one fastest.
  std::vector<Dim> dims() const;
  int parts(Dim dim) const;
  /// The global index at each local index of this rank, as i64 on the CPU. In a block the two are equal.
  Array own_indices(Dim dim) const;

 private:
  friend struct DecompositionAccess;
  explicit Decomposition(std::shared_ptr<void> ownership) : ownership_(std::move(ownership)) {}

  std::shared_ptr<void> ownership_;
};

}  // namespace squall::distributed
