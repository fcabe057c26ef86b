#include "io/netcdf_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <utility>
#include <vector>

namespace squall::io {
namespace {

constinit core::LongMutex library_mutex;

/// Adds up a classic file by the format's grammar. Writers may leave gaps, so a whole file is at least this long.
class ClassicSize {
 public:
  ClassicSize(int file, int format)
      : file_(file), count_(format == NC_FORMAT_64BIT_DATA ? 8 : 4), offset_(format == NC_FORMAT_CLASSIC ? 4 : 8) {}

  double bytes() {
    int dims = 0, variables = 0, attributes = 0, record_dim = -1;
    check(nc_inq(file_, &dims, &variables, &attributes, &record_dim));
    double total = 4 + count_ + 2 * (4 + count_) + attribute_bytes(NC_GLOBAL, attributes);
    std::vector<std::size_t> lengths(dims);
    for (int dim = 0; dim < dims; ++dim) {
      check(nc_inq_dim(file_, dim, name_.data(), &lengths[dim]));
      total += name_bytes() + count_;
    }
    for (int variable = 0; variable < variables; ++variable) {
      nc_type type = NC_NAT;
      std::vector<int> own_dims(NC_MAX_VAR_DIMS);
      check(nc_inq_var(file_, variable, name_.data(), &type, &dims, own_dims.data(), &attributes));
      total += name_bytes() + count_ * (dims + 2) + 4 + offset_;
      total += attribute_bytes(variable, attributes);
      double data = size_of(type);
      for (int dim = 0; dim < dims; ++dim) data *= static_cast<double>(lengths[own_dims[dim]]);
      total += data;
    }
    return total;
  }

 private:
  static double padded(std::size_t bytes) { return static_cast<double>(bytes + (4 - bytes % 4) % 4); }
  double name_bytes() const { return count_ + padded(std::strlen(name_.data())); }

  int size_of(nc_type type) const {
    std::size_t size = 0;
    check(nc_inq_type(file_, type, nullptr, &size));
    return static_cast<int>(size);
  }

  double attribute_bytes(int variable, int attributes) {
    double total = 4 + count_;
    for (int attribute = 0; attribute < attributes; ++attribute) {
      nc_type type = NC_NAT;
      std::size_t length = 0;
      check(nc_inq_attname(file_, variable, attribute, name_.data()));
      check(nc_inq_att(file_, variable, name_.data(), &type, &length));
      total += name_bytes() + 4 + count_ + padded(length * size_of(type));
    }
    return total;
  }

  int file_;
  int count_, offset_;  // the bytes of a count and of an offset
  std::array<char, NC_MAX_NAME + 1> name_{};
};

}  // namespace

NetcdfFile::NetcdfFile(const std::filesystem::path& path, Mode mode) : lock_(library_mutex) {
  check(mode == Mode::read ? nc_open(path.c_str(), NC_NOWRITE, &id_)
                           : nc_create(path.c_str(), NC_NETCDF4 | NC_CLOBBER, &id_));
}

NetcdfFile::~NetcdfFile() {
  if (id_ >= 0) (void)nc_close(id_);
}

void NetcdfFile::close() { check(nc_close(std::exchange(id_, -1))); }

void NetcdfFile::require_whole(std::uintmax_t file_bytes) const {
  int format = 0;
  check(nc_inq_format(id_, &format));
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return;  // HDF5 checks this itself
  const double needed = ClassicSize(id_, format).bytes();
  if (static_cast<double>(file_bytes) < needed) {
    throw FileError(
        fmt::format("the file is cut short: it has {} bytes, but its header describes {:.0f}", file_bytes, needed));
  }
}

}  // namespace squall::io
