// Threads that stand in for ranks, so that most tests need no launcher, and the sanitizers see every message.
#pragma once

#include "squall/distributed/arrays.hpp"
#include "squall/distributed/exchange.hpp"
#include "squall/distributed/partition.hpp"
#include "support/support.hpp"

namespace squall::test {

using distributed::Communicator;
using distributed::Decomposition;

struct World {
  int size = 1;
  Backend backend = Backend::interpreter;
  schedule::Choices choices{};
  /// Messages may then lie on a GPU.
  bool reaches_gpus = false;
  /// The ranks then share the memory of their messages.
  bool is_one_node = true;
};

/// Runs `work` on each rank. If some throw, it wakes those that wait for them, and throws what the first threw.
void on_ranks(const World& world, const std::function<void(const Communicator&, Device)>& work);

/// What a rank has done since the last call.
struct Log {
  /// The rank and the bytes of each message that it sent.
  std::vector<std::pair<int, int>> sent{};
  int collectives = 0;
  /// Called while the rank waits for messages, before they arrive.
  std::function<void()> on_wait{};
};
Log& log_of(const Communicator& communicator);

}  // namespace squall::test
