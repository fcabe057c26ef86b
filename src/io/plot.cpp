#include "squall/io/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/shape.hpp"
#include "graph/op.hpp"
#include "io/canvas.hpp"
#include "squall/core/error.hpp"

namespace squall::io {
namespace {

constexpr Colour ink{40, 40, 40};
constexpr Colour missing{200, 200, 200};
constexpr int longest_side = 960, shortest_side = 320, margin = 16, tick = 5, bar_width = 22;

/// From dark blue through green to yellow, growing in lightness so that it also reads in grey.
Colour colour_at(double fraction) {
  constexpr std::array<Colour, 6> stops{
      {{45, 20, 90}, {55, 75, 145}, {35, 125, 150}, {40, 170, 130}, {135, 205, 80}, {250, 235, 60}}};
  const double place = std::clamp(fraction, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour colour{};
  for (std::size_t channel = 0; channel < colour.size(); ++channel) {
    colour[channel] = static_cast<std::uint8_t>(
        std::lround(std::lerp(stops[below][channel], stops[below + 1][channel], place - static_cast<double>(below))));
  }
  return colour;
}

std::vector<double> to_doubles(const Array& array) {
  if (graph::is_complex(array.dtype()))
    throw ArgumentError("a complex array cannot be drawn. Draw its abs, real or imag.");
  return graph::with_type(array.dtype(), [&](auto type) {
    const auto values = array.to_vector<decltype(type)>();
    return std::vector<double>(values.begin(), values.end());
  });
}

struct Tick {
  double value;
  std::string label;
};

/// About `count` round values between two, which differ.
std::vector<Tick> ticks_between(double low, double high, int count) {
  const double rough = high / count - low / count;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : rough > decade ? 2 : 1);
  const double largest = std::max(std::abs(low), std::abs(high));
  if (!std::isnormal(step) || !std::isfinite(largest)) return {};
  const int digits = std::clamp(static_cast<int>(std::log10(largest / decade)) + 2, 6, 17);
  std::vector<Tick> ticks;
  for (int n = 0; n <= count; ++n) {
    const double value = (std::ceil(low / step) + n) * step;
    if (value <= high) ticks.push_back({value, fmt::format("{:.{}g}", value, digits)});
  }
  return ticks;
}

int widest(const std::vector<Tick>& ticks) {
  int width = 0;
  for (const Tick& mark : ticks) width = std::max(width, Canvas::width_of(mark.label));
  return width;
}

/// The cells along one dimension, all drawn equally wide, in the order of growing coordinates.
class Axis {
 public:
  Axis(const Range& range, const Plot& plot) : name(range.dim.name()) {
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

  std::vector<Tick> ticks(int pixels) const {
    return ticks_between(positions_.front(), positions_.back(), std::max(pixels / 90, 3));
  }

  int pixel_of(double position, int pixels) const {
    const auto above =
        std::clamp<std::int64_t>(std::ranges::upper_bound(positions_, position) - positions_.begin(), 1, cells() - 1);
    const double cell =
        static_cast<double>(above) - (positions_[above] - position) / (positions_[above] - positions_[above - 1]);
    return static_cast<int>((cell + 0.5) / static_cast<double>(cells()) * pixels);
  }

  std::string name;

 private:
  std::vector<double> positions_;
  bool is_reversed_ = false;
};

std::pair<double, double> find_limits(const std::vector<double>& values, const Plot& plot) {
  if (plot.limits) {
    const auto [low, high] = *plot.limits;
    if (!std::isfinite(low) || !std::isfinite(high) || low >= high) {
      throw ArgumentError(fmt::format("a plot's limits must be finite and grow, but they are {} and {}", low, high));
    }
    return *plot.limits;
  }
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const double value : values) {
    if (std::isfinite(value)) std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
  }
  if (low > high) return {0, 1};
  const double room = low == high ? std::max(std::abs(low) / 10, 1.0) : 0;
  return {low - room, high + room};
}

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
  const auto [low, high] = find_limits(values, plot);
  const auto fraction_of = [low = low, high = high](double value) {
    return (value / 2 - low / 2) / (high / 2 - low / 2);
  };

  const auto side_of = [&](const Axis& axis) {
    return std::max(shortest_side,
                    static_cast<int>(longest_side * axis.cells() / std::max(rows.cells(), columns.cells())));
  };
  const int width = side_of(columns), height = side_of(rows), line = Canvas::text_height;
  const std::vector<Tick> row_ticks = rows.ticks(height), bar_ticks = ticks_between(low, high, 8);
  const int left = margin + widest(row_ticks) + 2 * tick, top = margin + 3 * line, bottom = top + height;
  const int bar = left + width + 2 * margin;
  const int right = std::max(bar + std::max(bar_width + 2 * tick + widest(bar_ticks), Canvas::width_of(plot.units)),
                             left + Canvas::width_of(plot.title));
  Canvas canvas(right + margin, bottom + 3 * line + margin);

  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double fraction =
          fraction_of(values[rows.cell_at(y, height) * columns.cells() + columns.cell_at(x, width)]);
      canvas.fill(left + x, bottom - 1 - y, 1, 1, std::isnan(fraction) ? missing : colour_at(fraction));
    }
    canvas.fill(bar, bottom - 1 - y, bar_width, 1, colour_at(y / (height - 1.0)));
  }
  for (const auto& [value, label] : columns.ticks(width)) {
    const int x = left + columns.pixel_of(value, width);
    canvas.fill(x, bottom, 1, tick, ink);
    canvas.write(label, x, bottom + 2 * tick, 0.5);
  }
  for (const auto& [value, label] : row_ticks) {
    const int y = bottom - 1 - rows.pixel_of(value, height);
    canvas.fill(left - tick, y, tick, 1, ink);
    canvas.write(label, left - 2 * tick, y - line / 2, 1);
  }
  for (const auto& [value, label] : bar_ticks) {
    const int y = bottom - 1 - static_cast<int>(fraction_of(value) * (height - 1));
    canvas.fill(bar + bar_width, y, tick, 1, ink);
    canvas.write(label, bar + bar_width + 2 * tick, y - line / 2, 0);
  }
  canvas.write(plot.title, left, margin / 2, 0);
  canvas.write(rows.name, margin, top - line - margin / 2, 0);
  canvas.write(columns.name, left + width / 2, bottom + 2 * line, 0.5);
  canvas.write(plot.units, bar, top - line - margin / 2, 0);
  canvas.save(path);
}

}  // namespace squall::io
