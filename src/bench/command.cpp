#include "bench/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "bench/actions.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/system.hpp"

namespace squall::bench {
namespace {

int complain(const CLI::App& app, const Record& failure, int status) {
  if (app.get_parent() != nullptr) return complain(*app.get_parent(), failure, status);
  fmt::print(stderr, "{}: {}\n", app.get_name(), printable_lines(failure.reason));
  return status;
}

void add_report_options(CLI::App& command, Arguments& given) {
  command.add_flag("--json", given.destinations.json, "Print JSON, and the table on standard error");
  command.add_option("--save", given.destinations.save, "Write the JSON to this file")->type_name("FILE");
  command.add_option("--markdown", given.destinations.markdown, "Write a report for a pull request")->type_name("FILE");
  command.add_option("--html", given.destinations.html, "Write a page with charts")->type_name("FILE");
}

void add_timing_options(CLI::App& command, Arguments& given, const char* seconds) {
  command.add_option("--device", given.device, "cpu, gpu or gpu:N; by default the best there is");
  command.add_option("--seconds", given.options.seconds,
                     fmt::format("When time is up for a case; by default {}", seconds));
  command.add_option("--threshold", given.options.threshold,
                     "The least change that matters; by default 0.02 on a GPU and 0.05 on a CPU");
  command.add_option("--confidence", given.options.confidence, "Of the intervals; by default 0.99");
  command.add_option("--peak", given.options.peak_gb_per_s, "The memory's peak in GB/s, if not the device's own");
  add_report_options(command, given);
}

}  // namespace

Device device_named(const std::string& name) { return name.empty() ? best_device() : Device(name); }

void refuse_earlier_options(const CLI::App& subcommand) {
  for (const CLI::Option* option : subcommand.get_parent()->get_options()) {
    if (option->count() > 0)
      throw ArgumentError(fmt::format("`{}` takes only the options that follow it, but {} comes before",
                                      subcommand.get_name(), option->get_name()));
  }
}

void add_benchmark_options(CLI::App& command, Catalogue catalogue) {
  const auto given = std::make_shared<Arguments>(Arguments{std::move(catalogue)});
  command.add_option("filter,--filter", given->filter, "Run only the cases with this text in their names");
  command.add_flag("--list", given->list, "Print the cases' names and run nothing");
  command.add_flag("--serve", given->serves)->group("");
  add_timing_options(command, *given, "2, or 10 for slow calls");
  command.require_subcommand(0, 1);
  command.callback([given, &command] {
    if (command.get_subcommands().empty()) run_cases(*given);
  });

  CLI::App* compare =
      command.add_subcommand("compare", "Time two builds in turns, and say what is faster, slower or changed");
  compare->add_option("base", given->base, "A build folder, a git revision, a program, a script or saved results")
      ->required();
  compare->add_option("head", given->head, "The same")->required();
  compare->add_option("--filter", given->filter, "Compare only the cases with this text in their names");
  compare->add_flag("--same-bits", given->needs_same_bits, "Fail if an output's bits changed");
  add_timing_options(*compare, *given, "30");
  compare->add_option("--program", given->lookup.program,
                      "The benchmark's path in a folder or revision; by default " + given->catalogue.program);
  compare
      ->add_option("--builds", given->lookup.builds, "Where revisions are built and kept; by default build/revisions")
      ->type_name("FOLDER");
  compare->add_option("--target", given->lookup.target, "The target that CMake builds in a revision");
  compare->add_option("-D", given->lookup.definitions, "NAME=VALUE for CMake")->allow_extra_args(false);
  compare->callback([given, compare] {
    // A script can tell a comparison that fails from one that could not be made.
    int status = 0;
    const Record outcome =
        guarded("", [&] { return refuse_earlier_options(*compare), status = run_comparison(*given), Record(); });
    if (!is_usable(outcome.status)) status = complain(*compare, outcome, 2);
    if (status != 0) throw CLI::RuntimeError(status);
  });

  CLI::App* report = command.add_subcommand("report", "Show saved results or a saved comparison");
  report->add_option("file", given->base, "What --json or --save wrote")->required();
  add_report_options(*report, *given);
  report->callback([given, report] { refuse_earlier_options(*report), run_report(*given); });
}

int run_command_line(CLI::App& app, int argc, const char* const* argv) {
  int status = 0;
  const Record outcome = guarded("", [&] {
    try {
      app.parse(argc, argv);
    } catch (const CLI::RuntimeError& error) {
      status = error.get_exit_code();
    } catch (const CLI::ParseError& error) {
      status = app.exit(error) == 0 ? 0 : 2;
    }
    return Record();
  });
  return is_usable(outcome.status) ? status : complain(app, outcome, 1);
}

int run_catalogue(Catalogue catalogue, std::vector<const char*> words) {
  CLI::App app("Checks and times benchmark cases", std::filesystem::path(words.at(0)).filename());
  add_benchmark_options(app, std::move(catalogue));
  // `compare` starts every program as it starts `squall bench`.
  if (words.size() > 1 && words[1] == std::string_view("bench")) words.erase(words.begin() + 1);
  return run_command_line(app, static_cast<int>(words.size()), words.data());
}

}  // namespace squall::bench
