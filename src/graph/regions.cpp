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
  Cells(const Graph& graph, NodeId mask) : graph_(graph), dims_(graph.nodes[mask].dims), cuts_(graph.dims.size()) {
    for (std::vector<NodeId> open{mask}; !open.empty();) {
      const NodeId id = open.back();
      open.pop_back();
      const Node& node = graph.nodes[id];
      if (!truth_.emplace(id, 0).second) continue;
      if (node.kind == Kind::compare) {
        cut(node.dim, compared_interval(graph, node));

      } else {
        open.insert(open.end(), node.operands.begin(), node.operands.end());
      }
    }
  }

  DimSet dims() const { return dims_; }
  void cut(int dim, Interval at) { cuts_[dim].insert({at.begin, at.end}); }

  /// Calls `visit(cell, is_inside)` for the cells of `box`.
  template <class Visit>
  void for_each(const Box& box, Visit visit) {
    Box cell = box;
    const auto start = [&](int dim, std::int64_t begin) {
      const auto next = cuts_[dim].upper_bound(begin);
      cell[dim] = {begin, next == cuts_[dim].end() ? box[dim].end : std::min(*next, box[dim].end)};
    };
    for (const int dim : dims_) {
      if (box[dim].empty()) return;
      start(dim, box[dim].begin);
    }
    for (bool more = true; more;) {
      visit(cell, is_inside(cell));
      for (const int dim : dims_) {
        more = cell[dim].end < box[dim].end;
        start(dim, more ? cell[dim].end : box[dim].begin);
        if (more) break;
      }
    }
  }

 private:
  bool is_inside(const Box& cell) {
    for (auto& [id, truth] : truth_) {
      const Node& node = graph_.nodes[id];
      if (node.kind == Kind::compare) {
        truth = to_value(compared_interval(graph_, node).contains(cell[node.dim].begin));
      } else {
        const std::array operands{truth_[node.operands.front()], truth_[node.operands.back()]};
        truth = evaluate(node.op, DType::boolean, DType::boolean, operands);
      }
    }
    return truth_.rbegin()->second != 0;
  }

  const Graph& graph_;
  DimSet dims_;
  std::vector<std::set<std::int64_t>> cuts_;

  std::map<NodeId, Value> truth_;  // the mask's nodes, operands first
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
