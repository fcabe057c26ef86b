#include "fresh_process.hpp"

#include <cstdlib>

#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"

namespace squall::bench {

std::string run_in_new_process(const std::string& name, Device device, const std::filesystem::path& cache) {
  const runtime::TemporaryFolder folder;
  const std::optional<std::string> configured = runtime::environment("SQUALL_CACHE_DIR");
  setenv("SQUALL_CACHE_DIR", cache.c_str(), 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // NVRTC has a cache of its own, which would hide the compilation
  const bool ran = runtime::run_process(
      {std::filesystem::read_symlink("/proc/self/exe"), "bench", "--in-this-process", name, "--device", device.name()},
      folder.path() / "output");
  setenv("SQUALL_CACHE_DIR", configured.value_or("").c_str(), 1);
  return ran ? runtime::read_file(folder.path() / "output").value_or("") : "";
}

}  // namespace squall::bench
