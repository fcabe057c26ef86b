#pragma once

#include <functional>
#include <string>

#include "squall/distributed/mpi.hpp"
#include "squall/squall.hpp"

namespace squall::bench {

struct Timed {
  std::string name;
  /// What a rank sends, if the peer sends the same.
  std::int64_t bytes;
  double ms;
  std::string peer;
  double peer_ms;
};

struct Stopwatch {
  /// The milliseconds of a call of each. They take turns in short bursts, of which the slowest rank's time counts, and
  /// the result is the median burst.
  std::array<double, 2> time(const std::function<void()>& first, const std::function<void()>& second) const;

  distributed::Communicator world;
  Device device;
  double seconds;
};

// Each checks its results first, and throws if they are wrong.
std::vector<Timed> time_exchanges(const Stopwatch& watch);
std::vector<Timed> time_programs(const Stopwatch& watch);

}  // namespace squall::bench
