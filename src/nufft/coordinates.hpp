#pragma once

#include <string_view>
#include <vector>

#include "nufft/engine.hpp"

namespace squall::nufft {

/// The checked coordinates of a set of points, one array for each axis.
class Coordinates {
 public:
  /// `arrays` are in the caller's order, and `names` has a letter for each.
  Coordinates(const Request& request, std::vector<Array> arrays, std::string_view names, Device device);

  std::int64_t count() const { return range().size(); }
  Range range() const { return arrays_[0].ranges()[0]; }
  Device device() const { return arrays_[0].device(); }
  /// With a period of 2 pi, for kernels on the current stream.
  Axes axes() const;

  [[noreturn]] void refuse_first_that_is_not_finite() const;

 private:
  std::vector<Array> arrays_;
  std::string_view names_;
};

}  // namespace squall::nufft
