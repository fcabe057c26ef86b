// Checks what C passes, and turns it into the library's values.
#pragma once

#include <string>

#include "squall/core/array.hpp"
#include "squall/foreign/squall.h"
#include "squall/graph/field.hpp"

namespace squall::foreign {

/// A view of the caller's memory. Unlike `asarray` it allocates nothing, and so cannot remember a stream.
Array array_of(const squall_argument& argument, Device device);

detail::Number number_of(const squall_argument& argument);

/// "an array", for messages.
std::string describe_kind(const squall_argument& argument);

}  // namespace squall::foreign
