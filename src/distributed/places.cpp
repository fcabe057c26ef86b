#include "distributed/places.hpp"

#include "core/memory.hpp"
#include "core/shape.hpp"

namespace squall::distributed {

std::int64_t address_of(const Array& array) { return std::bit_cast<std::int64_t>(core::ArrayAccess::data(array)); }

Selection Selection::of(const Array& array) {
  Selection all;
  for (const std::size_t axis : core::memory_order(array)) {
    const Range& range = array.ranges()[axis];
    all.sides.push_back({range.dim, Interval{range.begin, range.end}});
  }
  return all;
}

std::int64_t Selection::size() const {
  std::int64_t count = 1;
  for (const Side& side : sides) count *= side.indices.size();
  return count;
}

Place Place::of(const Array& array, int base) {
  Place place{{base}, array.dtype()};
  for (const Range& range : array.ranges())
    place.sides.push_back({range.dim, array.stride(range.dim), Numbering(-range.begin)});
  return place;
}

Place Place::packed(const Selection& selection, DType dtype, Pointer start) {
  Place place{start, dtype};
  std::int64_t stride = 1;
  for (auto side = selection.sides.rbegin(); side != selection.sides.rend(); stride *= side++->indices.size())
    place.sides.push_back({side->dim, stride, Numbering(side->indices)});
  return place;
}

void Place::renumber(Dim dim, const std::function<std::int64_t(std::int64_t)>& numbering, bool keeps_runs) {
  const auto found = std::ranges::find(sides, dim, &Side::dim);
  if (found == sides.end()) return;
  found->keeps_runs = found->keeps_runs && keeps_runs;
  found->position = [inner = found->position, numbering](std::int64_t index) { return inner(numbering(index)); };
}

}  // namespace squall::distributed
