#include "command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "checkpoint.hpp"
#include "files.hpp"
#include "summary.hpp"

namespace squall::atmosphere {
namespace {

struct Options {
  Request request;
  std::string folder = ".";
  bool writes_nothing = false, as_json = false;
};

void run_case(const Options& options, const apps::Ranks& ranks) {
  Request request = options.request;
  // Without a number, each rank has a GPU of its own.
  if (ranks && (request.device.empty() || request.device == "gpu" || request.device == "cuda") && gpu_count() > 0)
    request.device = ranks->device().name();
  const Setup setup = set_up(request);
  if (apps::is_first(ranks) && !options.writes_nothing) prepare_folder(options.folder);
  if (apps::is_first(ranks) && !request.checkpoint.empty()) prepare_checkpoint(request);
  const Run run = simulate(setup, ranks);
  if (!apps::is_first(ranks)) return;
  std::vector<std::filesystem::path> files;
  if (!options.writes_nothing) files = write_files(options.folder, setup, run);
  fmt::print("{}", summarise(setup, run, files).written(options.as_json));
}

}  // namespace

void add_command(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  Request& request = options->request;
  CLI::App* command = app.add_subcommand("run", "Run a case of a compressible atmosphere");
  command->add_option("case", request.name, "One of " + list_cases())->required();
  command->add_option("--dx", request.dx, "The cells' width in metres; by default the case's own");
  command->add_option("--dz", request.dz, "Their height in metres; by default their width");
  command->add_option("--dt", request.dt, "The longest step in seconds; by default a stable one");
  command->add_option("--time", request.time, "The seconds to simulate; by default the case's own");
  command->add_option("--steps", request.steps, "End after at most this many steps");
  command->add_option("--device", request.device, "cpu, gpu or gpu:N; by default the best there is");
  command->add_option("--precision", request.precision, "f32 or f64; by default f64");
  CLI::Option* checkpoint = command->add_option("--checkpoint", request.checkpoint,
                                                "Save the state in this file, now and then and at the end");
  command->add_option("--checkpoint-every", request.checkpoint_every, "The steps between checkpoints")
      ->capture_default_str()
      ->needs(checkpoint);
  command->add_option("--restart", request.restart, "Go on from this checkpoint");
  CLI::Option* output =
      command->add_option("--output", options->folder, "The folder for CASE.nc and CASE.png")->capture_default_str();
  command->add_flag("--no-output", options->writes_nothing, "Write no files")->excludes(output);
  command->add_flag("--json", options->as_json, "Report as JSON");
  command->callback([options] { apps::run_on_ranks([&](const apps::Ranks& ranks) { run_case(*options, ranks); }); });
}

}  // namespace squall::atmosphere
