#include <algorithm>

#include "ranks/cases.hpp"

namespace squall::bench {

std::array<double, 2> Stopwatch::time(const std::function<void()>& first, const std::function<void()>& second) const {
  const auto burst = [&](const std::function<void()>& work, int calls) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int call = 0; call < calls; ++call) work();
    current_stream(device).synchronize();
    double taken = (MPI_Wtime() - start) / calls;
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return taken;
  };
  constexpr int rounds = 21;
  (void)burst(first, 2), (void)burst(second, 2);
  const double both = burst(first, 3) + burst(second, 3);
  const int calls = std::max(static_cast<int>(seconds / rounds / both), 1);
  std::array<std::array<double, rounds>, 2> times{};
  for (int round = 0; round < rounds; ++round) {
    times[0][round] = burst(first, calls);
    times[1][round] = burst(second, calls);
  }
  for (auto& side : times) std::ranges::sort(side);
  return {times[0][rounds / 2] * 1e3, times[1][rounds / 2] * 1e3};
}

}  // namespace squall::bench
