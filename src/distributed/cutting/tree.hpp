// A reduction combines its values by a binary tree over the global indices. Each rank reduces the subtrees that it
// owns, and the ranks then finish the same tree.
#pragma once

#include "distributed/cutting/whole.hpp"

namespace squall::distributed {

/// One reduction along a split dimension.
struct Tree {
  graph::Op op;
  DType dtype;
  Interval range;
  /// The results that this rank has, for the other dimensions.
  std::int64_t width;

  /// The largest runs that the parts [first, end) can reduce by themselves, in rising order. Where the order of the
  /// operations does not matter, that is one at most.
  std::vector<Interval> blocks(const Axis& axis, int first, int end) const;
  std::int64_t block_bytes() const { return width * size_of(dtype); }
};

/// Turns this rank's blocks of each tree, one after another in `values`, into one result for each. The ranks along the
/// axis call it together, and each waits for twice the logarithm of their number of messages.
void finish_trees(Transport& transport, const Axis& axis, std::span<const Tree> trees, std::vector<std::byte>& values);

}  // namespace squall::distributed
