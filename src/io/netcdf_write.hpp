#pragma once

#include "squall/io/netcdf.hpp"

namespace squall::io {

/// `write_netcdf`, with global attributes.
void write_file(const std::filesystem::path& path, const std::vector<Variable>& variables,
                const std::map<std::string, Attribute>& attributes);

}  // namespace squall::io
