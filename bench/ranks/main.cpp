// Times exchanges and distributed programs. Every rank takes part in every case, so this is a program of its own:
//   mpirun -n 2 squall-ranks [--device gpu] [--json]
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "ranks/cases.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a mistake in the options can throw
  using namespace squall;
  CLI::App app("Times halo exchanges and distributed programs. Start it with mpirun.", "squall-ranks");
  std::string device = "cpu";
  double seconds = 2;
  bool as_json = false;
  app.add_option("--device", device, "cpu or gpu")->check(CLI::IsMember({"cpu", "gpu"}))->capture_default_str();
  app.add_option("--seconds", seconds, "For each case")->check(CLI::PositiveNumber)->capture_default_str();
  app.add_flag("--json", as_json, "Report as JSON");
  CLI11_PARSE(app, argc, argv);

  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const distributed::Communicator world = distributed::from_mpi(MPI_COMM_WORLD);
  try {
    const bench::Stopwatch watch{world,
                                 device == "cpu"   ? Device()
                                 : gpu_count() > 0 ? world.device()
                                                   : Device::gpu(),
                                 seconds};
    std::vector<bench::Timed> all = bench::time_exchanges(watch);
    std::ranges::copy(bench::time_programs(watch), std::back_inserter(all));
    nlohmann::ordered_json report{{"format_version", 1},
                                  {"kind", "ranks"},
                                  {"ranks", world.size()},
                                  {"device", watch.device.name()},
                                  {"gpu_aware", world.is_gpu_aware()}};
    std::string text = fmt::format("{} ranks on {}{}\n", world.size(), watch.device.name(),
                                   watch.device.is_gpu() && world.is_gpu_aware() ? ", GPU-aware" : "");
    for (const auto& [name, bytes, ms, peer, peer_ms] : all) {
      report["cases"].push_back(
          {{"name", name}, {"bytes_sent", bytes}, {"ms", ms}, {"peer", peer}, {"peer_ms", peer_ms}});
      text += fmt::format("{:<26}{:>9.4f} ms  {:>5.2f} times {:.4f} ms, {}{}\n", name, ms, ms / peer_ms, peer_ms, peer,
                          bytes > 0 ? fmt::format(" of {} bytes", bytes) : "");
    }
    if (world.rank() == 0) fmt::print("{}", as_json ? report.dump(2) + "\n" : text);
  } catch (const std::exception& error) {
    world.abort(error.what());
  }
  MPI_Finalize();
}
