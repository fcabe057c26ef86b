#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace squall::runtime {

/// Owns a file descriptor; a negative number stands for a failed open.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }
  bool write_all(std::string_view bytes) const;

 private:
  int number_;
};

/// Where temporary folders may go, best first: TMPDIR, and then the usual places.
std::vector<std::filesystem::path> temporary_places();

/// A private folder that is removed with its contents.
class TemporaryFolder {
 public:
  /// In the first of `places` that allows it. Throws FileError if none does.
  explicit TemporaryFolder(const std::vector<std::filesystem::path>& places = temporary_places());
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::optional<std::string> read_file(const std::filesystem::path& path);

/// Readers see the old file or the whole new one, which only its owner can read. On failure, errno says why.
bool write_atomically(const std::filesystem::path& path, std::string_view bytes);

/// Throws ArgumentError if it has a null character, at which the system would cut it off.
void check_path(const std::string& path);

}  // namespace squall::runtime
