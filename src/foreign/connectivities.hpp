// Tables of neighbours that C holds by a handle. A handle is a serial number, so a stale copy of one is an error and
// not a stray pointer.
#pragma once

#include <memory>
#include <string_view>

#include "squall/foreign/squall.h"
#include "squall/graph/connectivity.hpp"

namespace squall::foreign {

squall_argument make_connectivity(const squall_argument& table, std::string_view from, std::string_view to,
                                  std::int64_t absent);

/// Throws ArgumentError unless the argument is a connectivity that has not been freed.
std::shared_ptr<const Connectivity> connectivity_of(const squall_argument& argument);

/// Calls that are under way keep the table.
void free_connectivity(const squall_argument& argument) noexcept;

}  // namespace squall::foreign
