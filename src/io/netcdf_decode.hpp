#pragma once

#include "squall/io/netcdf.hpp"

namespace squall::io {

/// Reads a variable's values as the CF conventions define them, and takes the attributes that it used from
/// `attributes`.
Array read_values(int group, int variable, const std::vector<Range>& ranges,
                  std::map<std::string, Attribute>& attributes);

}  // namespace squall::io
