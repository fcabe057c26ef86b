// What the library needs from a GPU. The folder cuda/ implements it, and no_cuda/ stands in for builds without CUDA.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/memory.hpp"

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
  Queue(Device device, void* borrowed_handle);
  ~Queue();  // NOLINT(performance-trivially-destructible): trivial only without CUDA
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  Device device() const { return device_; }
  void* handle() const { return handle_; }
  void synchronize() const;

 private:
  Device device_;
  void* handle_ = nullptr;
  bool owned_ = false;
};

/// The queue that this thread's work on `device` goes to.
const std::shared_ptr<Queue>& current_queue(Device device);

core::Allocation allocate(Device device, std::int64_t bytes);
/// Throws ArgumentError if `data` is in host memory that the GPU cannot reach.
std::shared_ptr<core::Memory> borrow(Device device, const void* data, const std::shared_ptr<const void>& owner);

/// The GPU whose own memory holds `data`. It does not start CUDA, so it finds none until a GPU has been asked for.
std::optional<Device> owner_of(const void* data);

/// Copies on the current queue of `device`.
void copy_bytes(Device device, void* destination, const void* source, std::int64_t bytes, bool wait);

/// The milliseconds that the work queued by each of `samples` calls of `work` takes on the device.
/// `prepare` is queued before each, untimed.
std::vector<double> time_on_device(Device device, int samples, const std::function<void()>& prepare,
                                   const std::function<void()>& work);

/// "NVRTC 13.0". Throws CompileError, with the reason, if it cannot be loaded.
std::string compiler_version();
/// Machine code for one architecture. Needs no GPU.
std::string compile(const std::string& source, const std::vector<std::string>& options);

struct Launch {
  std::string name;
  std::int64_t blocks = 1;
  int threads = 1;
  std::int64_t shared_bytes = 0;
  int shared_percent = 100;
};

struct Resources {
  int registers = 0;
  int spilled_bytes = 0;
};

/// Machine code loaded on a device, with the launch shape of each of its kernels.
class Module {
 public:
  Module(Device device, const std::string& binary, const std::vector<Launch>& launches);

  void launch(std::size_t kernel, void** parameters, const Queue& queue) const;
  Resources resources(std::size_t kernel) const;

 private:
  Device device_;
  std::vector<Launch> launches_;
  std::shared_ptr<void> library_;
  std::vector<void*> kernels_;
};

}  // namespace squall::runtime::gpu
