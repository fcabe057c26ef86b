#include "io/mesh_read.hpp"

#include <fmt/format.h>

#include "io/netcdf_header.hpp"
#include "mesh/conventions.hpp"
#include "runtime/warn.hpp"

namespace squall {
namespace io {
namespace {

mesh::Attributes attributes_of(int file, int variable) {
  mesh::Attributes attributes;
  for (const auto& [name, value] : read_attributes(file, variable)) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      attributes.texts[name] = *text;
    } else if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&value)) {
      attributes.numbers[name].assign(integers->begin(), integers->end());
    } else {
      attributes.numbers[name] = std::get<std::vector<double>>(value);
    }
  }
  return attributes;
}

/// The root group of an open file.
class NetcdfDataset final : public mesh::Dataset {
 public:
  explicit NetcdfDataset(int file) : file_(file) {
    attributes = attributes_of(file, NC_GLOBAL);
    int count = 0;
    check(nc_inq_nvars(file, &count));
    for (int variable = 0; variable < count; ++variable) {
      Name name{};
      nc_type type = NC_NAT;
      std::size_t bytes = 0;
      check(nc_inq_var(file, variable, name.data(), &type, nullptr, nullptr, nullptr));
      if (holds_numbers(file, variable)) check(nc_inq_type(file, type, nullptr, &bytes));
      variables.push_back(
          {name.data(), read_ranges(file, variable), attributes_of(file, variable), static_cast<int>(bytes)});
    }
  }

  void read(const mesh::Header& variable, std::span<const Range> box, std::span<double> values) const override {
    std::vector<std::size_t> starts, counts;
    for (const Range& range : box) {
      starts.push_back(range.begin);
      counts.push_back(range.size());
    }
    const auto number = static_cast<int>(&variable - variables.data());
    const int status = nc_get_vara_double(file_, number, starts.data(), counts.data(), values.data());
    if (status != NC_NOERR) throw FileError(fmt::format("{}: {}", variable.name, nc_strerror(status)));
  }

 private:
  int file_;
};

}  // namespace

mesh::Mesh read_mesh_quietly(const std::filesystem::path& path) {
  return with_file(path, "cannot read a mesh from " + path.string(),
                   [](const NetcdfFile& file) { return mesh::read_dataset(NetcdfDataset(file.id())); });
}

}  // namespace io

mesh::Zones mesh::read_zones(const std::filesystem::path& path) {
  return io::with_file(path, "cannot read zones from " + path.string(),
                       [](const io::NetcdfFile& file) { return find_zones(io::NetcdfDataset(file.id())); });
}

mesh::Mesh mesh::read(const std::filesystem::path& path) {
  Mesh result = io::read_mesh_quietly(path);
  for (const std::string& warning : result.warnings) runtime::warn_once(path.string() + ": " + warning);
  return result;
}

}  // namespace squall
