#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace squall::runtime {

/// Compiled kernels, one file each. It is only ever a shortcut: no failure of the cache is an error.
class DiskCache {
 public:
  /// An empty path gives a cache that holds nothing.
  DiskCache(std::filesystem::path folder, std::int64_t max_bytes);

  /// The cache that SQUALL_CACHE_DIR and SQUALL_CACHE_MB describe.
  static DiskCache from_environment();

  /// Nothing if the entry is missing, damaged, of another format version, or could have been written by someone else.
  std::optional<std::string> load(std::string_view key) const;
  /// Removes the entries used longest ago if the cache has outgrown its bound.
  void save(std::string_view key, std::string_view binary) const;

  struct Usage {
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
  };
  Usage usage() const;
  /// Removes every entry, and nothing else in the folder.
  void clear() const { trim(0); }

  const std::filesystem::path& folder() const { return folder_; }
  std::int64_t max_bytes() const { return max_bytes_; }

 private:
  void trim(std::int64_t max_bytes) const;

  std::filesystem::path folder_;
  std::int64_t max_bytes_;
};

}  // namespace squall::runtime
