#include "io/netcdf_write.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/memory.hpp"
#include "core/shape.hpp"
#include "io/netcdf_file.hpp"
#include "runtime/replace_file.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::io {
namespace {

nc_type type_of(DType dtype) {
  switch (dtype) {
    case DType::boolean:
    case DType::i8: return NC_BYTE;
    case DType::i16: return NC_SHORT;
    case DType::i32: return NC_INT;
    case DType::i64: return NC_INT64;
    case DType::u8: return NC_UBYTE;
    case DType::u16: return NC_USHORT;
    case DType::u32: return NC_UINT;
    case DType::u64: return NC_UINT64;
    case DType::f32: return NC_FLOAT;
    case DType::f64: return NC_DOUBLE;
    default:
      throw ArgumentError(fmt::format("NetCDF has no type for {}. Write {}.", name_of(dtype),
                                      dtype == DType::f16 ? "a cast to f32" : "the real and imaginary parts"));
  }
}

class Writer {
 public:
  explicit Writer(int file) : file_(file) {}

  void write(const Variable& variable, const Array& values, bool may_miss_values) {
    try {
      std::vector<int> dims;
      for (const Range& range : values.ranges()) dims.push_back(dimension(range));
      int id = 0;
      const nc_type type = type_of(values.dtype());
      check(nc_def_var(file_, variable.name.c_str(), type, static_cast<int>(dims.size()), dims.data(), &id));
      if (may_miss_values && (type == NC_FLOAT || type == NC_DOUBLE) && !variable.attributes.contains("_FillValue")) {
        write_attribute(id, "_FillValue", std::vector{std::nan("")}, type);
      }
      for (const auto& [name, value] : variable.attributes)
        write_attribute(id, name, value, name == "_FillValue" || name == "start_index" ? type : NC_NAT);
      const Array dense = empty(values.dtype(), {values.ranges().begin(), values.ranges().end()});
      copy(dense, values);
      if (dense.size() > 0) check(nc_put_var(file_, id, core::ArrayAccess::data(dense)));
    } catch (Error& error) {
      error.add_context(fmt::format("variable '{}'", variable.name));
      throw;
    }
  }

  /// Numbers keep their own type if `type` is NC_NAT.
  void write_attribute(int variable, const std::string& name, const Attribute& value, nc_type type) const {
    if (const auto* text = std::get_if<std::string>(&value)) {
      check(nc_put_att_text(file_, variable, name.c_str(), text->size(), text->data()));
    } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
      check(nc_put_att_double(file_, variable, name.c_str(), type == NC_NAT ? NC_DOUBLE : type, reals->size(),
                              reals->data()));
    } else {
      const auto& given = std::get<std::vector<std::int64_t>>(value);
      const std::vector<long long> integers(given.begin(), given.end());
      check(nc_put_att_longlong(file_, variable, name.c_str(), type == NC_NAT ? NC_INT64 : type, integers.size(),
                                integers.data()));
    }
  }

 private:
  int dimension(const Range& range) {
    const auto [entry, is_new] = dimensions_.try_emplace(std::string(range.dim.name()), range, 0);
    auto& [first_range, id] = entry->second;
    if (is_new) check(nc_def_dim(file_, entry->first.c_str(), range.size(), &id));
    if (first_range != range) {
      throw ArgumentError(fmt::format("it covers {} along {}, but an earlier variable covers {}",
                                      core::describe(range.begin, range.end), entry->first,
                                      core::describe(first_range.begin, first_range.end)));
    }
    return id;
  }

  int file_;
  std::map<std::string, std::pair<Range, int>> dimensions_;
};

}  // namespace

void write_netcdf(const std::filesystem::path& path, const std::vector<Variable>& variables) {
  write_file(path, variables, {});
}

void write_file(const std::filesystem::path& path, const std::vector<Variable>& variables,
                const std::map<std::string, Attribute>& attributes) {
  runtime::replace_file(path, [&](const std::filesystem::path& partial) {
    NetcdfFile file(partial, NetcdfFile::Mode::create);
    Writer writer(file.id());
    for (const auto& [name, value] : attributes) writer.write_attribute(NC_GLOBAL, name, value, NC_NAT);
    std::set<std::string> names;
    for (const Variable& variable : variables) names.insert(variable.name);
    for (const Variable& variable : variables) {
      for (const Range& range : variable.values.ranges()) {
        const Variable* coordinate = variable.coordinate(range.dim);
        if (coordinate != nullptr && names.insert(coordinate->name).second)
          writer.write(*coordinate, coordinate->values[range], false);
      }
      writer.write(variable, variable.values, true);
    }
    file.close();
  });
}

}  // namespace squall::io
