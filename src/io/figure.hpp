// What the maps of grids and meshes share: colours, axes, title and colour bar.
#pragma once

#include <functional>

#include "squall/io/plot.hpp"

namespace squall::io {

/// Of the map, in pixels.
inline constexpr int longest_side = 960, shortest_side = 320;

/// One axis of a map. Its pixels count from the bottom left corner.
struct Scale {
  std::string name;
  int pixels;
  /// Ticks lie between these.
  double low, high;
  std::function<int(double)> pixel_of;
};

/// From any device, and any dtype that is not complex.
std::vector<double> to_doubles(const Array& array);

/// `value_at(x, y)` is the position in `values` that a pixel shows, or -1 to leave it white.
void write_figure(const std::filesystem::path& path, const Plot& plot, const std::vector<double>& values,
                  const Scale& columns, const Scale& rows, const std::function<std::int64_t(int, int)>& value_at);

}  // namespace squall::io
