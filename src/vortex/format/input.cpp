#include "vortex/format/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/allocate.hpp"
#include "runtime/files.hpp"

namespace squall::vortex {

Input Input::of_path(const std::string& path) {
  runtime::check_path(path);
  // Opening a pipe would wait for its writer.
  const auto file = std::make_shared<runtime::Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (file->number() < 0 || fstat(file->number(), &status) != 0)
    throw FileError(fmt::format("cannot open {}: {}", path, std::strerror(errno)));
  expect(S_ISREG(status.st_mode), "cannot open {}: it is {}", path,
         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
  const auto read = [file](std::int64_t offset, std::span<std::byte> into) {
    while (!into.empty()) {
      const ssize_t count = pread(file->number(), into.data(), into.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw FileError(fmt::format("cannot read at byte {}: {}", offset, std::strerror(errno)));
      expect(count > 0, "the file has become shorter since it was opened, and ends before byte {}", offset);
      into = into.subspan(count);
      offset += count;
    }
  };
  return {{status.st_size, read, path}};
}

Input Input::of_memory(HeldBytes whole) {
  const auto read = [bytes = whole.bytes](std::int64_t offset, std::span<std::byte> into) {
    if (!into.empty()) std::memcpy(into.data(), bytes.data() + offset, into.size());
  };
  return {{std::ssize(whole.bytes), read, "the bytes"}, std::move(whole)};
}

HeldBytes Input::fetch(const Segment& segment) const {
  if (!whole.bytes.empty()) return {whole.bytes.subspan(segment.offset, segment.length), whole.owner};
  const core::Allocation room = runtime::allocate({}, segment.length);
  const std::span into(room.data, segment.length);
  if (!into.empty()) source.read(segment.offset, into);
  return {into, room.memory};
}

}  // namespace squall::vortex
