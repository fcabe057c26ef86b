#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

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

/// A private folder that is removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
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

}  // namespace squall::runtime
