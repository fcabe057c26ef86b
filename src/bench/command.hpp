// The command line that `squall bench` and users' suites share.
#pragma once

#include "bench/meter.hpp"

namespace CLI {
class App;
}

namespace squall::bench {

struct Catalogue {
  std::function<std::vector<Benchmark>(Device)> cases;
  /// The file that `compare` looks for in a build, and the target of CMake's that makes it; none stands for all.
  std::string program, target{};
  std::string commit{};
  /// Returns true if it has done all that the command line asks for.
  std::function<bool(Device)> intercept{};
};

/// Adds the options of a run, and the subcommands `compare` and `report`.
void add_benchmark_options(CLI::App& command, Catalogue catalogue);

/// Throws ArgumentError for those of a run, which a subcommand would else ignore.
void refuse_earlier_options(const CLI::App& subcommand);

/// Parses the command line and runs what it asks for. Returns the exit status.
int run_command_line(CLI::App& app, int argc, const char* const* argv);
/// The same for a program that has nothing but benchmarks.
int run_catalogue(Catalogue catalogue, std::vector<const char*> words);

/// "cpu", "gpu", "gpu:N", or nothing for the best there is.
Device device_named(const std::string& name);

}  // namespace squall::bench
