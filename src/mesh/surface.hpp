// Distances, directions and areas, alike on a sphere and on a plane that may repeat.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "mesh/assemble.hpp"

namespace squall::mesh {

/// In radians.
inline constexpr double degree = std::numbers::pi / 180;

inline Point operator+(const Point& a, const Point& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Point operator-(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Point operator*(double factor, const Point& a) { return {factor * a[0], factor * a[1], factor * a[2]}; }
inline double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double norm(const Point& a) { return std::sqrt(dot(a, a)); }
inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// 0 for 0, so that edges without length and cells without area count for nothing.
inline double inverse(double value) { return value == 0 ? 0 : 1 / value; }
inline Point unit(const Point& a) { return inverse(norm(a)) * a; }

inline Point up_at(const Surface& surface, const Point& point) {
  return surface.radius > 0 ? (1 / surface.radius) * point : Point{0, 0, 1};
}

/// Two unit vectors that are tangent at `point`, the second anticlockwise of the first.
inline std::pair<Point, Point> axes_at(const Surface& surface, const Point& point) {
  const Point up = up_at(surface, point);
  const Point first = unit(cross(std::abs(up[1]) < 0.5 ? Point{0, 1, 0} : Point{1, 0, 0}, up));
  return {first, cross(up, first)};
}

inline Point onto(const Surface& surface, const Point& point) {
  return surface.radius > 0 ? surface.radius * unit(point) : point;
}

/// The straight line from `from` to the nearest image of `to`.
inline Point offset(const Surface& surface, const Point& from, const Point& to) {
  const auto shortest = [](double step, double period) {
    return period > 0 && std::abs(step) > period / 2 ? step - period * std::round(step / period) : step;
  };
  return {shortest(to[0] - from[0], surface.period_x), shortest(to[1] - from[1], surface.period_y), to[2] - from[2]};
}

/// The distance along the surface between the ends of a straight line.
inline double arc_length(const Surface& surface, double chord) {
  return surface.radius > 0 ? 2 * surface.radius * std::asin(std::min(chord / (2 * surface.radius), 1.0)) : chord;
}

/// Of the triangle `corner`, `corner + a`, `corner + b`, and negative if that runs clockwise.
inline double triangle_area(const Surface& surface, const Point& corner, const Point& a, const Point& b) {
  if (surface.radius == 0) return (a[0] * b[1] - a[1] * b[0]) / 2;
  // The tangent of half the spherical excess, written in the sides so that small triangles keep their digits.
  const double square = surface.radius * surface.radius;
  const double above = dot(up_at(surface, corner), cross(a, b));
  const double below = 4 * square - dot(a, a) - dot(b, b) + dot(a, b);
  if (std::abs(above) >= 1e-4 * below) return 2 * square * std::atan2(above, below);
  const double ratio = above / below;
  return 2 * square * ratio * (1 - ratio * ratio / 3);
}

}  // namespace squall::mesh
