// Each pixel near a cell is tested against it on the surface itself, so the date line and the poles need no cutting.
#include <fmt/format.h>

#include "core/shape.hpp"
#include "io/figure.hpp"
#include "io/mesh_fields.hpp"
#include "io/mesh_points.hpp"
#include "mesh/cells.hpp"
#include "mesh/dataset_checks.hpp"
#include "squall/core/error.hpp"

namespace squall::io {
namespace {

using namespace mesh;

/// The coordinates that a map shows along one axis.
struct Extent {
  double low = HUGE_VAL, high = -HUGE_VAL;
  /// After which the coordinate repeats, or 0.
  double period = 0;
  int pixels = 0;

  void include(double value) { std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value)); }
  double size() const { return high - low; }
  /// Just off the pixel's centre, which may lie exactly on an edge of a regular mesh.
  double at(int pixel) const { return low + (pixel + 0.500123) * size() / pixels; }

  /// Lists the pixels within `reach` of any image of `centre`.
  void find_near(double centre, double reach, std::vector<int>& found) const {
    found.clear();
    if (period > 0) centre -= period * std::floor((centre - low) / period);
    const auto first_from = [&](double value) {
      return static_cast<int>(std::clamp<double>(std::ceil((value - low) / size() * pixels - 0.501), 0, pixels));
    };
    for (int image = period > 0 ? -1 : 0; image <= (period > 0 ? 1 : 0); ++image) {
      const double middle = centre + image * period;
      const int begin = std::max(first_from(middle - reach), found.empty() ? 0 : found.back() + 1);
      for (int pixel = begin; pixel < pixels && at(pixel) <= middle + reach; ++pixel) found.push_back(pixel);
    }
  }

  Scale scale(const char* name) const {
    return {name, pixels, low, high,
            [*this](double value) { return std::min(static_cast<int>((value - low) / size() * pixels), pixels - 1); }};
  }
};

/// A cell on the plane that touches the surface at its middle. Seen from a sphere's centre, its sides are straight.
class FlatCell {
 public:
  void assign(const Surface& surface, const std::vector<Point>& vertices, const Table& c2v, std::int64_t cell) {
    surface_ = surface;
    corners_.assign(1, vertices[c2v.at(cell, 0)]);
    Point sum = corners_[0];
    for (int slot = 1; slot < count_present(c2v, cell); ++slot) {
      corners_.push_back(corners_.back() + offset(surface, corners_.back(), vertices[c2v.at(cell, slot)]));
      sum = sum + corners_.back();
    }
    middle = onto(surface, (1.0 / static_cast<double>(corners_.size())) * sum);
    axes_ = axes_at(surface, middle);
    reach = 0;
    for (Point& corner : corners_) {
      reach = std::max(reach, norm(corner - middle));
      corner = flattened(corner - middle);
    }
    reach = surface.radius > 0 ? arc_length(surface, reach) / surface.radius / degree : reach;
  }

  bool contains(const Point& point) const {
    if (surface_.radius > 0 && dot(point, middle) <= 0) return false;
    const Point flat = flattened(offset(surface_, middle, point));
    bool is_inside = false;
    for (std::size_t slot = 0; slot < corners_.size(); ++slot) {
      const Point a = corners_[slot] - flat, b = corners_[slot > 0 ? slot - 1 : corners_.size() - 1] - flat;
      if ((a[1] > 0) != (b[1] > 0) && (a[0] * b[1] > a[1] * b[0]) == (b[1] > 0)) is_inside = !is_inside;
    }
    return is_inside;
  }

  Point middle{};
  /// From the middle to the furthest corner; on a sphere in degrees.
  double reach = 0;

 private:
  Point flattened(const Point& way) const {
    const double depth = surface_.radius > 0 ? 1 + dot(way, middle) / dot(middle, middle) : 1;
    return {dot(way, axes_.first) / depth, dot(way, axes_.second) / depth, 0};
  }

  Surface surface_;
  std::pair<Point, Point> axes_;
  std::vector<Point> corners_;
};

class Raster {
 public:
  Raster(const Mesh& mesh, Dim element)
      : surface_(mesh.surface), vertices_(points_of(mesh.vertex_position, Vertex)), c2v_(table_of(mesh.c2v)) {
    const std::vector<Point> middles = points_of(mesh.edge_position, Edge);
    frame(middles);
    shown.assign(static_cast<std::size_t>(across.pixels) * up.pixels, -1);
    if (element == Edge) {
      fill(table_of(mesh.c2e), middles);
    } else {
      fill(element == Vertex ? c2v_ : Table{}, vertices_);
    }
  }

  Extent across, up;
  /// The element at each pixel, or -1.
  std::vector<std::int32_t> shown;

