#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace squall {

/// What a call does, and why.
struct Explanation {
  struct Kernel {
    std::string name;
    /// Its range, tiles and phases, in words.
    std::string schedule;
    /// The least traffic to device memory, with each element counted once.
    std::int64_t bytes_read = 0;
    std::int64_t bytes_written = 0;
    /// Per thread; 0 on a CPU.
    int registers = 0;
    int spilled_bytes = 0;
    /// Shared memory per block, or a CPU thread's own memory.
    std::int64_t local_bytes = 0;
  };
  struct Stored {
    /// As it appears in the generated source, with its dtype and range.
    std::string name;
    std::string reason;
  };

  std::string program;
  std::string device;
  /// True if there is no host compiler, so that the interpreter runs in place of the kernels.
  bool is_interpreted = false;
  /// True if the kernels take their sizes and strides as parameters, and so serve many shapes.
  bool is_shape_generic = false;
  std::vector<Kernel> kernels;
  std::vector<Stored> stored;
  /// What a call needs, besides the local memory of each CPU thread.
  std::int64_t scratch_bytes = 0;
};

std::ostream& operator<<(std::ostream& stream, const Explanation& explanation);

}  // namespace squall
