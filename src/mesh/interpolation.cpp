#include "mesh/interpolation.hpp"

#include <span>

#include "mesh/cells.hpp"
#include "mesh/parallel.hpp"
#include "mesh/planes.hpp"
#include "mesh/surface.hpp"

namespace squall::mesh {
namespace {

/// Limits on the sum of the weights' sizes, by which noise can grow: one that needs no more cells, and one beyond which
/// exactness is given up.
constexpr double good_gain = 3, highest_gain = 16;

/// The value at a vertex of the plane that fits its cells best, with near ones counting most.
class Fit {
 public:
  Fit(const Description& description, std::int64_t vertex, std::span<const std::int32_t> cells)
      : count_(static_cast<int>(cells.size())) {
    const Point& here = description.vertices[vertex];
    const auto [first, second] = axes_at(description.surface, here);
    double total = 0;
    for (int n = 0; n < count_; ++n) {
      const Point way = cells[n] < 0 ? Point{} : offset(description.surface, here, description.cell_centres[cells[n]]);
      x_[n] = dot(way, first);
      y_[n] = dot(way, second);
      total += closeness_[n] = inverse(dot(way, way));
    }
    total = inverse(total);
    for (int n = 0; n < count_; ++n) {
      closeness_[n] *= total;
      mean_x_ += closeness_[n] * x_[n];
      mean_y_ += closeness_[n] * y_[n];
    }
    for (int n = 0; n < count_; ++n) {
      x_[n] -= mean_x_;
      y_[n] -= mean_y_;
      xx_ += closeness_[n] * x_[n] * x_[n];
      xy_ += closeness_[n] * x_[n] * y_[n];
      yy_ += closeness_[n] * y_[n] * y_[n];
    }
  }

  /// Returns whether the weights are exact and within `gain`.
  bool fit_plane(double gain) {
    const double determinant = xx_ * yy_ - xy_ * xy_;
    if (determinant <= 1e-12 * (xx_ + yy_) * (xx_ + yy_)) return false;
    return tilt((yy_ * mean_x_ - xy_ * mean_y_) / determinant, (xx_ * mean_y_ - xy_ * mean_x_) / determinant) <= gain;
  }

  /// For cells in a row: the field is taken to be constant across it.
  void fit_line() {
    const double scale = inverse((xx_ + yy_) * (xx_ + yy_));
    if (tilt(scale * (xx_ * mean_x_ + xy_ * mean_y_), scale * (xy_ * mean_x_ + yy_ * mean_y_)) > highest_gain)
      tilt(0, 0);
  }

  void write(const Planes<>& planes, std::int64_t vertex) const {
    for (int n = 0; n < count_; ++n) planes.at(vertex, n) = weights_[n];
  }

 private:
  double tilt(double along_x, double along_y) {
    double gain = 0;
    for (int n = 0; n < count_; ++n) {
      weights_[n] = closeness_[n] * (1 - along_x * x_[n] - along_y * y_[n]);
      gain += std::abs(weights_[n]);
    }
    return gain;
  }

  int count_;
  std::array<double, max_slots> x_, y_, closeness_, weights_;
  double mean_x_ = 0, mean_y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;
};

bool contains(std::span<const std::int32_t> row, std::int32_t entry) {
  return std::find(row.begin(), row.end(), entry) != row.end();
}

/// Fills the absent slots of `vertex`, nearest first, from around the other vertices that all its cells share.
void add_cells(const Description& description, const Table& v2c, std::int64_t vertex, Table& stencil) {
  const std::span<const std::int32_t> own = row_of(v2c, vertex);
  std::vector<std::pair<double, std::int32_t>> candidates;
  for (const std::int32_t other : row_of(description.c2v, own[0])) {
    const auto has_other = [&](std::int32_t cell) {
      return cell < 0 || contains(row_of(description.c2v, cell), other);
    };
    if (other < 0 || !std::all_of(own.begin(), own.end(), has_other)) continue;
    for (const std::int32_t cell : row_of(v2c, other))
      if (cell >= 0)
        candidates.emplace_back(
            norm(offset(description.surface, description.vertices[vertex], description.cell_centres[cell])), cell);
  }
  std::sort(candidates.begin(), candidates.end());
  int slot = 0;
  for (const auto& [distance, cell] : candidates) {
    while (slot < stencil.width && stencil.at(vertex, slot) >= 0) ++slot;
    if (slot < stencil.width && !contains(row_of(stencil, vertex), cell)) stencil.at(vertex, slot) = cell;
  }
}

}  // namespace

Table derive_interpolation(const Description& description, const Topology& tables, Array& weights) {
  const Table& v2c = tables.v2c;
  const Planes planes(weights, V2c.range(0, v2c.width), Vertex.range(0, v2c.rows));
  std::vector<std::uint8_t> lacks_cells(v2c.rows);
  const auto look_ahead = [&](std::int64_t vertex) { fetch_neighbours(v2c, vertex, description.cell_centres.data()); };
  for_each_index(v2c.rows, look_ahead, [&](std::int64_t vertex) {
    Fit fit(description, vertex, row_of(v2c, vertex));
    if (!fit.fit_plane(good_gain)) {
      fit.fit_line();
      lacks_cells[vertex] = v2c.at(vertex, 0) >= 0;
    }
    fit.write(planes, vertex);
  });
  if (std::find(lacks_cells.begin(), lacks_cells.end(), 1) == lacks_cells.end()) return {};

  Table stencil = v2c;
  for_each_index(v2c.rows, [&](std::int64_t vertex) {
    if (lacks_cells[vertex] == 0) return;
    add_cells(description, v2c, vertex, stencil);
    Fit fit(description, vertex, row_of(stencil, vertex));
    if (!fit.fit_plane(highest_gain)) fit.fit_line();
    fit.write(planes, vertex);
  });
  return stencil;
}

}  // namespace squall::mesh