 private:
  /// The longitudes outside the widest band that no cell touches, or all.
  void frame_longitudes() {
    constexpr int bands = 360;
    std::array<bool, bands> is_touched{};
    FlatCell flat;
    for (std::int64_t cell = 0; cell < c2v_.rows; ++cell) {
      flat.assign(surface_, vertices_, c2v_, cell);
      const auto [east, north] = chart(surface_, flat.middle);
      const double reach = east_reach(north, flat.reach);
      if (reach == 180 && flat.contains({0, 0, std::copysign(surface_.radius, north)}))
        up.include(std::copysign(90, north));
      for (auto band = static_cast<int>(std::floor(east - reach)); band <= east + reach; ++band)
        is_touched[core::modulo(band, bands)] = true;
    }
    int widest = 0, cut = 0;
    for (int band = 0, run = 0; band < 2 * bands; ++band) {
      run = is_touched[band % bands] ? 0 : run + 1;
      if (run > widest) std::tie(widest, cut) = std::pair(run, band % bands);
    }
    across = {.period = 360};
    if (widest == 0) {
      std::tie(across.low, across.high) = std::pair(-180, 180);
      return;
    }
    for (const std::int32_t vertex : c2v_.entries) {
      if (vertex >= 0) across.include(cut + std::fmod(chart(surface_, vertices_[vertex])[0] - cut + 720, 360));
    }
    const double turns = 360 * std::floor((across.low + 180) / 360);
    std::tie(across.low, across.high) = std::pair(across.low - turns, across.high - turns);
  }

  void frame(const std::vector<Point>& middles) {
    const auto include = [&](const Point& point) {
      const auto [east, north] = chart(surface_, point);
      across.include(east);
      up.include(north);
    };
    for (const std::int32_t vertex : c2v_.entries) {
      if (vertex >= 0) include(vertices_[vertex]);
    }
    // Great circles bulge towards the poles.
    for (const Point& point : middles) include(point);
    double stretch = 1;
    if (surface_.radius > 0) {
      frame_longitudes();
      if (across.size() < 360) stretch = std::cos((up.low + up.high) / 2 * degree);
    }
    for (const auto& [extent, period] : {std::pair{&across, surface_.period_x}, {&up, surface_.period_y}}) {
      if (period > 0) *extent = {extent->low, extent->low + period, period};
      if (!(extent->size() > 0)) throw ArgumentError("a mesh without area cannot be drawn");
    }
    const double width = across.size() * stretch, longest = std::max(width, up.size());
    across.pixels = std::max(shortest_side, static_cast<int>(longest_side * width / longest));
    up.pixels = std::max(shortest_side, static_cast<int>(longest_side * up.size() / longest));
  }

  /// How far in longitude a circle reaches.
  static double east_reach(double north, double reach) {
    if (std::abs(north) + reach >= 90) return 180;
    return std::asin(std::min(std::sin(reach * degree) / std::cos(north * degree), 1.0)) / degree;
  }

  Point point_at(int x, int y) const {
    const double east = across.at(x), north = up.at(y);
    if (surface_.radius == 0) return {east, north, 0};
    const double ring = std::cos(north * degree);
    return surface_.radius *
           Point{ring * std::cos(east * degree), ring * std::sin(east * degree), std::sin(north * degree)};
  }

  std::int32_t nearest(const Table& parts, const std::vector<Point>& points, std::int64_t cell,
                       const Point& point) const {
    std::pair<double, std::int32_t> best{HUGE_VAL, -1};
    for (int slot = 0; slot < parts.width && parts.at(cell, slot) >= 0; ++slot) {
      const Point way = offset(surface_, point, points[parts.at(cell, slot)]);
      best = std::min(best, {dot(way, way), parts.at(cell, slot)});
    }
    return best.second;
  }

  /// A pixel shows the nearest of its cell's `parts`, or without those the cell.
  void fill(const Table& parts, const std::vector<Point>& points) {
    FlatCell flat;
    std::vector<int> columns, rows;
    for (std::int32_t cell = 0; cell < c2v_.rows; ++cell) {
      flat.assign(surface_, vertices_, c2v_, cell);
      const auto [east, north] = chart(surface_, flat.middle);
      across.find_near(east, surface_.radius > 0 ? east_reach(north, flat.reach) : flat.reach, columns);
      up.find_near(north, flat.reach, rows);
      for (const int y : rows) {
        for (const int x : columns) {
          std::int32_t& element = shown[y * across.pixels + x];
          if (element >= 0) continue;
          const Point point = point_at(x, y);
          if (flat.contains(point)) element = parts.is_given() ? nearest(parts, points, cell, point) : cell;
        }
      }
    }
  }

  Surface surface_;
  std::vector<Point> vertices_;
  Table c2v_;
};

}  // namespace

void write_png(const std::filesystem::path& path, const Array& field, const Mesh& mesh, const Plot& plot) {
  const std::optional<Location> location = location_of(field, mesh);
  if (!location || field.size() != location->range.size()) {
    throw ArgumentError(fmt::format("a map needs one value for each vertex, edge or cell, but this field is on {}",
                                    core::describe(field.ranges())));
  }
  const std::vector<double> values = to_doubles(field);
  const Raster raster(mesh, location->range.dim);
  const bool is_sphere = mesh.surface.radius > 0;
  write_figure(path, plot, values, raster.across.scale(is_sphere ? "longitude" : "x"),
               raster.up.scale(is_sphere ? "latitude" : "y"),
               [&](int x, int y) { return raster.shown[y * raster.across.pixels + x]; });
}

}  // namespace squall::io
