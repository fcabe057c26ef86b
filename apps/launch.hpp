// A build without MPI has launch_without_mpi.cpp.
#pragma once

#include <cstdlib>
#include <functional>
#include <optional>

#include "squall/distributed/communicator.hpp"

namespace squall::apps {

/// Nothing if no launcher has started the command.
using Ranks = std::optional<distributed::Communicator>;

/// Under mpirun or srun, runs `work` between the start and the end of MPI, and ends all ranks if it throws on one.
void run_on_ranks(const std::function<void(const Ranks&)>& work);

inline bool is_first(const Ranks& ranks) { return !ranks || ranks->rank() == 0; }

/// What the launchers of Open MPI and MPICH, and Slurm's, tell a process. Null without one.
inline const char* launched_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = std::getenv(name)) return rank;
  }
  return nullptr;
}

}  // namespace squall::apps
