#include "fresh_process.hpp"

#include <fmt/format.h>

#include "runtime/files.hpp"
#include "runtime/process.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {

Json run_in_new_process(const std::string& name, Device device, const std::filesystem::path& cache) {
  const runtime::TemporaryFolder folder;
  // NVRTC has a cache of its own, which would hide the compilation.
  const bool ran = runtime::run_process(
      {std::filesystem::read_symlink("/proc/self/exe"), "bench", "--in-this-process", name, "--device", device.name()},
      folder.path() / "output", {"SQUALL_CACHE_DIR=" + cache.string(), "CUDA_CACHE_DISABLE=1"});
  const std::string output = runtime::read_file(folder.path() / "output").value_or("");
  // Warnings may come before it, and after.
  const std::size_t start = output.rfind("\n{");
  if (!ran || start == std::string::npos) throw Error("its process ended without a result\n" + output);
  return parse_json(output.substr(start, output.find('\n', start + 1) - start));
}

void print_answer(const Json& answer) { fmt::print("\n{}\n", text_of(answer)); }

}  // namespace squall::bench
