#include "squall/distributed/communicator.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/environment.hpp"
#include "runtime/library.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/system.hpp"

namespace squall {
namespace {

bool chooses_gpu_aware(const detail::Transport& transport) {
  const std::optional<std::string> forced = runtime::environment("SQUALL_GPU_AWARE_MPI");
  if (!forced) return transport.reaches_gpus;
  if (forced != "0" && forced != "1")
    throw ArgumentError(fmt::format("SQUALL_GPU_AWARE_MPI must be 0 or 1, but is '{}'", *forced));
  return forced == "1";
}

/// Other communicators of the job may have ranks on this node, which only the launcher knows.
void take_launchers_place(detail::Transport& transport) {
  for (const auto& [rank, size] : {std::pair("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"),
                                   {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}}) {
    const auto number_in = [](const char* name) {
      return std::atoi(runtime::environment(name).value_or("-1").c_str());
    };
    if (number_in(rank) < 0 || number_in(size) <= transport.ranks_on_node) continue;
    transport.rank_on_node = number_in(rank);
    transport.ranks_on_node = number_in(size);
  }
}

}  // namespace

bool detail::mpi_reaches_gpus(const char* path) {
  // Cray's MPI goes by this variable. Open MPI and MPICH have a function.
  if (const auto enabled = runtime::environment("MPICH_GPU_SUPPORT_ENABLED")) return enabled == "1";
  void* library = runtime::open_if_loaded(path);
  if (library == nullptr) return false;
  const auto query = runtime::find_symbol<int()>(library, "MPIX_Query_cuda_support");
  // Open MPI 4 answers by how it was built, even where its users have switched CUDA off, as conda-forge's does.
  const auto* is_switched_on = runtime::find_symbol<const bool>(library, "opal_cuda_support");
  const bool reaches = query != nullptr && query() == 1 && (is_switched_on == nullptr || *is_switched_on);
  runtime::close_library(library);
  return reaches;
}

namespace distributed {

Communicator::Communicator(std::shared_ptr<detail::Transport> transport)
    : transport_(std::move(transport)), is_gpu_aware_(chooses_gpu_aware(*transport_)) {
  take_launchers_place(*transport_);
}

Device Communicator::device() const {
  const int count = gpu_count();
  return count > 0 ? Device::gpu(transport_->rank_on_node % count) : Device::cpu();
}

void Communicator::abort(std::string_view message) const {
  (void)std::fputs(fmt::format("rank {} of {}: {}\n", rank(), size(), message).c_str(), stderr);
  (void)std::fflush(nullptr);
  transport_->abort();
  std::_Exit(1);
}

}  // namespace distributed
}  // namespace squall
