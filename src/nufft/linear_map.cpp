#include "nufft/linear_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/overlap.hpp"
#include "core/shape.hpp"
#include "runtime/cpu.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::nufft {
namespace {

using core::ArrayAccess;

std::int64_t count_of(const std::vector<Range>& ranges) {
  std::int64_t count = 1;
  for (const Range& range : ranges) count *= range.size();
  return count;
}

std::string shape_of(std::span<const Range> ranges, std::int64_t batch = 1) {
  std::vector<std::int64_t> sizes;
  if (batch > 1) sizes.push_back(batch);
  for (const Range& range : ranges) sizes.push_back(range.size());
  return fmt::format("({}{})", fmt::join(sizes, ", "), sizes.size() == 1 ? "," : "");
}

/// Whether kernels can take the array as it is.
bool is_ready(const Array& array, DType complex) {
  return core::is_dense(array) && array.dtype() == complex &&
         reinterpret_cast<std::uintptr_t>(ArrayAccess::data(array)) % size_of(complex) == 0;
}

Repack repacking(const Array& array, bool is_real, std::byte* dense, bool is_to_dense) {
  Repack repack{ArrayAccess::data(array), dense, {1, 1, 1, 1}, {}, is_real, is_to_dense};
  for (int axis = 0; axis < array.rank(); ++axis) {
    repack.size[array.rank() - 1 - axis] = array.ranges()[axis].size();
    repack.stride[array.rank() - 1 - axis] = array.strides()[axis] * (is_real ? 1 : 2);
  }
  return repack;
}

}  // namespace

std::vector<Range> mode_ranges(const Request& request) {
  std::vector<Range> ranges(request.dims);
  for (int axis = 0; axis < request.dims; ++axis)
    ranges[axis] = Dim(std::string_view("xyz").substr(axis, 1)).range(0, request.modes[request.dims - 1 - axis]);
  return ranges;
}

LinearMap::LinearMap(const Request& request, Device device)
    : request_(request), engine_(Engine::of(device, request.is_single)), pool_(device) {}

void LinearMap::check(std::string_view name, std::string_view role, const Array& array,
                      const std::vector<Range>& ranges) const {
  if (!core::is_assigned(array)) throw ArgumentError(fmt::format("{}: {} was never assigned", name, role));
  if (array.device() != engine_.device) {
    throw ArgumentError(fmt::format("{}: {} is on {}, but the points are on {}", name, role, array.device().name(),
                                    engine_.device.name()));
  }
  const bool may_be_real = role == "data";
  if (array.dtype() != request_.complex() && !(may_be_real && array.dtype() == request_.real())) {
    throw ArgumentError(fmt::format("{}: {} holds {}, but the plan takes {}{}", name, role, name_of(array.dtype()),
                                    name_of(request_.complex()),
                                    may_be_real ? fmt::format(" or {}", name_of(request_.real())) : ""));
  }
  const int extra = array.rank() - static_cast<int>(ranges.size());
  if (!(extra == 0 ? request_.vectors == 1 : extra == 1 && array.ranges()[0].size() == request_.vectors) ||
      !std::ranges::equal(array.ranges().subspan(extra), ranges, {}, &Range::size, &Range::size)) {
    throw ArgumentError(fmt::format("{}: {} has the shape {}, but the plan takes {}", name, role,
                                    shape_of(array.ranges()), shape_of(ranges, request_.vectors)));
  }
}

Array LinearMap::apply(std::string_view name, const Array& data, const Array* out, bool is_adjoint) const {
  const std::vector<Range>&from = is_adjoint ? image_ : domain_, &to = is_adjoint ? domain_ : image_;
  check(name, "data", data, from);
  Array result;
  if (out != nullptr) {
    check(name, "out", result = *out, to);
    if (out->is_read_only()) throw ArgumentError(fmt::format("{}: out is read-only", name));
    if (core::overlaps_itself(*out))
      throw ArgumentError(fmt::format("{}: several indices of out are one element", name));
  } else {
    // A map of modes to modes keeps the caller's dimensions.
    std::vector<Range> ranges = domain_ == image_ ? std::vector(data.ranges().begin(), data.ranges().end()) : to;
    if (data.rank() > std::ssize(from) && domain_ != image_) {
      const Range batch = data.ranges()[0];
      ranges.insert(ranges.begin(),
                    std::ranges::count(to, batch.dim, &Range::dim) > 0 ? Dim("batch").range(0, batch.size()) : batch);
    }
    result = empty(request_.complex(), ranges, engine_.device);
  }
  if (result.size() == 0) return result;
  if (data.size() == 0) return fill(result, 0), result;

  const runtime::cpu::ThreadLimit limit(request_.threads);
  const std::int64_t cell_bytes = size_of(request_.complex());
  const bool packs_data = !is_ready(data, request_.complex()) || core::overlap_of(data, result) != core::Overlap::none;
  const bool packs_result = !is_ready(result, request_.complex());
  Parts parts;
  parts.add(is_adjoint ? adjoint_scratch_bytes_ : scratch_bytes_);
  const std::int64_t data_place = parts.add(packs_data ? data.size() * cell_bytes : 0);
  const std::int64_t result_place = parts.add(packs_result ? result.size() * cell_bytes : 0);
  const auto use_shared_memory = [&] { ArrayAccess::memory(data)->use_on_current_stream(), use_on_current_stream(); };
  use_shared_memory();
  ArrayAccess::memory(result)->use_on_current_stream();
  const runtime::Lease scratch = pool_.take(parts.bytes());
  std::byte* source = packs_data ? scratch.data() + data_place : ArrayAccess::data(data);
  std::byte* target = packs_result ? scratch.data() + result_place : ArrayAccess::data(result);

  if (packs_data) engine_.for_each(repacking(data, data.dtype() == request_.real(), source, true), data.size());
  for (std::int64_t done = 0; done < request_.vectors; done += in_flight_) {
    apply_dense(source + done * count_of(from) * cell_bytes, target + done * count_of(to) * cell_bytes,
                static_cast<int>(std::min<std::int64_t>(in_flight_, request_.vectors - done)), is_adjoint,
                scratch.data());
  }
  if (packs_result) engine_.for_each(repacking(result, false, target, false), result.size());
  use_shared_memory();  // another thread may have moved it to its own stream meanwhile
  return result;
}

}  // namespace squall::nufft
