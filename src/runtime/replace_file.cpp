#include "runtime/replace_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <random>

#include "runtime/files.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime {

namespace fs = std::filesystem;

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  check_path(path.native());
  // Processes on other machines, or in other containers, may have this one's number.
  std::random_device random;
  std::error_code error;
  // Through a link, the file that it points to is replaced.
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  const fs::path partial = target.parent_path() / fmt::format(".squall-{:08x}{:08x}.partial", random(), random());
  try {
    if (error) throw FileError(error.message());
    if (!fs::is_directory(target.parent_path(), error)) throw FileError("its folder does not exist");
    if (fs::exists(target, error) && !fs::is_regular_file(target, error)) throw FileError("it is not a regular file");
    // A private file stays private, even while it is written.
    const int mode = fs::exists(target, error) ? 0600 : 0666;
    if (Descriptor(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)).number() < 0)
      throw FileError(std::strerror(errno));
    write(partial);
    if (const fs::file_status old = fs::status(target, error); !error)
      fs::permissions(partial, old.permissions(), error);
    fs::rename(partial, target, error);
    if (error) throw FileError(error.message());
  } catch (Error& failure) {
    fs::remove(partial, error);
    failure.add_context("cannot write " + path.string());
    throw;
  } catch (...) {
    fs::remove(partial, error);
    throw;
  }
}

}  // namespace squall::runtime
