#include "runtime/allocate.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "runtime/cpu.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall {
namespace {

class HostMemory final : public core::Memory {
 public:
  explicit HostMemory(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

core::Allocation allocate_on_host(std::int64_t bytes) {
  constexpr std::int64_t huge_page = 2 << 20;
  const bool is_large = bytes >= 2 * huge_page;
  // Large arrays start at different offsets in their pages, or equal indices would all fall in the same cache sets.
  static std::atomic<unsigned> allocations{0};
  const std::int64_t stagger = is_large ? allocations++ % 16 * (4096 + 2 * runtime::allocation_alignment) : 0;

  void* start = nullptr;
  // Linux may grant more than it has and kill the process at first touch, so that is refused here.
  if (bytes > runtime::cpu::memory_bytes() ||
      posix_memalign(&start, is_large ? huge_page : runtime::allocation_alignment,
                     std::max<std::int64_t>(bytes + stagger, 1)) != 0) {
    throw MemoryError(fmt::format("cannot allocate {} on cpu, which has {} in all", core::describe_bytes(bytes),
                                  core::describe_bytes(runtime::cpu::memory_bytes())));
  }
  if (is_large) (void)madvise(start, bytes + stagger, MADV_HUGEPAGE);
  return {std::make_shared<HostMemory>(std::shared_ptr<void>(start, std::free)),
          static_cast<std::byte*>(start) + stagger};
}

}  // namespace

core::Allocation runtime::allocate(Device device, std::int64_t bytes) {
  return device.is_gpu() ? gpu::allocate(device, bytes) : allocate_on_host(bytes);
}

Array runtime::allocate_dense(DType dtype, std::span<const Range> ranges, std::span<const std::int64_t> strides,
                              Device device) {
  return core::ArrayAccess::make(allocate(device, core::check_ranges(ranges) * size_of(dtype)), device, dtype, false,
                                 ranges, strides);
}

Array empty_like(const Array& model) { return empty_like(model, model.device()); }

Array empty_like(const Array& model, Device device) {
  core::require_assigned("empty_like", model);
  const std::vector<Range> ranges = core::ranges_in_memory(model);
  const core::Spread* spread = core::ArrayAccess::spread(model);
  return (spread != nullptr ? spread->make(model.dtype(), ranges, device) : empty(model.dtype(), ranges, device))
      .transposed(core::dims_of(model.ranges()));
}

Array empty(DType dtype, const std::vector<Range>& ranges, Device device, Padding padding) {
  (void)core::check_ranges(ranges);
  if (padding == Padding::none || ranges.empty()) {
    return runtime::allocate_dense(dtype, ranges, core::dense_strides(ranges), device);
  }
  const std::int64_t line = runtime::allocation_alignment / size_of(dtype);
  std::vector<Range> padded = ranges;
  padded.back().begin -= core::modulo(padded.back().begin, line);
  padded.back().end += core::modulo(-padded.back().end, line);
  return empty(dtype, padded, device)[ranges.back()];
}

Array detail::borrow(const void* data, DType dtype, bool read_only, const std::vector<Range>& ranges,
                     const Borrow& how) {
  const std::int64_t count = core::check_ranges(ranges);
  const bool is_empty = count == 0;
  const std::vector<std::int64_t> strides = how.strides.empty() ? core::dense_strides(ranges) : how.strides;
  core::check_strides(ranges, strides);
  if (data == nullptr && !is_empty) throw ArgumentError("cannot make an array of a null pointer");
  if (const int alignment = size_of(core::part_of(dtype)); reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    throw ArgumentError(fmt::format("a pointer to {} must be a multiple of {} bytes", name_of(dtype), alignment));
  }
  if (const std::optional<Device> owner = is_empty ? std::nullopt : runtime::gpu::owner_of(data);
      owner && *owner != how.device) {
    throw ArgumentError(
        fmt::format("the pointer is on {}, but was said to be on {}", owner->name(), how.device.name()));
  }
  const auto lingering_bytes = how.drops_owner_later ? std::optional(count * size_of(dtype)) : std::nullopt;
  std::shared_ptr<core::Memory> memory =
      how.device.is_gpu() ? runtime::gpu::borrow(how.device, is_empty ? nullptr : data, how.owner, lingering_bytes)
                          : std::make_shared<HostMemory>(how.owner);
  return core::ArrayAccess::make({std::move(memory), static_cast<std::byte*>(const_cast<void*>(data))}, how.device,
                                 dtype, read_only, ranges, strides);
}

void detail::check_element_count(std::size_t count, const std::vector<Range>& ranges) {
  const std::int64_t needed = core::check_ranges(ranges);
  if (static_cast<std::int64_t>(count) != needed) {
    throw ArgumentError(
        fmt::format("the vector has {} elements, but {} holds {}", count, core::describe(ranges), needed));
  }
}

}  // namespace squall
