#include "io/netcdf_header.hpp"

namespace squall::io {
namespace {

std::string read_strings(int group, int variable, const char* name, std::size_t count) {
  std::vector<char*> strings(count);
  check(nc_get_att_string(group, variable, name, strings.data()));
  std::string joined;
  for (const char* string : strings) joined.append(joined.empty() ? "" : "\n").append(string != nullptr ? string : "");
  nc_free_string(count, strings.data());
  return joined;
}

}  // namespace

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

}  // namespace squall::io
