#include "graph/rows.hpp"

#include <set>

#include "graph/algebra.hpp"
#include "graph/assumptions.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {
namespace {

template <class Logic>
Rows combine(const Rows& a, const Rows& b, Logic logic) {
  const auto has = [](const Rows& rows, std::int64_t index) {
    return (std::ranges::upper_bound(rows, index) - rows.begin()) % 2 != 0;
  };
  std::set<std::int64_t> cuts(a.begin(), a.end());
  cuts.insert(b.begin(), b.end());
  Rows result;
  for (const std::int64_t cut : cuts) {
    if (logic(has(a, cut), has(b, cut)) != (result.size() % 2 != 0)) result.push_back(cut);
  }
  return result;
}

}  // namespace

Rows both(const Rows& a, const Rows& b) { return combine(a, b, std::logical_and()); }
Rows either(const Rows& a, const Rows& b) { return combine(a, b, std::logical_or()); }
Rows without(const Rows& a, const Rows& b) { return combine(a, b, std::greater()); }

RowSpace::RowSpace(const Field& variable, std::optional<Dim> dim) {
  if (!dim || !variable.has(*dim)) return;
  const FieldRange range = range_.emplace(range_of(variable, *dim));
  all_ = {peek(range.begin), peek(range.end)};
  symbols_ = {{all_[0], range.begin}, {all_[1], range.end}};
  if (assume(range.begin >= range.end) != 0) all_.clear();
}

Rows RowSpace::below(const Field& end) {
  const FieldRange& range = range_.value();
  if (all_.empty() || assume(end <= range.begin) != 0) return {};
  if (assume(end >= range.end) != 0) return all_;
  const auto [entry, is_new] = symbols_.try_emplace(peek(end), end);
  (void)assume(is_new ? (std::prev(entry)->second < end) & (end < std::next(entry)->second) : end == entry->second);
  return {all_[0], entry->first};
}

Field RowSpace::choose(const Rows& rows, const Field& inside, const Field& outside) const {
  const Dim dim = range_.value().dim;
  std::optional<Region> region;
  for (std::size_t n = 0; n < rows.size(); n += 2) {
    const Region from = dim >= symbols_.at(rows[n]), to = dim < symbols_.at(rows[n + 1]);
    const Region run = rows[n] == all_[0] ? to : rows[n + 1] == all_[1] ? from : from & to;
    region = region ? *region | run : run;
  }
  return restricted(where(region.value(), inside, outside));
}

}  // namespace squall::graph
