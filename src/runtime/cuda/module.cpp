// Unloading code is safe only when its launches have finished, and waiting for the whole device would invalidate every
// capture on it. So a Module's end unloads nothing: its code stays for reuse until many others have been given up.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/fork.hpp"
#include "core/shape.hpp"
#include "runtime/cuda/calls.hpp"
#include "runtime/profiling.hpp"

namespace squall::runtime::gpu {
namespace {

constexpr std::size_t max_idle_libraries = 1024;

struct Library {
  Device device;
  cudaLibrary_t handle = nullptr;
  std::vector<void*> kernels{};
  std::vector<std::string> names{};
  /// The value of `modules_ended` when its last Module ended.
  std::atomic<std::uint64_t> idle_since{0};
};

using Libraries = std::map<std::string, std::shared_ptr<Library>>;

constinit std::atomic<std::uint64_t> modules_ended{0};

cudaKernel_t prepare_kernel(const Library& library, const KernelName& wanted) {
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library.handle, wanted.name.c_str()), "finding a kernel");
  // This also makes CUDA load the kernel now, and not in its first launch, which a capture may restrict.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "inspecting a kernel");
  if (!wanted.uses_shared_memory) return kernel;
  const auto set = [&](cudaFuncAttribute attribute, int value) {
    check(cudaKernelSetAttributeForDevice(kernel, attribute, value, library.device.index()), "reserving shared memory");
  };
  set(cudaFuncAttributeMaxDynamicSharedMemorySize,
      static_cast<int>(properties(library.device).shared_bytes_per_block - attributes.sharedSizeBytes));
  set(cudaFuncAttributePreferredSharedMemoryCarveout, wanted.shared_percent);
  return kernel;
}

std::shared_ptr<Library> load(Device device, const std::string& binary, const std::vector<KernelName>& kernels) {
  auto library = std::make_shared<Library>();
  library->device = device;
  check(cudaLibraryLoadData(&library->handle, binary.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading kernels");
  try {
    for (const KernelName& kernel : kernels) {
      library->kernels.push_back(prepare_kernel(*library, kernel));
      library->names.push_back(kernel.name);
    }
  } catch (...) {
    ignore(cudaLibraryUnload(library->handle));
    throw;
  }
  return library;
}

void unload_longest_idle(Libraries& libraries) {
  std::vector<std::pair<std::uint64_t, Libraries::iterator>> idle;
  for (auto entry = libraries.begin(); entry != libraries.end(); ++entry) {
    if (entry->second.use_count() == 1) idle.emplace_back(entry->second->idle_since, entry);
  }
  if (idle.size() <= max_idle_libraries) return;
  std::ranges::sort(idle, {}, [](const auto& pair) { return pair.first; });
  idle.resize(idle.size() - max_idle_libraries);
  for (const auto& [since, entry] : idle) {
    ignore(cudaLibraryUnload(entry->second->handle));
    libraries.erase(entry);
  }
}

std::shared_ptr<Library> find_or_load(Device device, const std::string& binary,
                                      const std::vector<KernelName>& kernels) {
  std::string key = device.name();
  for (const auto& [name, uses_shared_memory, shared_percent] : kernels) {
    key += fmt::format(" {} {} {}", name, uses_shared_memory, shared_percent);
  }
  key.append("\n").append(binary);

  const Queue& queue = *current_queue(device);
  const RelaxedScope scope(device);
  static constinit core::LongMutex mutex;
  Libraries& libraries = core::made_once([] { return Libraries(); });
  const std::lock_guard lock(mutex);
  if (const auto known = libraries.find(key); known != libraries.end()) return known->second;
  if (!is_held_by_capture(queue)) unload_longest_idle(libraries);
  return libraries.emplace(std::move(key), load(device, binary, kernels)).first->second;
}

/// While it lives, launches are noted in its list.
struct Watcher {
  static inline constinit std::atomic<int> count{0};
  static inline constinit std::mutex mutex;
  static std::vector<Watcher*>& all() {
    return core::made_once([] { return std::vector<Watcher*>(); });
  }

  Watcher() {
    const std::lock_guard lock(mutex);
    all().push_back(this);
    ++count;
  }
  ~Watcher() {
    const std::lock_guard lock(mutex);
    std::erase(all(), this);
    --count;
  }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  std::vector<Launched> launches;
};

double occupancy_of(Device device, void* kernel, const Launch& shape) {
  const RelaxedScope scope(device);
  int blocks = 0, most_threads = 1;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, shape.threads, shape.shared_bytes),
        "inspecting a kernel");
  check(cudaDeviceGetAttribute(&most_threads, cudaDevAttrMaxThreadsPerMultiProcessor, device.index()),
        "reading a GPU's properties");
  return static_cast<double>(blocks * core::round_up(shape.threads, 32)) / most_threads;
}

}  // namespace

std::vector<Launched> watch_launches(const std::function<void()>& work) {
  Watcher watcher;
  work();
  const std::lock_guard lock(Watcher::mutex);
  return watcher.launches;
}

Module::Module(Device device, const std::string& binary, const std::vector<KernelName>& kernels) : device_(device) {
  const std::shared_ptr<Library> library = find_or_load(device, binary, kernels);
  library_ = {library.get(), [library](Library*) { library->idle_since = ++modules_ended; }};
  kernels_ = library->kernels;
}

void Module::launch(std::size_t kernel, const Launch& shape, void** parameters, const Queue& queue) const {
  const DeviceScope scope(device_);
  check(cudaLaunchKernel(kernels_[kernel], dim3(static_cast<unsigned>(shape.blocks)), dim3(shape.threads), parameters,
                         shape.shared_bytes, stream_of(queue)),
        "launching a kernel");
  if (Watcher::count.load(std::memory_order_relaxed) == 0) return;
  const auto [registers, spilled_bytes] = resources(kernel);
  const Launched launched{static_cast<const Library*>(library_.get())->names[kernel], registers, spilled_bytes,
                          occupancy_of(device_, kernels_[kernel], shape)};
  const std::lock_guard lock(Watcher::mutex);
  for (Watcher* watcher : Watcher::all()) watcher->launches.push_back(launched);
}

Resources Module::resources(std::size_t kernel) const {
  const RelaxedScope scope(device_);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernels_[kernel]), "inspecting a kernel");
  return {attributes.numRegs, static_cast<int>(attributes.localSizeBytes)};
}

}  // namespace squall::runtime::gpu
