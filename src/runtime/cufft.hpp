// cuFFT, which is loaded on use. As for gpu.hpp, no_cuda/ has stand-ins.
#pragma once

#include "runtime/gpu.hpp"

namespace squall::runtime::gpu {

/// "cuFFT 12.0". Throws DeviceError, with the reason, if it cannot be loaded.
std::string fft_version();

/// cuFFT's transform with a positive exponent, in place, of `batch` complex arrays that follow each other.
/// Threads may share it.
class Fft {
 public:
  /// `sizes` start with the slowest axis. Rows are `pitch` elements apart.
  Fft(Device device, DType dtype, std::vector<std::int64_t> sizes, std::int64_t pitch, std::int64_t batch);

  std::int64_t work_bytes() const { return work_bytes_; }
  void run(void* data, void* work, const Queue& queue) const;

 private:
  struct Handle;
  std::shared_ptr<Handle> handle_;
  std::int64_t work_bytes_ = 0;
};

}  // namespace squall::runtime::gpu
