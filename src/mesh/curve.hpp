#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mesh/assemble.hpp"

namespace squall::mesh {

/// A Hilbert curve through a square of the plane, or through the six faces of a cube around the sphere.
class Curve {
 public:
  /// On a plane, the square holds `least` and `greatest`.
  explicit Curve(const Surface& surface, const Point& least = {}, const Point& greatest = {});

  /// How far along the curve a point lies.
  std::uint64_t key(const Point& point) const;

 private:
  bool is_sphere_;
  Point least_;
  double scale_;
};

/// The indices of `keys` in the order of their keys, by a stable radix sort. None moves across one of the `bounds`.
std::vector<std::int32_t> sorted_order(std::span<const std::uint64_t> keys, std::span<const std::int64_t> bounds = {});

}  // namespace squall::mesh
