#include "distributed/share.hpp"

#include "core/shape.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::distributed {
namespace {

using core::ArrayAccess;

/// A view of `part` with this rank's share of `ranges`, in their order. It allocates nothing.
Array own_view(const Ownership& ownership, Array part, std::span<const Range> ranges) {
  std::array<Range, max_rank> own;
  std::array<std::int64_t, max_rank> strides{};
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) own[axis] = ownership.local_range(ranges[axis]);
  const std::span wanted(own.data(), ranges.size());
  const bool is_empty = std::ranges::count(wanted, 0, &Range::size) > 0;
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    if (!is_empty) part = part[own[axis]];
    strides[axis] = part.stride(own[axis].dim);
  }
  return ArrayAccess::make(ArrayAccess::allocation(part), part.device(), part.dtype(), part.is_read_only(), wanted,
                           std::span(strides).first(ranges.size()));
}

}  // namespace

Array Share::wrap(std::shared_ptr<Ownership> ownership, std::span<const Range> ranges, const Array& part) {
  // The strides are those of the whole if it were dense, so that they tell the order of the part's memory.
  std::vector<Range> in_memory;
  for (const std::size_t axis : core::memory_order(part))
    in_memory.push_back(*std::ranges::find(ranges, part.ranges()[axis].dim, &Range::dim));
  const Array own = own_view(*ownership, part, ranges);
  return ArrayAccess::make({std::make_shared<Share>(std::move(ownership), own), nullptr}, part.device(), part.dtype(),
                           part.is_read_only(), in_memory, core::dense_strides(in_memory))
      .transposed(core::dims_of(ranges));
}

Array Share::allocate(const std::shared_ptr<Ownership>& ownership, DType dtype, const std::vector<Range>& ranges,
                      Device device) {
  (void)core::check_ranges(ranges);
  if (!ownership->splits(ranges)) return squall::empty(dtype, ranges, device);
  return wrap(ownership, ranges, squall::empty(dtype, ownership->local_ranges(ranges), device));
}

Array Share::local(const Array& view) const { return own_view(*ownership_, part_, view.ranges()); }

Array Share::local_part_of(const Array& source) const {
  if (const Share* other = of(source)) {
    if (other->ownership_ == ownership_) return other->local(source);
    throw ArgumentError("copy: the two arrays belong to different decompositions. Gather one, and scatter it.");
  }
  if (!ownership_->is_mesh) return own_view(*ownership_, source, source.ranges());
  const Array whole = source.to(Device::cpu());
  Array part = squall::empty(whole.dtype(), ownership_->local_ranges(core::ranges_in_memory(whole)));
  Moves moves(Device::cpu());
  moves.add(ownership_->own_part(Selection::of(whole)), Place::of(whole, 0), ownership_->place_of(part, 1));
  moves.run(std::array{address_of(whole), address_of(part)});
  return part;
}

}  // namespace squall::distributed
