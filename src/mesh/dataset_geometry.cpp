#include "mesh/dataset_geometry.hpp"

#include <fmt/format.h>

#include <numbers>

#include "mesh/surface.hpp"

namespace squall::mesh {
namespace {

/// Covers the rounding of single precision.
constexpr double slack = 1e-6;

std::vector<Point> read_components(const Dataset& dataset, const Coordinates& coordinates, Elements elements) {
  std::vector<Point> points;
  for (std::size_t axis = 0; axis < coordinates.names.size(); ++axis) {
    const Rows rows = list_of(dataset, coordinates.names[axis], elements);
    elements.count = rows.count();
    rows.for_each([&](std::int64_t row, std::span<const double> value) {
      if (!std::isfinite(value[0])) throw BadVariable(rows.quote(row) + ", where a coordinate is needed");
      if (axis == 0) points.emplace_back();
      points[row][axis] = value[0];
    });
  }
  return points;
}

bool are_radians(const Header& variable, const Layout& layout, const std::vector<Point>& angles) {
  const std::string units = variable.attributes.keyword("units");
  if (units.starts_with("rad") || units.starts_with("deg")) return units.starts_with("rad");
  const auto fits_radians = [](const Point& point) {
    return std::abs(point[0]) <= (360 + 1) * degree && std::abs(point[1]) <= 90 * degree + slack;
  };
  if (!std::ranges::all_of(angles, fits_radians)) return false;
  if (layout.prefers_radians) return true;
  throw BadVariable(fmt::format("{} could be in degrees or in radians. Give it the attribute units.", variable.name));
}

/// `assemble` would move a stray point onto the sphere without a word.
void require_one_radius(const Dataset& dataset, const Coordinates& coordinates, const std::vector<Point>& points) {
  std::vector<double> radii(points.size());
  std::ranges::transform(points, radii.begin(), [](const Point& point) { return norm(point); });
  const auto median = radii.begin() + std::ssize(radii) / 2;
  std::ranges::nth_element(radii, median);
  for (std::int64_t row = 0; row < std::ssize(points); ++row) {
    if (std::abs(norm(points[row]) - *median) <= 1e-4 * *median) continue;
    const auto quote = [&](int axis) { return list_of(dataset, coordinates.names[axis], {"points"}).quote(row); };
    throw BadVariable(
        fmt::format("{}, {} and {}, which is off the sphere of radius {:.7g}", quote(0), quote(1), quote(2), *median));
  }
}

}  // namespace

Rows list_of(const Dataset& dataset, const std::string& name, const Elements& elements) {
  const Header* header = dataset.find(name);
  if (header == nullptr) throw BadVariable(fmt::format("the variable {} is missing", name));
  const Rows rows(dataset, *header, Rows::Shape::list);
  if (elements.count > 0 && rows.count() != elements.count)
    throw BadVariable(fmt::format("{} has {} values for {} {}", name, rows.count(), elements.count, elements.noun));
  return rows;
}

double radius_of(const Dataset& dataset, const Coordinates& coordinates) {
  if (coordinates.names.size() != 3) return 0;
  const std::vector<Point> points = read_components(dataset, coordinates, {"vertices"});
  const double radius = norm(points[0]);
  const auto is_on_sphere = [&](const Point& point) { return std::abs(norm(point) - radius) <= slack * radius; };
  // A small plot far from a projection's origin is also at nearly one distance from it, but has little height.
  const auto is_high = [&](const Point& point) { return std::abs(point[2]) > 2e-3 * radius; };
  const auto is_level = [&](const Point& point) { return point[2] == points[0][2]; };
  const bool is_sphere = std::ranges::all_of(points, is_on_sphere) && std::ranges::any_of(points, is_high) &&
                         !std::ranges::all_of(points, is_level);
  return is_sphere ? radius : 0;
}

std::vector<Point> read_points(const Dataset& dataset, const Layout& layout, const Coordinates& coordinates,
                               const Elements& elements) {
  std::vector<Point> points = read_components(dataset, coordinates, elements);
  if (coordinates.names.size() == 3) require_one_radius(dataset, coordinates, points);
  if (!coordinates.are_angles) return points;
  const Rows longitudes = list_of(dataset, coordinates.names[0], elements);
  const Rows latitudes = list_of(dataset, coordinates.names[1], elements);
  const auto unit_of = [&](const Rows& rows) { return are_radians(rows.header(), layout, points) ? 1 : degree; };
  const double east_unit = unit_of(longitudes), north_unit = unit_of(latitudes);
  for (std::int64_t row = 0; row < std::ssize(points); ++row) {
    const double east = points[row][0] * east_unit, north = points[row][1] * north_unit;
    if (std::abs(north) > 90 * degree + slack) {
      throw BadVariable(fmt::format("{}, which in {} lies beyond a pole", latitudes.quote(row),
                                    north_unit == 1 ? "radians" : "degrees"));
    }
    const double ring = std::cos(north);
    points[row] = layout.surface.radius * Point{ring * std::cos(east), ring * std::sin(east), std::sin(north)};
  }
  return points;
}

std::vector<double> read_measures(const Dataset& dataset, const std::string& name, const Elements& elements) {
  std::vector<double> measures;
  list_of(dataset, name, elements).for_each([&](std::int64_t, std::span<const double> value) {
    measures.push_back(value[0]);
  });
  return measures;
}

}  // namespace squall::mesh
