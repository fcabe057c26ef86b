// Also defines the members of Array that copy, since changing a layout on a GPU takes a program.
#include "squall/program/copy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fork.hpp"
#include "core/overlap.hpp"
#include "core/shape.hpp"
#include "core/strided.hpp"
#include "graph/op.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"
#include "squall/program/jit.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall {
namespace {

using core::ArrayAccess;

/// Never destroyed, so that no kernel is unloaded after CUDA has shut down.
const auto& identity() {
  return core::made_once([] { return jit("copy", {"source"}, [](Field source) { return source; }); });
}

void require_writable(const Array& array, const std::string& action) {
  core::require_assigned(action, array);
  if (array.is_read_only()) throw ArgumentError(action + ": the destination is read-only");
  if (core::overlaps_itself(array))
    throw ArgumentError(action + ": several indices of the destination are one element");
}

/// The part of `source` that a copy reads.
Array matching_view(const Array& destination, Array source) {
  core::require_assigned("copy", source);
  if (destination.dtype() != source.dtype()) {
    throw ArgumentError(
        fmt::format("copy: the destination holds {}, but the source {}. Convert with cast in a program.",
                    name_of(destination.dtype()), name_of(source.dtype())));
  }
  const auto is_shared = [&](const Range& range) { return destination.has(range.dim); };
  if (destination.rank() != source.rank() || !std::ranges::all_of(source.ranges(), is_shared)) {
    throw ArgumentError(fmt::format("copy: the destination has the dimensions {}, but the source {}",
                                    core::describe(destination.ranges()), core::describe(source.ranges())));
  }
  if (destination.size() == 0) return destination;
  for (const Range& range : destination.ranges()) {
    const Range given = source.range(range.dim);
    if (range.begin < given.begin || range.end > given.end) {
      throw RangeError(fmt::format("copy: the destination needs {} along {}, but the source covers {}",
                                   core::describe(range.begin, range.end), range.dim.name(),
                                   core::describe(given.begin, given.end)));
    }
    source = source[range];
  }
  return source;
}

/// Whether an array fills one run of memory, in the order of `model`.
bool is_dense_like(const Array& array, const Array& model) {
  std::int64_t stride = array.size();
  for (const std::size_t axis : core::memory_order(model)) {
    const Range& range = model.ranges()[axis];
    stride /= range.size();
    if (range.size() > 1 && array.stride(range.dim) != stride) return false;
  }
  return true;
}

void copy_bytes(const Array& destination, const Array& source) {
  const Device from = source.device();
  const Device to = destination.device();
  ArrayAccess::memory(source)->use_on_current_stream();
  ArrayAccess::memory(destination)->use_on_current_stream();
  if (from.is_gpu() && to.is_gpu() && from != to) runtime::gpu::current_queue(from)->synchronize();
  runtime::gpu::copy_bytes(to.is_gpu() ? to : from, ArrayAccess::data(destination), ArrayAccess::data(source),
                           destination.size() * size_of(destination.dtype()), from != to);
  ArrayAccess::memory(source)->use_on_current_stream();  // another reader may have moved it to its stream meanwhile
}

/// Both arrays have the same ranges, which are not empty.
void copy_matching(const Array& destination, const Array& source) {
  const bool is_apart = core::overlap_of(destination, source) == core::Overlap::none;
  const bool involves_gpu = destination.device().is_gpu() || source.device().is_gpu();
  if (involves_gpu && is_apart && is_dense_like(destination, destination) && is_dense_like(source, destination)) {
    copy_bytes(destination, source);
  } else if (involves_gpu && destination.device() == source.device()) {
    identity().into(destination, source);
  } else if (!involves_gpu && is_apart) {
    core::copy_elements(destination, source);
  } else {
    // Only dense memory crosses the bus. It is in the host's order, so that any transposing falls to the GPU.
    const Array& model = source.device().is_gpu() ? destination : source;
    const bool must_pack = !is_apart || !is_dense_like(source, model);
    const Array packed = empty_like(model, must_pack ? source.device() : destination.device());
    copy_matching(packed, source);
    if (packed.device() == destination.device() || is_dense_like(destination, packed))
      return copy_matching(destination, packed);
    const Array arrived = empty_like(packed, destination.device());
    copy_bytes(arrived, packed);
    copy_matching(destination, arrived);
  }
}

void fill_with(const Array& destination, graph::Value element) {
  const DType dtype = destination.dtype();
  if (!destination.device().is_gpu())
    return core::copy_elements(destination, detail::borrow(&element, dtype, true, {}, {}));
  const auto& program =
      core::made_once([] { return jit("fill", [](Field number, DType to) { return cast(number, to); }); });
  graph::with_type(dtype, [&]<class T>(T) { program.into(destination, +graph::from_value<T>(element), dtype); });
}

}  // namespace

void copy(const Array& destination, const Array& source) {
  require_writable(destination, "copy");
  const Array view = matching_view(destination, source);
  if (destination.size() == 0) return;
  if (const core::Spread* spread = ArrayAccess::spread(destination))
    return copy(spread->local(destination), spread->local_part_of(view));
  ArrayAccess::require_address(source);
  copy_matching(destination, view);
}

void detail::fill(const Array& destination, Number value) {
  require_writable(destination, "fill");
  const DType dtype = core::part_of(destination.dtype());
  if (graph::is_complex(value.dtype) && dtype == destination.dtype()) {
    throw ArgumentError(fmt::format("fill: the value is complex, but the array holds {}", name_of(dtype)));
  }
  for (int part = 0; part < core::part_count(destination.dtype()); ++part) {
    const graph::Value bits = part == 0 ? value.bits : value.imaginary_bits;
    fill_with(ArrayAccess::part(ArrayAccess::local(destination), part),
              graph::evaluate(graph::Op::cast, dtype, core::part_of(value.dtype), {&bits, 1}));
  }
}

Array Array::to(Device device) const {
  core::require_assigned("copy", *this);
  if (device == device_) return *this;
  Array result = empty_like(*this, device);
  copy(result, *this);
  return result;
}

void Array::copy_to_host(void* destination) const {
  copy(detail::borrow(destination, dtype_, false, {ranges().begin(), ranges().end()}, {}), *this);
}

}  // namespace squall
