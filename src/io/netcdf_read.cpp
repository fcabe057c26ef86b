#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/netcdf_decode.hpp"
#include "io/netcdf_header.hpp"

namespace squall::io {
namespace {

Variable read_variable(int group, int variable, const std::string& name) {
  if (!holds_numbers(group, variable)) throw FileError("it holds text or a user-defined type, not numbers");
  Variable result{name, {}, read_attributes(group, variable)};
  result.values = read_values(group, variable, read_ranges(group, variable), result.attributes);
  return result;
}

/// A coordinate may stand in any group from the variable's up to the root.
void add_coordinate(int group, const Range& range, Variable& to) {
  const std::string name(range.dim.name());
  int variable = 0;
  while (nc_inq_varid(group, name.c_str(), &variable) != NC_NOERR) {
    if (nc_inq_grp_parent(group, &group) != NC_NOERR) return;
  }
  if (holds_numbers(group, variable) && name != to.name && read_ranges(group, variable) == std::vector{range}) {
    to.coordinates.push_back(read_variable(group, variable, name));
  }
}

void list_variables(int group, const std::string& prefix, std::vector<Listing>& listed) {
  int count = 0;
  Name name{};
  check(nc_inq_nvars(group, &count));
  for (int variable = 0; variable < count; ++variable) {
    check(nc_inq_varname(group, variable, name.data()));
    if (holds_numbers(group, variable)) listed.push_back({prefix + name.data(), read_ranges(group, variable)});
  }
  check(nc_inq_grps(group, &count, nullptr));
  std::vector<int> children(count);
  check(nc_inq_grps(group, nullptr, children.data()));
  for (const int child : children) {
    check(nc_inq_grpname(child, name.data()));
    list_variables(child, prefix + name.data() + "/", listed);
  }
}

Variable read(const NetcdfFile& file, const std::string& name) {
  const std::size_t slash = name.rfind('/');
  const std::string own_name = name.substr(slash + 1);
  int group = file.id();
  int variable = 0;
  const bool in_group = slash != std::string::npos && slash > 0;
  if ((in_group && nc_inq_grp_full_ncid(file.id(), name.substr(0, slash).c_str(), &group) != NC_NOERR) ||
      nc_inq_varid(group, own_name.c_str(), &variable) != NC_NOERR) {
    std::vector<Listing> listed;
    list_variables(file.id(), "", listed);
    std::vector<std::string_view> names(listed.size());
    std::ranges::transform(listed, names.begin(), &Listing::name);
    throw FileError(fmt::format("there is no such variable; the file has: {}", fmt::join(names, ", ")));
  }
  Variable result = read_variable(group, variable, own_name);
  for (const Range& range : result.values.ranges()) add_coordinate(group, range, result);
  return result;
}

}  // namespace

std::string Variable::text(const std::string& attribute) const {
  const auto found = attributes.find(attribute);
  return found != attributes.end() && std::holds_alternative<std::string>(found->second)
             ? std::get<std::string>(found->second)
             : "";
}

const Variable* Variable::coordinate(Dim dim) const {
  const auto found = std::ranges::find(coordinates, dim.name(), &Variable::name);
  return found == coordinates.end() ? nullptr : &*found;
}

std::vector<Listing> list_netcdf(const std::filesystem::path& path) {
  std::vector<Listing> listed;
  with_file(path, "cannot read " + path.string(),
            [&](const NetcdfFile& file) { list_variables(file.id(), "", listed); });
  return listed;
}

Variable read_netcdf(const std::filesystem::path& path, const std::string& name) {
  return with_file(path, fmt::format("cannot read '{}' from {}", name, path.string()),
                   [&](const NetcdfFile& file) { return read(file, name); });
}

}  // namespace squall::io
