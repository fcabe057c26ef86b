#include "runtime/host_compiler.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <sstream>

#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"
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

}  // namespace

std::optional<fs::path> find_compiler() {
  if (const auto chosen = environment("SQUALL_CXX")) return find_program(*chosen);
  for (const char* name : {"g++", "clang++", "c++"}) {
    if (auto found = find_program(name)) return found;
  }
  return std::nullopt;
}

std::string compile(const fs::path& compiler, const std::string& source, const std::vector<std::string>& options) {
  const TemporaryFolder folder;
  const fs::path input = folder.path() / "kernel.cpp";
  const fs::path output = folder.path() / "kernel.so";
  const fs::path log = folder.path() / "log";
  if (!write_atomically(input, source)) {
    throw CompileError(fmt::format("cannot write {}: {}", input.string(), std::strerror(errno)));
  }
  std::vector<std::string> words{compiler};
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {"-o", output, input, "-lm"});
  std::optional<std::string> binary = run_process(words, log) ? read_file(output) : std::nullopt;
  if (!binary) {
    throw CompileError(
        fmt::format("{} could not compile a kernel:\n{:.4000}", compiler.string(), read_file(log).value_or("")));
  }
  return std::move(*binary);
}

Module::Module(const std::string& binary) {
  // An anonymous file works where the cache and the temporary folder are mounted noexec.
  const Descriptor file(memfd_create("squall-kernel", MFD_CLOEXEC));
  if (!file.write_all(binary)) throw CompileError(fmt::format("cannot load a kernel: {}", std::strerror(errno)));
  void* library = dlopen(fresh_path(file.number()).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw CompileError(fmt::format("cannot load a kernel: {}", dlerror()));
  library_ = {library, dlclose};
}

Kernel Module::kernel(const std::string& name) const {
  void* symbol = dlsym(library_.get(), name.c_str());
  if (symbol == nullptr) throw CompileError(fmt::format("the compiled library lacks the kernel {}", name));
  return reinterpret_cast<Kernel>(symbol);
}

}  // namespace squall::runtime::cpu
