#pragma once

#include "vortex/decode/data.hpp"
#include "vortex/read/condition.hpp"

namespace squall::vortex {

/// A boolean for each row, on the device of the values. Throws an ArgumentError if the two cannot be compared.
Buffer compare(const Data& data, const Type& type, Relation relation, const Literal& value, Budget& budget);

}  // namespace squall::vortex
