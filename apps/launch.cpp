#include "launch.hpp"

#include "squall/distributed/mpi.hpp"

namespace squall::apps {

void run_on_ranks(const std::function<void(const Ranks&)>& work) {
  // Starting MPI takes a good part of a second, and a daemon.
  if (launched_rank() == nullptr) return work(std::nullopt);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  const Ranks ranks = distributed::from_mpi(MPI_COMM_WORLD);
  try {
    work(ranks);
  } catch (const std::exception& error) {
    ranks->abort(error.what());
  }
  MPI_Finalize();
}

}  // namespace squall::apps
