#include "squall/distributed/decomposition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/dtypes.hpp"
#include "core/memory.hpp"
#include "core/shape.hpp"
#include "distributed/ownership.hpp"
#include "graph/op.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::distributed {
namespace {

constexpr std::size_t most_dims = 3;

void check_dims(const std::vector<Range>& ranges, std::size_t most) {
  if (ranges.empty() || ranges.size() > most)
    throw ArgumentError(fmt::format("a decomposition splits 1 to {} dimensions, but got {}", most, ranges.size()));
  for (const Range& range : ranges) {
    (void)core::check_ranges({&range, 1});
    if (std::ranges::count(ranges, range.dim, &Range::dim) > 1)
      throw ArgumentError(fmt::format("a decomposition was given {} twice", range.dim.name()));
  }
}

/// Finds counts for the dimensions from `axis` on, whose product is `ranks`, with the least surface between blocks.
void search_parts(const std::vector<Range>& ranges, const std::vector<int>& given, int ranks, std::vector<int>& parts,
                  std::pair<double, std::vector<int>>& best) {
  const std::size_t axis = parts.size();
  if (axis == ranges.size()) {
    double surface = 0;
    for (std::size_t n = 0; n < axis; ++n) {
      const auto size = static_cast<double>(std::max<std::int64_t>(ranges[n].size(), 1));
      // Ranks with nothing to do are worse than any surface.
      surface += (parts[n] - 1) / size + (parts[n] > size ? parts[n] : 0);
    }
    if (ranks == 1 && surface < best.first) best = {surface, parts};
    return;
  }
  // Of equal choices the first wins, which cuts the first dimension most. That is usually the slowest in memory.
  for (int count = ranks; count > 0; --count) {
    if (ranks % count != 0 || (given[axis] != 0 && given[axis] != count)) continue;
    parts.push_back(count);
    search_parts(ranges, given, ranks / count, parts, best);
    parts.pop_back();
  }
}

std::vector<Cuts> even_cuts(const std::vector<Range>& ranges, std::vector<int> given, int ranks) {
  check_dims(ranges, most_dims);
  if (given.empty()) given.resize(ranges.size());
  if (given.size() != ranges.size()) {
    throw ArgumentError(
        fmt::format("a decomposition of {} dimensions was given {} counts of parts", ranges.size(), given.size()));
  }
  std::pair<double, std::vector<int>> best{HUGE_VAL, {}};
  std::vector<int> parts;
  search_parts(ranges, given, ranks, parts, best);
  if (best.second.empty()) {
    throw ArgumentError(
        fmt::format("{} parts cannot make one block for each of {} ranks", fmt::join(given, " by "), ranks));
  }
  std::vector<Cuts> cuts;
  for (const Range& range : ranges) {
    const std::int64_t count = best.second[cuts.size()];
    Cuts& along = cuts.emplace_back(Cuts{range.dim, {}});
    for (std::int64_t part = 0; part <= count; ++part)
      along.bounds.push_back(range.begin + range.size() / count * part + std::min(part, range.size() % count));
  }
  return cuts;
}

Axis axis_of(const Cuts& cuts) {
  const auto& [dim, bounds] = cuts;
  if (bounds.size() < 2 || !std::ranges::is_sorted(bounds)) {
    throw ArgumentError(fmt::format("the cuts of {} need two or more bounds that never fall, but are ({})", dim.name(),
                                    fmt::join(bounds, ", ")));
  }
  Axis axis{dim.range(bounds.front(), bounds.back()), {}};
  for (std::size_t part = 0; part + 1 < bounds.size(); ++part) {
    axis.parts.emplace_back(Interval{part == 0 ? -graph::unbounded : bounds[part],
                                     part + 2 == bounds.size() ? graph::unbounded : bounds[part + 1]});
  }
  return axis;
}

Axis axis_of(const Array& given, const Communicator& communicator) {
  if (!core::is_assigned(given) || given.rank() != 1 || !core::is_integer(given.dtype()))
    throw ArgumentError("the owners of a dimension must be an array of integers on that dimension alone");
  const Array owners = given.to(Device::cpu());
  const Range range = owners.ranges().front();
  if (range.begin < 0 || range.end > INT32_MAX) {
    throw RangeError(fmt::format("the owners cover {} along {}, but elements have numbers from 0 and below 2^31",
                                 core::describe(range.begin, range.end), range.dim.name()));
  }
  std::vector<std::vector<Interval>> runs(communicator.size());
  graph::with_type(owners.dtype(), [&]<class T>(T) {
    const T* entries = owners.data<const T>();
    for (std::int64_t index = range.begin; index < range.end; ++index) {
      const graph::Value rank = graph::to_value(entries[(index - range.begin) * owners.strides().front()]);
      if (rank < 0 || rank >= communicator.size()) {
        throw ArgumentError(fmt::format("the owner of {} {} is {}, but the ranks are 0 to {}", range.dim.name(), index,
                                        rank, communicator.size() - 1));
      }
      if (runs[rank].empty() || runs[rank].back().end != index) runs[rank].push_back({index, index});
      ++runs[rank].back().end;
    }
  });
  Axis axis{range, {}, communicator.rank()};
  for (std::vector<Interval>& part : runs) axis.parts.emplace_back(std::move(part));
  axis.local = Numbering(axis.own());
  return axis;
}

Decomposition agreed(const Communicator& communicator, std::vector<Axis> axes, bool is_mesh) {
  Letter all;
  std::vector<Range> ranges;
  for (const Axis& axis : axes) {
    all.write(ranges.emplace_back(axis.range));
    for (const Indices& part : axis.parts) all.write(part);
  }
  check_dims(ranges, is_mesh ? max_rank : most_dims);
  require_agreement(transport_of(communicator), all, "decomposition");
  return DecompositionAccess::make(std::make_shared<Ownership>(communicator, std::move(axes), is_mesh));
}

const Axis& find_axis(const Ownership& ownership, Dim dim) {
  const Axis* axis = ownership.axis(dim);
  if (axis == nullptr) throw ArgumentError(fmt::format("the decomposition does not split {}", dim.name()));
  return *axis;
}

}  // namespace

