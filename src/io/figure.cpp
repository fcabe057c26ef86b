#include "io/figure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/op.hpp"
#include "io/canvas.hpp"
#include "squall/core/error.hpp"

namespace squall::io {
namespace {

constexpr Colour ink{40, 40, 40};
constexpr Colour missing{200, 200, 200};
constexpr int margin = 16, tick = 5, bar_width = 22;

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

std::vector<Tick> ticks_of(const Scale& scale) {
  return ticks_between(scale.low, scale.high, std::max(scale.pixels / 90, 3));
}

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

std::vector<double> to_doubles(const Array& array) {
  if (graph::is_complex(array.dtype()))
    throw ArgumentError("a complex array cannot be drawn. Draw its abs, real or imag.");
  return graph::with_type(array.dtype(), [&](auto type) {
    const auto values = array.to_vector<decltype(type)>();
    return std::vector<double>(values.begin(), values.end());
  });
}

void write_figure(const std::filesystem::path& path, const Plot& plot, const std::vector<double>& values,
                  const Scale& columns, const Scale& rows, const std::function<std::int64_t(int, int)>& value_at) {
  const auto [low, high] = find_limits(values, plot);
  const auto fraction_of = [low = low, high = high](double value) {
    return (value / 2 - low / 2) / (high / 2 - low / 2);
  };
  const int width = columns.pixels, height = rows.pixels, line = Canvas::text_height;
  const std::vector<Tick> row_ticks = ticks_of(rows), bar_ticks = ticks_between(low, high, 8);
  const int left = margin + widest(row_ticks) + 2 * tick, top = margin + 3 * line, bottom = top + height;
  const int bar = left + width + 2 * margin;
  const int right = std::max(bar + std::max(bar_width + 2 * tick + widest(bar_ticks), Canvas::width_of(plot.units)),
                             left + Canvas::width_of(plot.title));
  Canvas canvas(right + margin, bottom + 3 * line + margin);

  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const std::int64_t position = value_at(x, y);
      if (position < 0) continue;
      const double fraction = fraction_of(values[position]);
      canvas.fill(left + x, bottom - 1 - y, 1, 1, std::isnan(fraction) ? missing : colour_at(fraction));
    }
    canvas.fill(bar, bottom - 1 - y, bar_width, 1, colour_at(y / (height - 1.0)));
  }
  for (const auto& [value, label] : ticks_of(columns)) {
    const int x = left + columns.pixel_of(value);
    canvas.fill(x, bottom, 1, tick, ink);
    canvas.write(label, x, bottom + 2 * tick, 0.5);
  }
  for (const auto& [value, label] : row_ticks) {
    const int y = bottom - 1 - rows.pixel_of(value);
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
