#include "graph/regions.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "core/shape.hpp"
#include "squall/core/error.hpp"

namespace squall::graph {
namespace {

/// A region's mask, cut up by the indices at which it, or anything else of interest, can change.
class Cells {
 public:
  Cells(const Graph& graph, NodeId mask)
      : dims_(graph.nodes[mask].dims), mask_cuts_(graph.dims.size()), other_cuts_(graph.dims.size()) {
    std::map<NodeId, int> places;
    for (std::vector<NodeId> open{mask}; !open.empty();) {
      const Node& node = graph.nodes[open.back()];
      const bool is_new = places.emplace(open.back(), 0).second;
      open.pop_back();
      if (is_new && node.kind != Kind::compare) open.insert(open.end(), node.operands.begin(), node.operands.end());
    }
    for (auto& [id, place] : places) {
      const Node& node = graph.nodes[id];
      place = static_cast<int>(steps_.size());
      if (node.kind != Kind::compare) {
        steps_.push_back(
            {.op = node.op, .first = places.at(node.operands.front()), .second = places.at(node.operands.back())});
        continue;
      }
      const Interval range = steps_.emplace_back(Step{.dim = node.dim, .range = compared_interval(graph, node)}).range;
      mask_cuts_[node.dim].insert({range.begin, range.end});
    }
  }

  DimSet dims() const { return dims_; }
  void cut(int dim, Interval at) { other_cuts_[dim].insert({at.begin, at.end}); }

  /// Calls `visit(cell, is_inside)` for the cells of `box`.
  template <class Visit>
  void for_each(const Box& box, Visit visit) {
    Box cell = box;
    divide(cell, dims_, visit);
  }

 private:
  enum Truth : std::uint8_t { no, partly, yes };
  /// A comparison along `dim`, or else logic on earlier steps.
  struct Step {
    int dim = -1;
    Interval range{};
    Op op = Op::bit_not;
    int first = 0, second = 0;
    Truth truth = partly;
  };

  /// Where the mask is decided, its own cuts along the remaining dimensions are left out, or cells would be countless.
  template <class Visit>
  void divide(Box& cell, DimSet remaining, Visit& visit) {
    const Truth truth = truth_in(cell);
    if (remaining.empty()) return visit(cell, truth == yes);
    const int dim = *remaining.begin();
    const Interval whole = cell[dim];
    for (std::int64_t begin = whole.begin, end = 0; begin < whole.end; begin = end) {
      const auto next_in = [&](const std::set<std::int64_t>& cuts) {
        const auto next = cuts.upper_bound(begin);
        return next == cuts.end() ? whole.end : std::min(*next, whole.end);
      };
      end = std::min(next_in(other_cuts_[dim]), truth == partly ? next_in(mask_cuts_[dim]) : whole.end);
      cell[dim] = {begin, end};
      divide(cell, remaining.without(dim), visit);
    }
    cell[dim] = whole;
  }

  Truth truth_in(const Box& cell) {
    for (Step& step : steps_) {
      const Truth a = steps_[step.first].truth, b = steps_[step.second].truth;
      if (step.dim >= 0) {
        step.truth = step.range.contains(cell[step.dim])             ? yes
                     : intersect(step.range, cell[step.dim]).empty() ? no
                                                                     : partly;
      } else {
        step.truth = step.op == Op::bit_and  ? std::min(a, b)
                     : step.op == Op::bit_or ? std::max(a, b)
                                             : static_cast<Truth>(yes - a);
      }
    }
    return steps_.back().truth;
  }

  DimSet dims_;
  std::vector<std::set<std::int64_t>> mask_cuts_, other_cuts_;
  std::vector<Step> steps_;  // operands first
};

/// Which cells the two branches of a `where` cover.
class Coverage {
 public:
  Coverage(const BoundGraph& graph, const Node& piecewise)
      : cells(graph, piecewise.operands[0]),
        inside_(graph.extents[piecewise.operands[1]]),
        outside_(graph.extents[piecewise.operands[2]]) {
    for (const int dim : cells.dims()) {
      cells.cut(dim, inside_[dim].own);
      cells.cut(dim, outside_[dim].own);
      cells.cut(dim, unshifted(dim));
    }
  }

