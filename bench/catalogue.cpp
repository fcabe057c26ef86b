#include "catalogue.hpp"

#include <CLI/CLI.hpp>

#include "column/measure.hpp"
#include "commit.hpp"
#include "latency.hpp"
#include "measure.hpp"
#include "nufft/measure.hpp"
#include "scale.hpp"
#include "trial.hpp"
#include "vortex/measure.hpp"

namespace squall::bench {

void add_command(CLI::App& app, const std::optional<Peers>& peers) {
  const auto nufft = std::make_shared<NufftSettings>();
  const auto part = std::make_shared<std::string>();
  const auto cases = [=](Device device) {
    std::vector<Benchmark> all = program_benchmarks(device, peers);
    if (peers) return all;
    for (const std::vector<Benchmark>& more :
         {column_benchmarks(), nufft_benchmarks(*nufft), vortex_benchmarks(), latency_benchmarks(), scale_benchmarks()})
      all.insert(all.end(), more.begin(), more.end());
    return all;
  };
  const auto run_part = [=](Device device) {
    if (part->empty()) return false;
    if (run_column_part(*part, device) || run_latency_part(*part, device) || run_scale_part(*part, device)) return true;
    throw ArgumentError("there is no part named " + *part);
  };

  CLI::App* command = app.add_subcommand("bench", "Check, time and compare the benchmark cases");
  add_benchmark_options(*command,
                        {cases, app.get_name(), peers ? app.get_name() : "squall_command", built_commit, run_part});
  command->add_option("--finufft", nufft->peer, "Time this libcufinufft or libfinufft beside each NUFFT case")
      ->check(CLI::ExistingFile);
  command->add_option("--upsampfac", nufft->upsampling, "Make NUFFT cases use this upsampling");
  command->add_flag("--plain-gpu", nufft->is_plain_gpu, "Make NUFFT cases run as on a GPU without fast tensor cores");
  command->add_option("--in-this-process", *part)->group("");  // how the benchmark starts itself
  add_trial(*command);
}

}  // namespace squall::bench
