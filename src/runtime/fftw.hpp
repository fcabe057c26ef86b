#pragma once

#include <cstdint>
#include <memory>

#include "squall/core/dtype.hpp"

namespace squall::runtime::cpu {

/// FFTW's transform with a positive exponent, of `lines` complex lines that start `pitch` elements apart.
/// It is planned without timing, and runs on the calling thread. Threads may share it.
class Fft {
 public:
  /// Throws DeviceError, with advice, if FFTW is not installed.
  Fft(DType dtype, std::int64_t length, std::int64_t lines, std::int64_t pitch);

  /// The two must not overlap, and be aligned to 64 bytes. `from` is destroyed.
  void run(void* from, void* to) const { execute_(plan_.get(), from, to); }

 private:
  std::shared_ptr<void> plan_;
  void (*execute_)(void*, void*, void*);
};

}  // namespace squall::runtime::cpu
