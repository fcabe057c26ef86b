#include "runtime/cuda/library.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "core/fork.hpp"
#include "runtime/environment.hpp"
#include "runtime/gpu.hpp"
#include "runtime/library.hpp"

namespace squall::runtime::gpu {
namespace {

constinit core::Mutex folders_mutex;

std::vector<std::string>& added_folders() {
  return core::made_once([] { return std::vector<std::string>(); });
}

std::vector<std::string> preferred_folders() {
  std::vector<std::string> folders;
  std::istringstream listed(environment("SQUALL_CUDA_LIBRARY_PATH").value_or(""));
  for (std::string folder; std::getline(listed, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder);
  }
  const std::vector<std::string>& added = added_folders();
  const std::lock_guard lock(folders_mutex);
  folders.insert(folders.end(), added.begin(), added.end());
  return folders;
}

std::vector<std::string> candidates_for(const std::string& file_name) {
  std::vector<std::string> candidates;
  for (const std::string& folder : preferred_folders()) candidates.push_back(fmt::format("{}/{}", folder, file_name));
  candidates.push_back(file_name);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment(variable)) candidates.push_back(fmt::format("{}/lib64/{}", *root, file_name));
  }
  for (const char* folder : {SQUALL_CUDA_LIBRARY_DIR, "/usr/local/cuda/lib64"}) {
    const std::string path = fmt::format("{}/{}", folder, file_name);
    if (std::ranges::count(candidates, path) == 0) candidates.push_back(path);
  }
  return candidates;
}

std::filesystem::path path_of(void* library) {
  link_map* loaded = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0 ? loaded->l_name : "";
}

}  // namespace

int cuda_major_version() { return CUDART_VERSION / 1000; }

void add_library_folder(const std::string& folder) {
  std::vector<std::string>& added = added_folders();
  const std::lock_guard lock(folders_mutex);
  added.push_back(folder);
}

SharedLibrary::SharedLibrary(std::string_view title, const std::string& file_name)
    : handle_(open_if_loaded(file_name.c_str())) {
  if (handle_ != nullptr) return;
  const std::vector<std::string> candidates = candidates_for(file_name);
  for (const std::string& candidate : candidates) {
    handle_ = open_library(candidate.c_str());
    if (handle_ != nullptr) return;
  }
  problem_ = fmt::format(
      "{0} was not found as {1}. Install the CUDA {2} toolkit, or set CUDA_HOME to it; in Python, install "
      "squall[cuda{2}].",
      title, fmt::join(candidates, " or "), cuda_major_version());
}

void* SharedLibrary::symbol(const char* name) const { return find_symbol(handle_, name); }

bool SharedLibrary::holds(const void* address) const {
  Dl_info found{};
  return dladdr(address, &found) != 0 && found.dli_fname == path_of(handle_);
}

void SharedLibrary::load_neighbour(const std::string& file_name) const {
  (void)open_library(path_of(handle_).replace_filename(file_name).c_str());
}

}  // namespace squall::runtime::gpu
