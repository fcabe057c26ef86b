#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "squall/core/array.hpp"

namespace squall::io {

using Attribute = std::variant<std::string, std::vector<double>, std::vector<std::int64_t>>;

struct Variable {
  std::string name;
  /// Its dimensions have the names of the file's. NaN stands for a missing value.
  Array values;
  std::map<std::string, Attribute> attributes{};
  /// The one-dimensional variables that are named after its dimensions.
  std::vector<Variable> coordinates{};

  /// Empty if there is no such attribute, or it holds numbers.
  std::string text(const std::string& attribute) const;
  /// Null if the dimension has none.
  const Variable* coordinate(Dim dim) const;
};

struct Listing {
  std::string name;
  std::vector<Range> ranges;
};

/// The numeric variables of a file, in its order, without reading their values.
std::vector<Listing> list_netcdf(const std::filesystem::path& path);

/// Reads a variable, or "group/variable", to the CPU. Packed values are unpacked, missing ones become NaN, and the
/// attributes that described either are left out.
Variable read_netcdf(const std::filesystem::path& path, const std::string& name);

/// Writes variables on any device, with their coordinates, as NetCDF-4. If it fails, an older file is left as it was.
void write_netcdf(const std::filesystem::path& path, const std::vector<Variable>& variables);

}  // namespace squall::io