  /// The box around all covered cells, in which a run of cells that has no end counts only within the branches' ranges.
  Box finite_hull() {
    Box box(inside_.size());
    for (const int dim : cells.dims()) box[dim] = {0, 0};
    cells.for_each(Box(inside_.size()), [&](const Box& cell, bool is_inside) {
      if (!covers(cell, is_inside)) return;
      for (const int dim : cells.dims()) {
        const Interval own = (is_inside ? inside_ : outside_)[dim].own;
        const bool counts = unshifted(dim).contains(cell[dim]) || (own.finite() && own.contains(cell[dim])) ||
                            !is_endless(cell, is_inside, dim);
        if (counts && cell[dim].finite()) box[dim] = hull(box[dim], cell[dim]);
      }
    });
    for (const int dim : cells.dims()) {
      if (!is_bounded(dim)) box[dim] = {};
    }
    return box;
  }

  std::optional<Box> find_gap(const Box& box) {
    std::optional<Box> gap;
    cells.for_each(box, [&](const Box& cell, bool is_inside) {
      if (!gap && !covers(cell, is_inside)) gap = cell;
    });
    return gap;
  }

  /// Extends `box` along a dimension by `added`, if the branches cover that.
  bool grow(Box& box, int dim, Interval added) {
    Box slab = box;
    slab[dim] = added;
    if (find_gap(slab)) return false;
    box[dim] = hull(box[dim], added);
    return true;
  }

  Cells cells;

 private:
  bool is_bounded(int dim) const { return inside_[dim].own.finite() || outside_[dim].own.finite(); }

  Interval unshifted(int dim) const { return intersect(inside_[dim].unshifted, outside_[dim].unshifted); }

  /// Whether one branch covers all that lies below a cell, or all above it.
  bool is_endless(const Box& cell, bool is_inside, int dim) {
    for (const Interval onward : {Interval{-unbounded, cell[dim].end}, Interval{cell[dim].begin, unbounded}}) {
      Box run = cell;
      run[dim] = onward;
      bool is_unbroken = covers(run, is_inside);
      cells.for_each(run, [&](const Box&, bool other) { is_unbroken = is_unbroken && other == is_inside; });
      if (is_unbroken) return true;
    }
    return false;
  }

  bool covers(const Box& cell, bool is_inside) const {
    bool covered = true;
    for (const int dim : cells.dims())
      covered = covered && (is_inside ? inside_ : outside_)[dim].readable().contains(cell[dim]);
    return covered;
  }

  const Extent& inside_;
  const Extent& outside_;
};

}  // namespace

Interval compared_interval(const Graph& graph, const Node& compare) {
  const std::int64_t index =
      std::clamp(graph.nodes[compare.operands[0]].value, -2 * core::max_index, 2 * core::max_index);
  return {compare.op == Op::equal ? index : -unbounded, compare.op == Op::less ? index : index + 1};
}

void bound_by_parts(const BoundGraph& graph, const Node& piecewise, Extent& extent) {
  Coverage coverage(graph, piecewise);
  Box own = coverage.finite_hull();
  for (const int dim : coverage.cells.dims()) {
    if (graph.has_empty_argument && extent[dim].unshifted.empty()) own[dim] = {0, 0};
  }
  Box readable = own;
  for (const int dim : coverage.cells.dims()) {
    extent[dim].own = own[dim];
    extent[dim].open_below = !is_empty(own) && coverage.grow(readable, dim, {-unbounded, own[dim].begin});
    extent[dim].open_above = !is_empty(own) && coverage.grow(readable, dim, {own[dim].end, unbounded});
  }
}

void require_no_gap(const BoundGraph& graph, const Node& piecewise, const Box& box) {
  Coverage coverage(graph, piecewise);
  const std::optional<Box> gap = coverage.find_gap(box);
  if (!gap) return;
  std::vector<Range> ranges;
  for (const int dim : coverage.cells.dims()) ranges.push_back({graph.dims[dim], (*gap)[dim].begin, (*gap)[dim].end});
  throw RangeError(fmt::format("the two parts of a where leave a gap at {}: the branch chosen there does not cover it",
                               core::describe(ranges)));
}

Parts split_by_region(const Graph& graph, NodeId mask, const Box& box) {
  Parts parts;
  Cells(graph, mask).for_each(box, [&](const Box& cell, bool is_inside) {
    std::optional<Box>& part = is_inside ? parts.inside : parts.outside;
    part = part ? hull(*part, cell) : cell;
  });
  return parts;
}

}  // namespace squall::graph
