// An entry is the file HASH-OF-KEY.kernel: a line "squall-kernel VERSION HASH-OF-KEY HASH-OF-BINARY", then the binary.
#include "runtime/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstring>
#include <vector>

#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/warn.hpp"

namespace squall::runtime {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
constexpr std::int64_t default_megabytes = 1024;
constexpr std::string_view suffix = ".kernel";
constexpr std::size_t hash_digits = 32;
/// A write takes milliseconds. The rest allows for stopped processes, and for the clocks of a shared file system.
constexpr std::chrono::minutes longest_write{10};

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string file_name(std::string_view key) { return hash_of(key).append(suffix); }

std::string header(std::string_view key, std::string_view binary) {
  return fmt::format("squall-kernel {} {} {}\n", format_version, hash_of(key), hash_of(binary));
}

/// Entries are code that this process will run, so only the user and root may be able to change them.
bool is_trusted(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

struct Entry {
  fs::file_time_type used;
  std::int64_t bytes;
  fs::path path;
};

/// Includes the partial files that a killed writer leaves.
std::vector<Entry> list_entries(const fs::path& folder) {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder, error); !error && file != fs::directory_iterator(); file.increment(error)) {
    const std::string name = file->path().filename();
    if (name.find_first_not_of("0123456789abcdef") != hash_digits || name.find(suffix) != hash_digits) continue;
    std::error_code gone;
    const auto bytes = static_cast<std::int64_t>(file->file_size(gone));
    if (!gone) entries.push_back({file->last_write_time(gone), bytes, file->path()});
  }
  return entries;
}

void remove_stale_partial_files(const fs::path& folder) {
  const fs::file_time_type stale = fs::file_time_type::clock::now() - longest_write;
  for (const Entry& entry : list_entries(folder)) {
    std::error_code ignored;
    if (entry.path.extension() != suffix && entry.used < stale) fs::remove(entry.path, ignored);
  }
}

/// The folder is private from its first moment, or another process could find it untrusted. On failure, errno says why.
bool make_private_folder(const fs::path& folder) {
  const auto make = [&] { return mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST; };
  return make() ||
         (errno == ENOENT && folder.has_relative_path() && make_private_folder(folder.parent_path()) && make());
}

fs::path configured_folder() {
  if (const auto chosen = environment("SQUALL_CACHE_DIR")) return *chosen;
  if (const auto caches = environment("XDG_CACHE_HOME")) return fs::path(*caches) / "squall";
  if (const auto home = environment("HOME")) return fs::path(*home) / ".cache" / "squall";
  return {};
}

std::int64_t configured_megabytes() {
  const auto text = environment("SQUALL_CACHE_MB");
  if (!text) return default_megabytes;
  std::uint32_t megabytes = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), megabytes);
  if (error == std::errc() && *end == '\0') return megabytes;
  warn_once(fmt::format("SQUALL_CACHE_MB is '{}', not a whole number; using {}", *text, default_megabytes));
  return default_megabytes;
}

}  // namespace

DiskCache::DiskCache(fs::path folder, std::int64_t max_bytes) : folder_(std::move(folder)), max_bytes_(max_bytes) {}

DiskCache DiskCache::from_environment() { return {configured_folder(), configured_megabytes() << 20}; }

std::optional<std::string> DiskCache::load(std::string_view key) const {
  const fs::path path = folder_ / file_name(key);
  if (!is_trusted(folder_) || !is_trusted(path)) return std::nullopt;
  const std::optional<std::string> entry = read_file(path);
  if (!entry) return std::nullopt;
  std::string binary = entry->substr(entry->find('\n') + 1);
  if (!entry->starts_with(header(key, binary))) return std::nullopt;
  (void)utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // marks it as used; fails in a read-only cache
  return binary;
}

void DiskCache::save(std::string_view key, std::string_view binary) const {
  if (folder_.empty() || max_bytes_ == 0) return;
  std::string problem;
  if (!make_private_folder(folder_)) {
    problem = std::strerror(errno);
  } else if (!is_trusted(folder_)) {
    problem = "other users can write there";
  } else {
    remove_stale_partial_files(folder_);  // first, since this writer may be killed too, or need the room
    if (!write_atomically(folder_ / file_name(key), header(key, binary).append(binary))) problem = std::strerror(errno);
  }
  if (problem.empty()) {
    trim(max_bytes_);
  } else {
    warn_once(
        fmt::format("compiled kernels are not kept in {}: {}. Set SQUALL_CACHE_DIR to a private, writable folder.",
                    folder_.string(), problem));
  }
}

DiskCache::Usage DiskCache::usage() const {
  Usage total;
  for (const Entry& entry : list_entries(folder_)) total = {total.entries + 1, total.bytes + entry.bytes};
  return total;
}

void DiskCache::trim(std::int64_t max_bytes) const {
  std::vector<Entry> entries = list_entries(folder_);
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used > b.used; });
  std::int64_t bytes = 0;
  for (const Entry& entry : entries) {
    bytes += entry.bytes;
    std::error_code ignored;
    if (bytes > max_bytes || max_bytes == 0) fs::remove(entry.path, ignored);
  }
}

}  // namespace squall::runtime
