#include "mesh/curve.hpp"

#include <bit>
#include <numeric>

#include "mesh/surface.hpp"
#include "runtime/huge_pages.hpp"

namespace squall::mesh {
namespace {

/// Bits of each coordinate: in all, and in one look-up.
constexpr int depth = 30, step = 5;
constexpr unsigned step_mask = (1U << step) - 1;

/// From a square's orientation and `step` bits of x and y, to the place in it and the orientation there.
/// Bit 0 of an orientation exchanges the axes, and bit 1 reverses both.
constexpr auto curve_steps = [] {
  std::array<std::uint16_t, (4 << (2 * step))> table{};
  for (unsigned entry = 0; entry < table.size(); ++entry) {
    unsigned orientation = entry >> (2 * step), place = 0;
    for (int bit = step - 1; bit >= 0; --bit) {
      unsigned x = ((entry >> (step + bit)) & 1) ^ (orientation >> 1), y = ((entry >> bit) & 1) ^ (orientation >> 1);
      if ((orientation & 1) != 0) std::swap(x, y);
      place = place << 2 | ((3 * x) ^ y);
      if (y == 0) orientation ^= 1 | x << 1;
    }
    table[entry] = place << 2 | orientation;
  }
  return table;
}();

/// The curve through the unit square, from (0, 0) to (1, 0).
std::uint64_t key_in_square(double x, double y) {
  const auto whole = [](double value) {
    return static_cast<unsigned>(value > 0 ? std::min(value * (1 << depth), (1 << depth) - 1.0) : 0);
  };
  const unsigned column = whole(x), row = whole(y);
  std::uint64_t key = 0;
  unsigned orientation = 0;
  for (int shift = depth - step; shift >= 0; shift -= step) {
    const unsigned found =
        curve_steps[orientation << (2 * step) | ((column >> shift) & step_mask) << step | ((row >> shift) & step_mask)];
    key = key << (2 * step) | found >> 2;
    orientation = found & 3;
  }
  return key;
}

struct Item {
  std::uint64_t key;
  std::int32_t index;
};

/// Splits by the highest bits in which the keys differ, so a mesh that fills little of its square costs no more.
void radix_sort(std::span<Item> items, std::span<Item> spare) {
  constexpr std::size_t few = 32;
  constexpr int most_bits = 11;
  if (items.size() <= few) {
    return std::sort(items.begin(), items.end(),
                     [](const Item& a, const Item& b) { return a.key != b.key ? a.key < b.key : a.index < b.index; });
  }
  std::uint64_t differing = 0;
  for (const Item& item : items) differing |= item.key ^ items[0].key;
  if (differing == 0) return;
  const int bits = std::min(most_bits, static_cast<int>(std::bit_width(items.size())));
  const int shift = std::max(static_cast<int>(std::bit_width(differing)) - bits, 0);
  const std::size_t buckets = std::size_t{1} << bits;
  const auto bucket_of = [&](const Item& item) { return (item.key >> shift) & (buckets - 1); };
  std::array<std::uint32_t, (1 << most_bits) + 1> places;
  std::fill_n(places.begin(), buckets + 1, 0);
  for (const Item& item : items) ++places[bucket_of(item) + 1];
  std::partial_sum(places.begin(), places.begin() + buckets, places.begin());
  for (const Item& item : items) spare[places[bucket_of(item)]++] = item;
  std::copy_n(spare.begin(), items.size(), items.begin());
  for (std::size_t bucket = 0, begin = 0; bucket < buckets; begin = places[bucket++])
    if (places[bucket] - begin > 1) radix_sort(items.subspan(begin, places[bucket] - begin), spare);
}

}  // namespace

Curve::Curve(const Surface& surface, const Point& least, const Point& greatest)
    : is_sphere_(surface.radius > 0),
      least_(least),
      scale_(inverse(std::max(greatest[0] - least[0], greatest[1] - least[1]))) {}

std::uint64_t Curve::key(const Point& point) const {
  if (!is_sphere_) return key_in_square((point[0] - least_[0]) * scale_, (point[1] - least_[1]) * scale_);
  const double x = std::abs(point[0]), y = std::abs(point[1]), z = std::abs(point[2]);
  const int axis = x >= y && x >= z ? 0 : y >= z ? 1 : 2;
  const std::uint64_t face = axis + (point[axis] < 0 ? 3 : 0);
  // The faces come as +x, +y, +z, -x, -y, -z, each laid so that its curve starts where the last one ended.
  const double scale = 0.5 * inverse(point[axis]);
  const double first = (axis == 2 ? -scale : scale) * point[(axis + 1) % 3];
  const double second = (axis == 0 ? scale : -scale) * point[(axis + 2) % 3];
  return face << (2 * depth) | key_in_square(0.5 + first, 0.5 + second);
}

std::vector<std::int32_t> sorted_order(std::span<const std::uint64_t> keys, std::span<const std::int64_t> bounds) {
  std::vector<Item> items = runtime::huge_vector<Item>(keys.size()), spare = runtime::huge_vector<Item>(keys.size());
  for (std::size_t n = 0; n < keys.size(); ++n) items[n] = {keys[n], static_cast<std::int32_t>(n)};
  for (std::size_t zone = 0, begin = 0; zone <= bounds.size(); ++zone) {
    const std::size_t end = zone < bounds.size() ? bounds[zone] : keys.size();
    radix_sort(std::span(items).subspan(begin, end - begin), spare);
    begin = end;
  }
  std::vector<std::int32_t> order(keys.size());
  std::transform(items.begin(), items.end(), order.begin(), [](const Item& item) { return item.index; });
  return order;
}

}  // namespace squall::mesh
