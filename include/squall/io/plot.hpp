#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "squall/core/array.hpp"

namespace squall::io {

struct Plot {
  /// Characters outside ASCII are drawn as '?'.
  std::string title{};
  /// Stands above the colour bar.
  std::string units{};
  /// The values at the ends of the colour bar; by default the least and greatest finite ones.
  std::optional<std::pair<double, double>> limits{};
  /// Arrays of one dimension that label that axis in place of its indices. Axes grow upward and to the right.
  std::vector<Array> coordinates{};
};

/// Draws a field on any device as a map with a colour bar. Its first dimension is vertical, and NaN is grey.
/// It must have two dimensions, besides any of length 1. If writing fails, an older file is left as it was.
void write_png(const std::filesystem::path& path, const Array& field, const Plot& plot = {});

}  // namespace squall::io
