#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "io/netcdf_decode.hpp"
#include "io/netcdf_file.hpp"

namespace squall::io {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

std::string read_strings(int group, int variable, const char* name, std::size_t count) {
  std::vector<char*> strings(count);
  check(nc_get_att_string(group, variable, name, strings.data()));
  std::string joined;
  for (const char* string : strings) joined.append(joined.empty() ? "" : "\n").append(string != nullptr ? string : "");
  nc_free_string(count, strings.data());
  return joined;
}

/// Attributes of user-defined types are passed over.
std::map<std::string, Attribute> read_attributes(int group, int variable) {
  std::map<std::string, Attribute> attributes;
  int count = 0;
  check(nc_inq_varnatts(group, variable, &count));
  for (int number = 0; number < count; ++number) {
    Name name{};
    nc_type type = NC_NAT;
    std::size_t length = 0;
    check(nc_inq_attname(group, variable, number, name.data()));
    check(nc_inq_att(group, variable, name.data(), &type, &length));
    if (type == NC_CHAR) {
      std::string text(length, '\0');
      check(nc_get_att_text(group, variable, name.data(), text.data()));
      attributes[name.data()] = text.substr(0, text.find('\0'));
    } else if (type == NC_STRING) {
      attributes[name.data()] = read_strings(group, variable, name.data(), length);
    } else if (type == NC_FLOAT || type == NC_DOUBLE || type == NC_UINT64) {
      std::vector<double> reals(length);
      check(nc_get_att_double(group, variable, name.data(), reals.data()));
      attributes[name.data()] = reals;
    } else if (type < NC_STRING) {
      std::vector<long long> integers(length);
      check(nc_get_att_longlong(group, variable, name.data(), integers.data()));
      attributes[name.data()] = std::vector<std::int64_t>(integers.begin(), integers.end());
    }
  }
  return attributes;
}

std::vector<Range> read_ranges(int group, int variable) {
  int rank = 0;
  check(nc_inq_varndims(group, variable, &rank));
  std::vector<int> dims(rank);
  check(nc_inq_vardimid(group, variable, dims.data()));
  std::vector<Range> ranges;
  for (const int dim : dims) {
    Name name{};
    std::size_t length = 0;
    check(nc_inq_dim(group, dim, name.data(), &length));
    ranges.push_back(Dim(name.data()).range(0, static_cast<std::int64_t>(length)));
  }
  return ranges;
}

bool holds_numbers(int group, int variable) {
  nc_type type = NC_NAT;
  check(nc_inq_vartype(group, variable, &type));
  return type != NC_CHAR && type < NC_STRING;
}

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
