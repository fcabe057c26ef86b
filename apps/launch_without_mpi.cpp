#include <string_view>

#include "launch.hpp"
#include "squall/core/error.hpp"

namespace squall::apps {

void run_on_ranks(const std::function<void(const Ranks&)>& work) {
  // Each would run the whole case, and write the same files.
  if (const char* rank = launched_rank(); rank != nullptr && std::string_view(rank) != "0")
    throw Error(
        "this command was built without MPI, so it runs on one rank only. Build Squall where MPI is installed.");
  work(std::nullopt);
}

}  // namespace squall::apps
