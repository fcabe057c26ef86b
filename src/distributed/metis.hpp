#pragma once

#include <cstdint>
#include <vector>

#include "squall/graph/connectivity.hpp"

namespace squall::distributed {

/// A part for each row of a table that leads to its own dimension, with few neighbours in other parts.
/// Throws DeviceError if METIS, which is loaded at the first call, is not there.
std::vector<std::int32_t> partition_by_metis(const Connectivity& neighbours, int parts);

}  // namespace squall::distributed
