// Shared by the host and the GPU, so it includes nothing.
#ifndef SQUALL_DISTRIBUTED_MOVE_HPP
#define SQUALL_DISTRIBUTED_MOVE_HPP

namespace squall::distributed {

/// In bytes.
struct Offsets {
  long long from, to;
};

struct MoveLoop {
  long long count;
  Offsets step;
  /// Where this loop's offsets start in a list of them, or -1 if it goes by `step`.
  long long listed;
};

/// A strided copy between two of a call's addresses.
struct Move {
  static constexpr int max_loops = 9;
  /// A GPU's block has this many threads, of which each moves this many units.
  static constexpr int threads = 256, units_per_thread = 4;

  int from, to;
  /// The bytes that move as one.
  int unit;
  int loop_count;
  Offsets start;
  long long units, first_block;
  /// The fastest first.
  MoveLoop loops[max_loops];
};

/// The addresses of one launch.
struct MoveBases {
  static constexpr int capacity = 64;
  char* at[capacity];
};

}  // namespace squall::distributed

#endif
