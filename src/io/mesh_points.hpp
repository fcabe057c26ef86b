// A mesh's points as files and maps show them.
#pragma once

#include <numbers>

#include "mesh/surface.hpp"

namespace squall::io {

using mesh::degree;

/// From positions on any device.
inline std::vector<mesh::Point> points_of(const Array& positions, Dim element) {
  const std::vector<double> values = positions.transposed({element, mesh::Xyz}).to_vector<double>();
  std::vector<mesh::Point> points(values.size() / 3);
  for (std::size_t n = 0; n < points.size(); ++n) points[n] = {values[3 * n], values[3 * n + 1], values[3 * n + 2]};
  return points;
}

/// Longitude and latitude in degrees, or x and y.
inline std::array<double, 2> chart(const mesh::Surface& surface, const mesh::Point& point) {
  if (surface.radius == 0) return {point[0], point[1]};
  return {std::atan2(point[1], point[0]) / degree, std::atan2(point[2], std::hypot(point[0], point[1])) / degree};
}

}  // namespace squall::io
