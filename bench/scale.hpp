// What large programs, many shapes and large meshes cost.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "squall/core/device.hpp"

namespace squall::bench {

struct Scale {
  /// The first call, or the median first call of a shape that compiled nothing, or the preparation of a mesh.
  double ms = 0;
  /// The peak of this process or of its compiler. For many shapes, the growth of this one after the first hundred.
  double mebibytes = 0;
  int nodes = 0, kernels = 0, compilations = 0;
};

const std::vector<std::string>& scale_cases();

/// Runs a case in this process, which must be new and have an empty cache. Nothing if a result is wrong.
std::optional<Scale> measure_scale(const std::string& name, Device device);

}  // namespace squall::bench
