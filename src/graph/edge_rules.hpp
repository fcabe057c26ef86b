// Which element an edge rule reads for an index outside the range, which is not empty.
#pragma once

#include "core/shape.hpp"
#include "graph/graph.hpp"

namespace squall::graph {

/// The distance between two reflections.
inline std::int64_t mirror_span(Edge edge, Interval range) {
  return range.size() - (edge == Edge::mirror_cell ? 1 : 0);
}

/// Padding reads no element; it gives the nearest one here.
inline std::int64_t source_index(Edge edge, std::int64_t index, Interval range) {
  if (edge == Edge::periodic) return range.begin + core::modulo(index - range.begin, range.size());
  const std::int64_t span = mirror_span(edge, range);
  if (edge == Edge::clamp || edge == Edge::pad || span == 0) return std::clamp(index, range.begin, range.end - 1);
  const std::int64_t phase = core::modulo(index - range.begin, 2 * span);
  return range.begin + (phase < range.size() ? phase : span + range.size() - 1 - phase);
}

/// Whether a mirror reflects an odd number of times on the way from `index` into the range.
inline bool is_reflected_oddly(Edge edge, std::int64_t index, Interval range) {
  const std::int64_t distance = std::max({range.begin - index, index - (range.end - 1), std::int64_t{0}});
  const std::int64_t span = mirror_span(edge, range);
  return span == 0 ? distance > 0 : core::divide_up(distance, span) % 2 != 0;
}

}  // namespace squall::graph
