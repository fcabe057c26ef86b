#include "squall/distributed/arrays.hpp"

#include <fmt/format.h>

#include "core/shape.hpp"
#include "distributed/share.hpp"
#include "squall/core/error.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::distributed {
namespace {

using core::ArrayAccess;
using core::ranges_in_memory;

void require_rank(const char* function, int root, const Communicator& communicator) {
  if (root >= 0 && root < communicator.size()) return;
  throw ArgumentError(
      fmt::format("{}: the root is {}, but the ranks are 0 to {}", function, root, communicator.size() - 1));
}

/// Grants wishes between two arrays on the CPU, whose addresses have the numbers 0 and 1.
void transfer(const Communicator& communicator, std::vector<Wish> wishes, const Array& source, const Place& from,
              const Array& destination, const Place& to) {
  const std::vector destinations(wishes.size(), to);
  Traffic traffic(communicator, Device::cpu(), negotiate(transport_of(communicator), std::move(wishes)), {&from, 1},
                  destinations, 2);
  // Its messages are too large to keep.
  Channel channel(communicator, false);
  traffic.pack(channel, std::array{address_of(source), address_of(destination)});
  traffic.post(channel);
  traffic.finish(channel);
}

}  // namespace

Array empty(DType dtype, const std::vector<Range>& ranges, const Decomposition& decomposition, Device device) {
  return Share::allocate(DecompositionAccess::ownership(decomposition), dtype, ranges, device);
}

Array distribute(const Array& whole, const Decomposition& decomposition) {
  core::require_assigned("distribute", whole);
  ArrayAccess::require_address(whole);
  Array spread = empty(whole.dtype(), ranges_in_memory(whole), decomposition, whole.device())
                     .transposed(core::dims_of(whole.ranges()));
  copy(spread, whole);
  return spread;
}

Array scatter(const Array& whole, const Decomposition& decomposition, int root) {
  const Ownership& ownership = *DecompositionAccess::ownership(decomposition);
  const Communicator& communicator = ownership.communicator;
  require_rank("scatter", root, communicator);
  Letter form;
  Array source;
  if (communicator.rank() == root && core::is_assigned(whole) && !is_distributed(whole)) {
    source = whole.to(Device::cpu());
    form.write(static_cast<int>(whole.dtype()));
    const std::vector<Range> in_memory = ranges_in_memory(whole);
    for (std::size_t n = 0; n < in_memory.size(); ++n)
      form.write(in_memory[n]), form.write(whole.ranges()[n].dim.name());
  }
  form = broadcast(transport_of(communicator), form, root);
  if (form.is_read())
    throw ArgumentError(fmt::format("scatter: the array of rank {} is not assigned, or is distributed already", root));
  const auto dtype = static_cast<DType>(form.number());
  std::vector<Range> in_memory;
  std::vector<Dim> dims;
  while (!form.is_read()) in_memory.push_back(form.range()), dims.emplace_back(form.text());

  Array spread = empty(dtype, in_memory, decomposition).transposed(dims);
  const Array part = local(spread);
  std::vector<Wish> wishes;
  if (part.size() > 0) wishes.push_back({root, 0, ownership.own_part(Selection::of(spread))});
  transfer(communicator, std::move(wishes), source, Place::of(source, 0), part, ownership.place_of(part, 1));
  return spread;
}

Array gather(const Array& array, int root) {
  core::require_assigned("gather", array);
  const Share* share = Share::of(array);
  if (share == nullptr) return array.to(Device::cpu());
  const Ownership& ownership = *share->ownership();
  const Communicator& communicator = ownership.communicator;
  if (root != all_ranks) require_rank("gather", root, communicator);
  Letter form;
  form.write(root), form.write(static_cast<int>(array.dtype()));
  for (const Range& range : array.ranges()) form.write(range);
  require_agreement(transport_of(communicator), form, "array and root to gather");

  Array whole;
  std::vector<Wish> wishes;
  if (root == all_ranks || root == communicator.rank()) {
    whole = squall::empty(array.dtype(), ranges_in_memory(array)).transposed(core::dims_of(array.ranges()));
    ownership.add_wishes(0, Selection::of(whole), wishes);
  }
  const Array part = local(array).to(Device::cpu());
  transfer(communicator, std::move(wishes), part, ownership.place_of(part, 0), whole, Place::of(whole, 1));
  return whole;
}

Array local(const Array& array) { return ArrayAccess::local(array); }

Array from_local(const Array& part, const std::vector<Range>& ranges, const Decomposition& decomposition) {
  core::require_assigned("from_local", part);
  if (is_distributed(part)) throw ArgumentError("from_local: the part is a distributed array already");
  const Ownership& ownership = *DecompositionAccess::ownership(decomposition);
  (void)core::check_ranges(ranges);
  const std::vector<Range> own = ownership.local_ranges(ranges);
  const bool is_empty = core::check_ranges(own) == 0;
  const auto is_covered = [&](const Range& range) {
    return part.has(range.dim) &&
           (is_empty || (part.range(range.dim).begin <= range.begin && range.end <= part.range(range.dim).end));
  };
  if (part.rank() != std::ssize(ranges) || !std::ranges::all_of(own, is_covered)) {
    throw RangeError(fmt::format("from_local: rank {} owns {}, but its part covers {}", ownership.communicator.rank(),
                                 core::describe(own), core::describe(part.ranges())));
  }
  for (const Range& range : ownership.is_mesh && !is_empty ? ranges : std::vector<Range>()) {
    if (part.range(range.dim) != range || ownership.local_range(range) == range) continue;
    throw ArgumentError(
        fmt::format("from_local: the part has all of {}, but must start with this rank's {} elements. Use distribute "
                    "for a whole array.",
                    range.dim.name(), ownership.local_range(range).size()));
  }
  Array spread = Share::wrap(DecompositionAccess::ownership(decomposition), ranges, part);
  return ownership.splits(ranges) ? spread : local(spread);
}

bool is_distributed(const Array& array) { return Share::of(array) != nullptr; }

}  // namespace squall::distributed
