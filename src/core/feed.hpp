// Values that lie nowhere in memory as they are, such as those of a compressed column. A kernel asks for them a
// stretch at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace squall::core {

/// What the kernels that read a feed depend on.
///
/// On a GPU, each thread of a warp makes a `type`, and calls its `read(handle, first, values)` for the `feed_rows` rows
/// from `first`, which is a multiple of that. Each further call takes the next rows. A thread gets its values in runs
/// of `feed_run` neighbours, and the lanes' runs take turns. Rows past the last give anything.
struct FeedReader {
  static constexpr int least_rows = 512;

  /// CUDA C++ that defines `type`. It may use those two constants, and `feed_warps`, the warps of a block.
  std::string_view library{};
  std::string type{};
  /// The ways of reading that `type` chooses among. Each takes its time to compile.
  int variants = 1;
  /// Either `least_rows` or twice that.
  int most_rows = least_rows;
  /// If a block's warps took more rows together, its readers could need over 32 KiB of shared memory.
  int most_block_rows = 2048;
};

/// On a CPU, a feed's handle points to this.
struct FeedCallback {
  void (*read)(const FeedCallback* self, std::int64_t begin, std::int64_t end, void* values);
};

/// What stands behind a vector that starts at index 0 and has no address. Threads may share it.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual const FeedReader& reader() const = 0;
  /// Equal for equal readers.
  virtual std::int64_t reader_hash() const = 0;
  /// What a kernel is given in place of an address.
  virtual const void* handle() const = 0;
  /// The bytes that reading all of it moves.
  virtual std::int64_t bytes() const = 0;
  /// Writes all values, on the current stream. It allocates nothing on a GPU, and does not wait.
  virtual void write(std::byte* values) const = 0;
};

}  // namespace squall::core
