#include "squall/io/plot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/shape.hpp"
#include "io/figure.hpp"
#include "squall/core/error.hpp"

namespace squall::io {
namespace {

/// The cells along one dimension, all drawn equally wide, in the order of growing coordinates.
class Axis {
 public:
  Axis(const Range& range, const Plot& plot) : name_(range.dim.name()) {
    for (const Array& coordinate : plot.coordinates) {
      if (coordinate.rank() == 1 && coordinate.has(range.dim)) positions_ = to_doubles(coordinate[range]);
    }
    is_reversed_ = !positions_.empty() && positions_.front() > positions_.back();
    if (is_reversed_) std::reverse(positions_.begin(), positions_.end());
    const auto fails_to_grow = [](double a, double b) { return !(a < b); };
    if (positions_.empty() || std::ranges::adjacent_find(positions_, fails_to_grow) != positions_.end()) {
      is_reversed_ = false;
      positions_.clear();
      for (std::int64_t index = range.begin; index < range.end; ++index)
        positions_.push_back(static_cast<double>(index));
    }
  }

  std::int64_t cells() const { return std::ssize(positions_); }

  std::int64_t cell_at(int pixel, int pixels) const {
    const std::int64_t cell = (2 * pixel + 1) * cells() / (std::int64_t{2} * pixels);
    return is_reversed_ ? cells() - 1 - cell : cell;
  }

  int pixel_of(double position, int pixels) const {
    const auto above =
        std::clamp<std::int64_t>(std::ranges::upper_bound(positions_, position) - positions_.begin(), 1, cells() - 1);
    const double cell =
        static_cast<double>(above) - (positions_[above] - position) / (positions_[above] - positions_[above - 1]);
    return static_cast<int>((cell + 0.5) / static_cast<double>(cells()) * pixels);
  }

  Scale scale(int pixels) const {
    return {name_, pixels, positions_.front(), positions_.back(),
            [this, pixels](double position) { return pixel_of(position, pixels); }};
  }

 private:
  std::string name_;
  std::vector<double> positions_;
  bool is_reversed_ = false;
};

}  // namespace

void write_png(const std::filesystem::path& path, const Array& field, const Plot& plot) {
  std::vector<Range> ranges(field.ranges().begin(), field.ranges().end());
  for (auto range = ranges.begin(); range != ranges.end();)
    range = ranges.size() > 2 && range->size() == 1 ? ranges.erase(range) : range + 1;
  if (ranges.size() != 2 || field.size() == 0) {
    throw ArgumentError(fmt::format("a plot needs a field with two dimensions and some values, but this one is on {}",
                                    core::describe(field.ranges())));
  }
  const std::vector<double> values = to_doubles(field);
  const Axis rows(ranges[0], plot), columns(ranges[1], plot);
  const auto side_of = [&](const Axis& axis) {
    return std::max(shortest_side,
                    static_cast<int>(longest_side * axis.cells() / std::max(rows.cells(), columns.cells())));
  };
  const int width = side_of(columns), height = side_of(rows);
  write_figure(path, plot, values, columns.scale(width), rows.scale(height),
               [&](int x, int y) { return rows.cell_at(y, height) * columns.cells() + columns.cell_at(x, width); });
}

}  // namespace squall::io