Decomposition::Decomposition(const Communicator& communicator, const std::vector<Range>& ranges,
                             const std::vector<int>& parts)
    : Decomposition(from_cuts(communicator, even_cuts(ranges, parts, communicator.size()))) {}

Decomposition Decomposition::from_cuts(const Communicator& communicator, const std::vector<Cuts>& cuts) {
  std::vector<Axis> axes;
  double blocks = 1;
  for (const Cuts& along : cuts) blocks *= axes.emplace_back(axis_of(along)).part_count();
  if (!cuts.empty() && blocks != communicator.size())
    throw ArgumentError(fmt::format("the cuts make {} blocks, but there are {} ranks", blocks, communicator.size()));
  int step = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); step *= axis++->part_count()) {
    axis->rank_step = step;
    axis->part = communicator.rank() / step % axis->part_count();
  }
  return agreed(communicator, std::move(axes), false);
}

Decomposition Decomposition::from_owners(const Communicator& communicator, const std::vector<Array>& owners) {
  std::vector<Axis> axes;
  axes.reserve(owners.size());
  for (const Array& along : owners) axes.push_back(axis_of(along, communicator));
  return agreed(communicator, std::move(axes), true);
}

const Communicator& Decomposition::communicator() const { return DecompositionAccess::ownership(*this)->communicator; }

std::vector<Dim> Decomposition::dims() const {
  std::vector<Dim> dims;
  for (const Axis& axis : DecompositionAccess::ownership(*this)->axes) dims.push_back(axis.range.dim);
  return dims;
}

int Decomposition::parts(Dim dim) const { return find_axis(*DecompositionAccess::ownership(*this), dim).part_count(); }

Array Decomposition::own_indices(Dim dim) const {
  const Axis& axis = find_axis(*DecompositionAccess::ownership(*this), dim);
  std::vector<std::int64_t> indices;
  (axis.own() & Interval{axis.range.begin, axis.range.end}).for_each([&](std::int64_t n) { indices.push_back(n); });
  return asarray(std::move(indices), {DecompositionAccess::ownership(*this)->local_range(axis.range)});
}

}  // namespace squall::distributed
