#include "runtime/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "runtime/environment.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (number_ >= 0 && !bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return number_ >= 0;
}

std::vector<std::filesystem::path> temporary_places() {
  std::vector<std::filesystem::path> places;
  if (const auto chosen = environment("TMPDIR")) {
    std::error_code error;
    if (auto path = std::filesystem::absolute(*chosen, error); !error) places.push_back(std::move(path));
  }
  for (const char* usual : {"/tmp", "/var/tmp", "/dev/shm"}) {
    if (std::ranges::find(places, usual) == places.end()) places.emplace_back(usual);
  }
  return places;
}

TemporaryFolder::TemporaryFolder(const std::vector<std::filesystem::path>& places) {
  std::vector<std::string> problems;
  for (const std::filesystem::path& place : places) {
    std::string name = place / "squall-XXXXXX";
    if (mkdtemp(name.data()) != nullptr) {
      path_ = name;
      return;
    }
    problems.push_back(fmt::format("{}: {}", place.string(), std::strerror(errno)));
  }
  throw FileError(fmt::format("cannot make a temporary folder in {}", fmt::join(problems, ", or ")));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

bool write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  std::string partial = path.string() + ".XXXXXX";
  const Descriptor file(mkostemp(partial.data(), O_CLOEXEC));
  if (file.write_all(bytes) && rename(partial.c_str(), path.c_str()) == 0) return true;
  const int cause = errno;
  if (file.number() >= 0) unlink(partial.c_str());
  errno = cause;
  return false;
}

void check_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw ArgumentError("a path cannot contain a null character");
}

}  // namespace squall::runtime
