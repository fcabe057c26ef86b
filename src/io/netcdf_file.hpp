#pragma once

#include <netcdf.h>

#include <filesystem>
#include <mutex>

#include "squall/core/error.hpp"

#include "core/fork.hpp"

namespace squall::io {

inline void check(int status) {
  if (status != NC_NOERR) throw FileError(nc_strerror(status));
}

/// An open file. It holds a lock, since libnetcdf is not thread-safe.
class NetcdfFile {
 public:
  enum class Mode { read, create };
  NetcdfFile(const std::filesystem::path& path, Mode mode);
  ~NetcdfFile();
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;

  int id() const { return id_; }
  /// Reports the errors that only show when buffers are flushed.
  void close();

  /// Throws if a file in a classic format is shorter than its header says. libnetcdf would read zeros from the rest.
  void require_whole(std::uintmax_t file_bytes) const;

 private:
  std::unique_lock<core::LongMutex> lock_;
  int id_ = -1;
};

}  // namespace squall::io
