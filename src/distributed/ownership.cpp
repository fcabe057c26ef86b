#include "distributed/ownership.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "core/shape.hpp"
#include "runtime/environment.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {

int share_of_threads(const Transport& transport) {
  if (runtime::environment("OMP_NUM_THREADS")) return 0;
  return std::max(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / transport.ranks_on_node, 1);
}

void Axis::require_owners(const Range& wanted, std::string_view what) const {
  if (Interval{range.begin, range.end}.contains({wanted.begin, wanted.end})) return;
  throw RangeError(fmt::format("{} covers {} along {}, but only {} has owners", what,
                               core::describe(wanted.begin, wanted.end), range.dim.name(),
                               core::describe(range.begin, range.end)));
}

Ownership::Ownership(const Communicator& ranks, std::vector<Axis> split, bool has_elements)
    : communicator(ranks),
      axes(std::move(split)),
      is_mesh(has_elements),
      threads(share_of_threads(transport_of(ranks))),
      channel(ranks) {}

const Axis* Ownership::axis(Dim dim) const {
  const auto found = std::ranges::find(axes, dim, [](const Axis& axis) { return axis.range.dim; });
  return found == axes.end() ? nullptr : &*found;
}

bool Ownership::splits(std::span<const Range> ranges) const {
  const Axis* found = nullptr;
  for (const Range& range : ranges) {
    const Axis* split = axis(range.dim);
    if (split == nullptr) continue;
    if (is_mesh && found != nullptr) {
      throw ArgumentError(fmt::format("a distributed array lies on one kind of element, but this one has {} and {}",
                                      found->range.dim.name(), range.dim.name()));
    }
    if (is_mesh) split->require_owners(range, "a distributed array");
    found = split;
  }
  return found != nullptr;
}

Range Ownership::local_range(const Range& range) const {
  const Axis* split = axis(range.dim);
  if (split == nullptr) return range;
  const Interval all{range.begin, range.end};
  const Interval part = is_mesh ? split->local(all) : intersect(all, split->own().hull());
  return part.empty() ? Range{range.dim, 0, 0} : Range{range.dim, part.begin, part.end};
}

std::vector<Range> Ownership::local_ranges(std::vector<Range> ranges) const {
  for (Range& range : ranges) range = local_range(range);
  return ranges;
}

Selection Ownership::own_part(Selection selection) const {
  for (auto& [dim, indices] : selection.sides) {
    if (const Axis* split = axis(dim)) indices = indices & split->own();
  }
  return selection;
}

void Ownership::add_wishes(int source, const Selection& selection, std::vector<Wish>& wishes) const {
  if (selection.size() == 0) return;
  std::vector<Wish> cut{{communicator.rank(), source, selection}};
  for (std::size_t side = 0; side < selection.sides.size(); ++side) {
    const Axis* split = axis(selection.sides[side].dim);
    if (split == nullptr) continue;
    std::vector<Wish> finer;
    for (int part = 0; part < split->part_count(); ++part) {
      const Indices there = selection.sides[side].indices & split->parts[part];
      if (there.empty()) continue;
      for (Wish wish : cut) {
        wish.rank += (part - split->part) * split->rank_step;
        wish.selection.sides[side].indices = there;
        finer.push_back(std::move(wish));
      }
    }
    cut = std::move(finer);
  }
  wishes.insert(wishes.end(), cut.begin(), cut.end());
}

Place Ownership::place_of(const Array& local, int base) const {
  Place place = Place::of(local, base);
  for (const Axis& split : axes) place.renumber(split.range.dim, split.local);
  return place;
}

}  // namespace squall::distributed
