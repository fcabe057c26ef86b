#pragma once

#include "squall/core/array.hpp"

namespace squall::core {

/// Copies the ranges of `destination` from `source`, matching dimensions by name. Both are on the CPU, have one dtype
/// and do not overlap. A dimension that the source lacks is broadcast.
void copy_elements(const Array& destination, const Array& source);

}  // namespace squall::core
