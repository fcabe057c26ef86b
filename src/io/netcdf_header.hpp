// Opens a file for reading, and tells about its variables.
#pragma once

#include <array>

#include "io/netcdf_file.hpp"
#include "squall/io/netcdf.hpp"

namespace squall::io {

using Name = std::array<char, NC_MAX_NAME + 1>;

/// Attributes of user-defined types are passed over.
std::map<std::string, Attribute> read_attributes(int group, int variable);
std::vector<Range> read_ranges(int group, int variable);
bool holds_numbers(int group, int variable);

/// Gives `action` the open file. Errors leave with `context` on them.
template <class Action>
auto with_file(const std::filesystem::path& path, std::string_view context, Action action) {
  try {
    // An existing file under its canonical name cannot be taken for a URL.
    std::error_code error;
    const std::filesystem::path found = std::filesystem::canonical(path, error);
    const std::uintmax_t bytes = error ? 0 : std::filesystem::file_size(found, error);
    if (error) throw FileError(error.message());
    const NetcdfFile file(found, NetcdfFile::Mode::read);
    file.require_whole(bytes);
    return action(file);
  } catch (Error& error) {
    error.add_context(context);
    throw;
  }
}

}  // namespace squall::io
