#include "schedule/indices.hpp"

#include "graph/edge_rules.hpp"

namespace squall::schedule {

using graph::Edge;
using graph::mix;

IndexAlgebra::IndexAlgebra(const Box& variables, std::vector<std::optional<std::int64_t>> anchors, Knowledge knowledge)
    : anchors_(std::move(anchors)), knowledge_(knowledge) {
  anchors_.resize(variables.size());
  for (const Interval values : variables) terms_.push_back({static_cast<int>(terms_.size()), values});
}

Interval IndexAlgebra::values(Index index) const {
  return (index.term == Index::no_term ? Interval{0, 1} : terms_[index.term].values).shifted(index.offset);
}

std::optional<bool> IndexAlgebra::is_at_least(Index index, std::int64_t bound) {
  const Interval known = values(index);
  if (known.begin >= bound) return true;
  if (known.end <= bound) return false;
  Term& variable = terms_[index.term];
  const std::optional<std::int64_t> anchor = anchors_[variable.dim];
  if (!variable.is_variable() || !anchor) return std::nullopt;
  const bool answer = *anchor + index.offset >= bound;
  (answer ? variable.values.begin : variable.values.end) = bound - index.offset;
  return answer;
}

std::optional<bool> IndexAlgebra::assume_inside(Index index, Interval range, std::optional<bool> usual) {
  Term& term = terms_[index.term];
  const std::optional<std::int64_t> anchor = term.is_variable() ? anchors_[term.dim] : std::nullopt;
  if (!anchor) {
    const bool may_prove = usual == true && (knowledge_ == Knowledge::halos || !term.is_variable());
    return may_prove && range.contains(values(index)) ? usual : std::nullopt;
  }
  if (!usual) return std::nullopt;
  Interval kept = range.shifted(-index.offset);
  if (!*usual)
    kept = *anchor < kept.begin ? Interval{-graph::unbounded, kept.begin} : Interval{kept.end, graph::unbounded};
  term.values = intersect(term.values, kept);
  return usual;
}

std::optional<bool> IndexAlgebra::is_inside(Index index, Interval range, std::optional<bool> usual) {
  if (knowledge_ != Knowledge::all && index.term != Index::no_term) return assume_inside(index, range, usual);
  if (range.empty()) return false;
  const std::optional<bool> after_begin = is_at_least(index, range.begin);
  const std::optional<bool> after_end = is_at_least(index, range.end);
  if (after_begin == false || after_end == true) return false;
  if (after_begin && after_end) return true;
  return std::nullopt;
}

std::optional<Index> IndexAlgebra::simplify(Edge edge, Index index, Interval range) {
  if (edge == Edge::periodic) {
    for (const std::int64_t period : {range.size(), -range.size()}) {
      if (is_inside(index + period, range) == true) return index + period;
    }
  }
  if (range.size() == 1 || (edge == Edge::clamp && is_at_least(index, range.begin) == false)) {
    return Index{Index::no_term, range.begin};
  }
  if (edge == Edge::clamp && is_at_least(index, range.end) == true) return Index{Index::no_term, range.end - 1};
  return std::nullopt;
}

Index IndexAlgebra::remap(Edge edge, Index index, Interval range, int owner) {
  if (index.term == Index::no_term) return {Index::no_term, graph::source_index(edge, index.offset, range)};
  if (is_inside(index, range) == true) return index;
  const Term inner = terms_[index.term];
  if (edge == Edge::periodic && inner.is_edge_rule() && inner.edge == edge && inner.range == range) {
    return remap(edge, inner.inner + index.offset, range);
  }
  const bool knows_all = knowledge_ == Knowledge::all;
  if (const std::optional<Index> simple = knows_all ? simplify(edge, index, range) : std::nullopt) return *simple;
  return intern({inner.dim, knows_all && edge == Edge::clamp ? intersect(values(index), range) : range, edge, index,
                 range, inner.source},
                owner);
}

Index IndexAlgebra::look_up(int source, int dim, Interval range) {
  return intern({dim, range, Edge::clamp, {}, range, source});
}

Index IndexAlgebra::neighbour(int source, int dim, Interval range) {
  return intern({dim, range, Edge::clamp, {}, range, source, true});
}

Index IndexAlgebra::intern(const Term& term, int owner) {
  const auto [entry, is_new] =
      term_numbers_.try_emplace({term.dim, term.edge, term.inner, term.range, term.source, owner, term.is_neighbour},
                                static_cast<int>(terms_.size()));
  if (is_new) terms_.push_back(term);
  return {entry->second, 0};
}

std::size_t IndexAlgebra::PointHash::operator()(const Point& point) const {
  std::size_t hash = 0;
  for (const Index index : point) hash = mix(mix(hash, index.term), index.offset);
  return hash;
}

PointId IndexAlgebra::intern(const Point& point) {
  const auto [entry, is_new] = point_numbers_.try_emplace(point, static_cast<PointId>(points_.size()));
  if (is_new) points_.push_back(point);
  return entry->second;
}

PointId IndexAlgebra::own_point(DimSet dims) {
  Point point(anchors_.size());
  for (const int dim : dims) point[dim] = {dim, 0};
  return intern(point);
}

PointId IndexAlgebra::moved(PointId point, int dim, Index to) {
  Point changed = points_[point];
  changed[dim] = to;
  return intern(changed);
}

PointId IndexAlgebra::projected(PointId point, DimSet dims) {
  for (int dim = 0; dim < static_cast<int>(anchors_.size()); ++dim) {
    if (!dims.has(dim) && points_[point][dim] != Index{}) point = moved(point, dim, {});
  }
  return point;
}

}  // namespace squall::schedule
