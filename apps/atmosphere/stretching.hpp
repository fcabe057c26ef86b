#pragma once

#include <cmath>

namespace squall::atmosphere {

/// Levels that grow upward, as tanh does.
struct Stretching {
  static constexpr int levels = 63;
  /// The lowest level's thickness, and the rate that gives it under a top at 60 km.
  static constexpr double lowest = 30, rate = 2.99419969;

  /// The height of a face, from its number. Both are shares of the top's.
  static double height(double share) { return 1 - std::tanh(rate * (1 - share)) / std::tanh(rate); }
};

}  // namespace squall::atmosphere
