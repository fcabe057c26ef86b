#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "squall/core/device.hpp"

namespace squall::detail {

/// All that Squall asks of MPI. It may change in any release.
class Transport {
 public:
  struct Message {
    int rank;
    std::byte* data;
    int bytes;
  };
  /// Messages on their way.
  struct Flight {
    virtual ~Flight() = default;
    virtual void wait() = 0;
  };

  virtual ~Transport() = default;
  /// Messages between two ranks arrive in the order in which they were posted.
  virtual std::unique_ptr<Flight> post(std::span<const Message> receives, std::span<const Message> sends) = 0;
  /// Gives each rank its number of `numbers`, and returns one from each.
  virtual std::vector<std::int64_t> all_to_all(std::span<const std::int64_t> numbers) = 0;
  /// Lets messages move on, the application's too, while this rank waits for something else.
  virtual void progress() = 0;
  /// Ends every rank.
  virtual void abort() = 0;

  int rank = 0, size = 1;
  int rank_on_node = 0, ranks_on_node = 1;
  /// Whether the MPI says that messages may lie in a GPU's memory.
  bool reaches_gpus = false;
};

/// Asks the MPI that a loaded library has or links: the one at `path`, or if that is null, the application.
bool mpi_reaches_gpus(const char* path);

}  // namespace squall::detail

namespace squall::distributed {

/// The ranks that work together. `from_mpi` in squall/distributed/mpi.hpp makes one.
/// All ranks make the same calls on what is built on it, in the same order, and from one thread at a time.
class Communicator {
 public:
  explicit Communicator(std::shared_ptr<detail::Transport> transport);

  int rank() const { return transport_->rank; }
  int size() const { return transport_->size; }
  /// The GPU for this rank, or the CPU if there is none. The ranks on a node take its GPUs in turn.
  Device device() const;
  /// Whether messages go straight from a GPU's memory, and not through pinned host memory.
  bool is_gpu_aware() const { return is_gpu_aware_; }

  /// Prints the rank and the message to standard error, and ends all ranks with the status 1.
  [[noreturn]] void abort(std::string_view message) const;

 private:
  friend struct CommunicatorAccess;

  std::shared_ptr<detail::Transport> transport_;
  bool is_gpu_aware_;
};

}  // namespace squall::distributed
