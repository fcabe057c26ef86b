#include "runtime/host_compiler.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <sstream>

#include "core/fork.hpp"
#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/library.hpp"
#include "runtime/process.hpp"
#include "runtime/warn.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::cpu {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_program(const std::string& name) {
  const auto runs = [](const fs::path& path) {
    std::error_code error;
    return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, error);
  };
  if (name.find('/') != std::string::npos) return runs(name) ? std::optional<fs::path>(name) : std::nullopt;
  std::istringstream folders(environment("PATH").value_or("/usr/bin:/bin"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty() && runs(fs::path(folder) / name)) return fs::path(folder) / name;
  }
  return std::nullopt;
}

/// A spelling of the descriptor's path that was never used before. The loader knows libraries by path, and would
/// answer with an older one once the descriptor's number is reused.
std::string fresh_path(int descriptor) {
  static std::atomic<std::uint64_t> loads{0};
  std::string path = "/proc/self/fd/";
  for (std::uint64_t bits = ++loads; bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
  return path + std::to_string(descriptor);
}

/// How the names of libmvec's functions begin.
constexpr std::string_view vector_prefix = "_ZGV";

/// Null where there is none.
void* vector_library() {
  return core::made_once([] { return open_library("libmvec.so.1"); });
}

/// Gives the very file that `has_vector_function` looked in, since a compiler may come with an older glibc of its own.
std::optional<std::string> vector_library_for(const std::string& source) {
  link_map* loaded = nullptr;
  if (source.find(vector_prefix) == std::string::npos || vector_library() == nullptr ||
      dlinfo(vector_library(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
    return std::nullopt;
  }
  return loaded->l_name;
}

/// Throws FileError if `place` is at fault, and CompileError otherwise.
std::string compile_in(const fs::path& place, std::vector<std::string> words, const std::string& source) {
  const TemporaryFolder folder({place});
  const auto unwritable = [&](const char* cause) {
    return FileError(fmt::format("cannot write in {}: {}", place.string(), cause));
  };
  const fs::path input = folder.path() / "kernel.cpp";
  const fs::path output = folder.path() / "kernel.so";
  if (!write_atomically(input, source)) throw unwritable(std::strerror(errno));
  words.insert(words.end(), {"-o", output, input});
  if (const auto library = vector_library_for(source)) words.push_back(*library);
  words.emplace_back("-lm");

  // The log is in memory and in English, so that it can tell of a full disk.
  const Descriptor log_file(memfd_create("squall-log", MFD_CLOEXEC));
  const fs::path log_path = fmt::format("/proc/self/fd/{}", log_file.number());
  try {
    if (run_process(words, log_path, {"TMPDIR=" + folder.path().string(), "LC_ALL=C"})) {
      if (std::optional<std::string> binary = read_file(output)) return std::move(*binary);
    }
  } catch (const FileError& error) {
    throw CompileError(error.what());
  }
  const std::string log = read_file(log_path).value_or("");
  for (const char* cause : {"No space left on device", "Disk quota exceeded"}) {
    if (log.find(cause) != std::string::npos) throw unwritable(cause);
  }
  throw CompileError(fmt::format("{} could not compile a kernel:\n{:.4000}", words[0], log));
}

}  // namespace

bool has_vector_function(std::string_view symbol) {
  // dlsym would also find the functions of the libraries that libmvec needs.
  return symbol.starts_with(vector_prefix) && vector_library() != nullptr &&
         dlsym(vector_library(), std::string(symbol).c_str()) != nullptr;
}

std::optional<fs::path> find_compiler() {
  if (const auto chosen = environment("SQUALL_CXX")) return find_program(*chosen);
  for (const char* name : {"g++", "clang++", "c++"}) {
    if (auto found = find_program(name)) return found;
  }
  return std::nullopt;
}

std::string compile(const fs::path& compiler, const std::string& source, const std::vector<std::string>& options) {
  std::vector<std::string> words{compiler};
  words.insert(words.end(), options.begin(), options.end());
  std::vector<std::string> problems;
  for (const fs::path& place : temporary_places()) {
    try {
      std::string binary = compile_in(place, words, source);
      if (!problems.empty())
        warn_once(fmt::format("{}. Kernels are compiled in {} instead.", problems[0], place.string()));
      return binary;
    } catch (const FileError& error) {
      problems.emplace_back(error.what());
    }
  }
  throw CompileError(fmt::format("there is no room to compile a kernel: {}. Set TMPDIR to a writable folder.",
                                 fmt::join(problems, "; ")));
}

Module::Module(const std::string& binary) {
  // An anonymous file works where the cache and the temporary folder are mounted noexec.
  const Descriptor file(memfd_create("squall-kernel", MFD_CLOEXEC));
  if (!file.write_all(binary)) throw CompileError(fmt::format("cannot load a kernel: {}", std::strerror(errno)));
  void* library = open_library(fresh_path(file.number()).c_str());
  if (library == nullptr) throw CompileError(fmt::format("cannot load a kernel: {}", dlerror()));
  library_ = {library, close_library};
}

Kernel Module::kernel(const std::string& name) const {
  void* symbol = dlsym(library_.get(), name.c_str());
  if (symbol == nullptr) throw CompileError(fmt::format("the compiled library lacks the kernel {}", name));
  return reinterpret_cast<Kernel>(symbol);
}

}  // namespace squall::runtime::cpu
