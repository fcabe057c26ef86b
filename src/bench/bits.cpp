#include "bench/bits.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/dtypes.hpp"
#include "core/feed.hpp"
#include "core/memory.hpp"
#include "core/shape.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::bench {
namespace {

using Int = std::int64_t;
constexpr Int most_probes = 64;

std::string hash_of(std::string_view bytes) { return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size())); }

/// One in each 64th of the array, but not at even steps, which would meet the same index of the fastest dimension.
Int place_of_probe(Int probe, Int size) {
  if (size <= most_probes) return probe;
  const Int step = size / most_probes;
  return probe * step + static_cast<Int>(XXH3_64bits(&probe, sizeof probe) % step);
}

struct Number {
  long double value;
  /// Neighbouring values have neighbouring ranks.
  std::uint64_t rank;
};

Number number_at(const char* place, DType dtype) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, std::min<std::size_t>(size_of(dtype), sizeof bits));
  const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(dtype) - 1);
  if (core::is_signed(dtype)) return {static_cast<long double>(bits ^ sign) - sign, bits ^ sign};
  if (!core::is_real(dtype)) return {static_cast<long double>(bits), bits};
  const std::uint64_t rank = (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
  if (dtype == DType::f64) return {std::bit_cast<double>(bits), rank};
  if (dtype == DType::f32) return {std::bit_cast<float>(static_cast<std::uint32_t>(bits)), rank};
  return {static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits))), rank};
}

std::array<Int, max_rank> indices_of(Int place, const std::vector<Range>& ranges) {
  std::array<Int, max_rank> indices{};
  for (std::size_t n = ranges.size(); n-- > 0; place /= ranges[n].size())
    indices[n] = ranges[n].begin + place % ranges[n].size();
  return indices;
}

Comparison::Change find_change(const Fingerprint& shape, std::string_view base, std::string_view head, bool is_probed) {
  const DType part = core::part_of(shape.dtype);
  const Int width = size_of(shape.dtype), size = shape.size();
  Comparison::Change change{.compared = std::ssize(base) / width};
  std::vector<Range> hull = shape.ranges;
  for (Range& range : hull) std::swap(range.begin, range.end);
  std::array<Int, max_rank> worst{};
  double largest = 0;
  for (Int n = 0; n < change.compared; ++n) {
    const char *from = base.data() + n * width, *to = head.data() + n * width;
    const bool differs = std::memcmp(from, to, width) != 0;
    double difference = 0;
    for (Int offset = 0; offset < width; offset += size_of(part)) {
      const Number before = number_at(from + offset, part);
      if (std::isfinite(before.value)) largest = std::max(largest, static_cast<double>(std::abs(before.value)));
      if (!differs) continue;
      const Number after = number_at(to + offset, part);
      if (std::isnan(before.value) != std::isnan(after.value)) difference = HUGE_VAL;
      if (std::isnan(before.value) || std::isnan(after.value) || before.value == after.value) continue;
      difference = std::max(difference, static_cast<double>(std::abs(after.value - before.value)));
      change.ulps = std::max(change.ulps, std::max(before.rank, after.rank) - std::min(before.rank, after.rank));
    }
    if (!differs) continue;
    const auto indices = indices_of(is_probed ? place_of_probe(n, size) : n, shape.ranges);
    for (std::size_t axis = 0; axis < hull.size(); ++axis) {
      hull[axis].begin = std::min(hull[axis].begin, indices[axis]);
      hull[axis].end = std::max(hull[axis].end, indices[axis] + 1);
    }
    if (change.count++ == 0 || difference > change.difference) change.difference = difference, worst = indices;
  }
  if (change.count == 0) return change;
  change.share = change.difference > 0 ? change.difference / largest : 0;
  change.ranges = core::describe(hull);
  for (std::size_t axis = 0; axis < hull.size(); ++axis)
    change.worst += fmt::format("{}{} = {}", axis > 0 ? ", " : "", hull[axis].dim.name(), worst[axis]);
  return change;
}

}  // namespace

std::string Fingerprint::shape() const { return fmt::format("{} {}", name_of(dtype), core::describe(ranges)); }
Int Fingerprint::size() const { return core::check_ranges(ranges); }
Int Fingerprint::probe_count() const { return std::min(size(), most_probes); }

Array in_canonical_order(const Array& array) {
  std::vector<Range> ranges(array.ranges().begin(), array.ranges().end());
  std::ranges::sort(ranges, std::greater(), [](const Range& range) { return range.dim.name(); });
  if (const core::Feed* feed = core::ArrayAccess::feed(array)) {
    const Array decoded = empty(array.dtype(), ranges, array.device());
    feed->write(core::ArrayAccess::data(decoded));
    return decoded.to(Device::cpu());
  }
  Array result = empty(array.dtype(), ranges);
  copy(result, array);
  return result;
}

std::string_view bytes_of(const Array& canonical) {
  return {reinterpret_cast<const char*>(core::ArrayAccess::data(canonical)),
          static_cast<std::size_t>(canonical.size() * size_of(canonical.dtype()))};
}

Fingerprint fingerprint_of(const Array& canonical) {
  const std::string_view bytes = bytes_of(canonical);
  Fingerprint print{canonical.dtype(), {canonical.ranges().begin(), canonical.ranges().end()}, hash_of(bytes)};
  const Int width = size_of(print.dtype);
  for (Int probe = 0; probe < print.probe_count(); ++probe)
    print.probes += bytes.substr(place_of_probe(probe, canonical.size()) * width, width);
  return print;
}

std::string checksum_of(const std::vector<Fingerprint>& arrays) {
  std::string all;
  for (const Fingerprint& array : arrays) all += array.checksum;
  return arrays.size() > 1 ? hash_of(all) : all;
}

Comparison::Change change_between(const Fingerprint& shape, std::string_view base, std::string_view head) {
  return find_change(shape, base, head, false);
}

Comparison::Change change_between(const Fingerprint& base, const Fingerprint& head) {
  return find_change(base, base.probes, head.probes, true);
}

}  // namespace squall::bench
