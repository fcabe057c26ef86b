// What the library needs from a GPU. The folder cuda/ implements it, and no_cuda/ stands in for builds without CUDA.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/memory.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {

struct Properties {
  std::string name;
  int architecture = 0;  // 90 for sm_90
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t shared_bytes_per_multiprocessor = 0;
  std::int64_t shared_bytes_per_block = 0;
};

/// 0 in a child that was forked after CUDA had started, where every use of a GPU throws DeviceError.
int count();
/// Why `count()` is 0.
std::string why_unavailable();
/// Throws DeviceError, with the reason, if there is no such GPU.
const Properties& properties(Device device);

/// A CUDA stream.
class Queue {
 public:
  /// Creates a stream, and destroys it in the end.
  explicit Queue(Device device);
  Queue(Device device, void* borrowed_handle, std::shared_ptr<const void> owner = {});
  ~Queue();  // NOLINT(performance-trivially-destructible,bugprone-exception-escape): see its two definitions
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  Device device() const { return device_; }
  void* handle() const { return handle_; }
  bool is_owned() const { return owned_; }
  /// Throws DeviceError, and leaves the capture valid, if the stream is capturing.
  void synchronize() const;

  /// Notes that the last `Stream` for it is gone. Arrays may keep it alive, but it will not be current again.
  void abandon() { is_abandoned_ = true; }
  bool is_abandoned() const { return is_abandoned_; }

 private:
  Device device_;
  void* handle_ = nullptr;
  bool owned_ = false;
  std::shared_ptr<const void> owner_;
  std::atomic<bool> is_abandoned_{false};
};

/// The queue that this thread's work on `device` goes to.
const std::shared_ptr<Queue>& current_queue(Device device);

/// Makes work queued on `later` from now on wait for the work on `earlier` so far.
void order(const Queue& earlier, const Queue& later);

/// Whether work on the queue goes into a CUDA graph instead of running.
bool is_capturing(const Queue& queue);

/// Captures what `work` puts on the current queue, which must not be the default stream, in CUDA's global mode.
/// The result launches the graph on the queue that is current then. For tests.
std::function<void()> capture(Device device, const std::function<void()>& work);

/// Runs `work` with `device` current, and with the calls allowed that captures forbid as unsafe, such as cudaMalloc.
void outside_capture(Device device, const std::function<void()>& work);

/// Throws DeviceError, and leaves the capture valid, if the current queue is capturing.
core::Allocation allocate(Device device, std::int64_t bytes);
/// Allocates while the current queue is capturing, and adds nothing to the graph.
core::Allocation allocate_for_graph(Device device, std::int64_t bytes);
/// Throws ArgumentError if `data` is in host memory that the GPU cannot reach.
/// The memory's end waits for its kernels, unless `lingering_bytes` says how much `owner` holds while it is kept for
/// them.
std::shared_ptr<core::Memory> borrow(Device device, const void* data, const std::shared_ptr<const void>& owner,
                                     std::optional<std::int64_t> lingering_bytes = {});

/// The GPU whose own memory holds `data`. It does not start CUDA, so it finds none until a GPU has been asked for.
std::optional<Device> owner_of(const void* data);

/// Copies on the current queue of `device`.
void copy_bytes(Device device, void* destination, const void* source, std::int64_t bytes, bool wait);

/// That of the toolkit that the library was built with, or 0.
int cuda_major_version();
/// NVRTC and cuFFT are looked for there before the loader's path.
void add_library_folder(const std::string& folder);

/// Whether NVRTC can be loaded.
bool has_compiler();
/// "NVRTC 13.0". Throws CompileError, with the reason, if it cannot be loaded.
std::string compiler_version();
/// Machine code for one architecture. Needs no GPU.
std::string compile(const std::string& source, const std::vector<std::string>& options);

/// The most blocks that one launch can have.
inline constexpr std::int64_t max_blocks = (std::int64_t{1} << 31) - 1;

inline void check_blocks(std::int64_t blocks) {
  if (blocks > max_blocks)
    throw RangeError("a kernel would need " + std::to_string(blocks) + " blocks, but CUDA launches at most 2^31 - 1");
}

struct KernelName {
  std::string name;
  /// Lets launches ask for as much dynamic shared memory as the device has.
  bool uses_shared_memory = false;
  int shared_percent = 100;
};

struct Launch {
  std::int64_t blocks = 1;  // from 1 to max_blocks
  int threads = 1;
  std::int64_t shared_bytes = 0;
};

struct Resources {
  int registers = 0;
  int spilled_bytes = 0;
};

/// Machine code loaded on a device. Destroying it neither waits nor disturbs a capture.
class Module {
 public:
  Module(Device device, const std::string& binary, const std::vector<KernelName>& kernels);

  void launch(std::size_t kernel, const Launch& shape, void** parameters, const Queue& queue) const;
  Resources resources(std::size_t kernel) const;

 private:
  Device device_;
  std::shared_ptr<void> library_;
  std::vector<void*> kernels_;
};

}  // namespace squall::runtime::gpu
