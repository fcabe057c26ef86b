// Sets of the rows of a derivative. They are computed on the indices of the call that is being traced, and the order of
// their ends is assumed, so that the same sets come out for every call that the trace serves.
#pragma once

#include <map>
#include <optional>

#include "graph/box.hpp"
#include "squall/graph/edges.hpp"

namespace squall::graph {

/// The sorted indices at which membership changes: a set is [0th, 1st), [2nd, 3rd) and so on.
using Rows = std::vector<std::int64_t>;

Rows both(const Rows& a, const Rows& b);
Rows either(const Rows& a, const Rows& b);
Rows without(const Rows& a, const Rows& b);

/// The rows of one variable. Without `dim` it has a single one.
class RowSpace {
 public:
  RowSpace(const Field& variable, std::optional<Dim> dim);

  bool has_levels() const { return range_.has_value(); }
  const Rows& all() const { return all_; }
  /// Those below a symbolic index, in a space that has levels.
  Rows below(const Field& end);

  /// `inside` in these rows, which are neither none nor all, and `outside` in the others. Each is read only there.
  Field choose(const Rows& rows, const Field& inside, const Field& outside) const;
  /// `x` on all rows.
  Field restricted(const Field& x) const { return range_ ? x[*range_] : x; }

 private:
  std::optional<FieldRange> range_;
  Rows all_{0, 1};
  std::map<std::int64_t, Field> symbols_;  // of each index that a set may change at
};

}  // namespace squall::graph
