#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "squall/core/array.hpp"

namespace squall::mesh {

/// A copy of a user's integers from any device, last dimension fastest. Throws ArgumentError, which calls the array
/// `name`, for another dtype or an entry that no mesh has.
std::vector<std::int32_t> read_indices(const Array& array, std::string_view name);

}  // namespace squall::mesh
