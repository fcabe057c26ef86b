#include <fmt/format.h>

#include "core/shape.hpp"
#include "distributed/halos.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {
namespace {

/// A halo of many periods is a mistake, and would take a wish for each.
constexpr std::int64_t most_periods = 16;

Interval interval_of(const Range& range) { return {range.begin, range.end}; }

const Range* find(const std::vector<Range>& ranges, Dim dim) {
  const auto found = std::ranges::find(ranges, dim, &Range::dim);
  return found == ranges.end() ? nullptr : &*found;
}

void check_ranges(const std::vector<Array>& arrays, const std::vector<Range>& own, const std::vector<Range>& periodic) {
  (void)core::check_ranges(own), (void)core::check_ranges(periodic);
  for (const Range& period : periodic) {
    if (find(own, period.dim) == nullptr)
      throw ArgumentError(fmt::format("{} is periodic, but no own range is given for it", period.dim.name()));
    if (period.size() == 0) throw ArgumentError(fmt::format("the period of {} is empty", period.dim.name()));
  }
  for (std::size_t n = 0; n < arrays.size(); ++n) {
    for (const Range& range : own) {
      if (!arrays[n].has(range.dim)) {
        throw ArgumentError(fmt::format("array {} lies on {}, but needs the dimension {} of the own ranges", n + 1,
                                        core::describe(arrays[n].ranges()), range.dim.name()));
      }
      const Range* period = find(periodic, range.dim);
      if (period != nullptr && arrays[n].range(range.dim).size() / period->size() > most_periods)
        throw RangeError(
            fmt::format("array {} covers more than {} periods of {}", n + 1, most_periods, range.dim.name()));
    }
  }
}

/// Of each array, the part that a rank owns and holds.
using Holdings = std::vector<std::vector<Range>>;

std::vector<Holdings> collect_holdings(Transport& transport, const std::vector<Array>& arrays,
                                       const std::vector<Range>& own, const std::vector<Range>& periodic) {
  Letter mine;
  for (const Array& array : arrays) {
    for (const Range& range : array.ranges()) {
      Interval held = interval_of(range);
      for (const Range* limit : {find(own, range.dim), find(periodic, range.dim)}) {
        if (limit != nullptr) held = intersect(held, interval_of(*limit));
      }
      mine.write(Range{range.dim, held.begin, held.begin + held.size()});
    }
  }
  std::vector<Holdings> all;
  for (Letter& letter : collect(transport, mine)) {
    Holdings& holdings = all.emplace_back(arrays.size());
    for (std::size_t n = 0; n < arrays.size(); ++n) {
      for (int axis = 0; axis < arrays[n].rank(); ++axis) holdings[n].push_back(letter.range());
    }
  }
  return all;
}

bool overlap(const std::vector<Range>& a, const std::vector<Range>& b) {
  return std::ranges::all_of(
      a, [&](const Range& range) { return !intersect(interval_of(range), interval_of(*find(b, range.dim))).empty(); });
}

/// Adds a wish for each image of `held` that reaches into the array.
void add_images(const Array& array, const Wish& wish, const std::vector<Range>& held,
                const std::vector<Range>& periodic, bool is_own, Halos& halos) {
  std::vector<std::pair<Wish, std::vector<Halos::Translation>>> images{{wish, {}}};
  for (const Selection::Side& side : Selection::of(array).sides) {
    const Interval here = interval_of(array.range(side.dim)), there = interval_of(*find(held, side.dim));
    const Range* period = find(periodic, side.dim);
    const std::int64_t step = period != nullptr ? period->size() : core::max_index;
    const std::int64_t first = period != nullptr ? core::round_down(here.begin - there.end, step) : 0;
    decltype(images) more;
    for (std::int64_t shift = first; shift <= (period != nullptr ? here.end - there.begin : 0); shift += step) {
      const Interval wanted = intersect(here.shifted(-shift), there);
      if (wanted.empty()) continue;
      for (auto [image, translations] : images) {
        image.selection.sides.push_back({side.dim, wanted});
        if (shift != 0) translations.push_back({side.dim, Numbering(shift), true});
        more.emplace_back(std::move(image), std::move(translations));
      }
    }
    images = std::move(more);
  }
  for (auto& [image, translations] : images) {
    if (is_own && translations.empty()) continue;
    halos.wishes.push_back(std::move(image));
    halos.translations.push_back(std::move(translations));
  }
}

}  // namespace

Halos find_block_halos(Transport& transport, const std::vector<Array>& arrays, const std::vector<Range>& own,
                       const std::vector<Range>& periodic) {
  check_ranges(arrays, own, periodic);
  Letter periods;
  for (const Range& period : periodic) periods.write(period);
  require_agreement(transport, periods, "periodic ranges");
  const std::vector<Holdings> all = collect_holdings(transport, arrays, own, periodic);
  Halos halos;
  std::int64_t clash = -1;
  for (int rank = 0; rank < transport.size; ++rank) {
    for (int n = 0; n < std::ssize(arrays); ++n) {
      const bool is_own = rank == transport.rank;
      if (!is_own && overlap(all[rank][n], all[transport.rank][n])) clash = rank;
      add_images(arrays[n], {rank, n, {}}, all[rank][n], periodic, is_own, halos);
    }
  }
  const std::vector<std::int64_t> clashes = transport.all_to_all(std::vector(transport.size, clash));
  const auto found = std::ranges::find_if(clashes, [](std::int64_t other) { return other >= 0; });
  if (found != clashes.end())
    throw ArgumentError(fmt::format("the own ranges of the ranks {} and {} overlap", found - clashes.begin(), *found));
  return halos;
}

}  // namespace squall::distributed
