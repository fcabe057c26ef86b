#include "bench/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <fstream>

#include "bench/interleave.hpp"
#include "bench/json.hpp"
#include "bench/judge.hpp"
#include "bench/report.hpp"
#include "bench/saved.hpp"
#include "bench/source.hpp"
#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"
#include "runtime/replace_file.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/system.hpp"

namespace squall::bench {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  Catalogue catalogue;
  std::string filter{}, device{}, base{}, head{};
  Options options{};
  Lookup lookup{};
  bool json = false, list = false, serves = false, needs_same_bits = false;
  std::string save{}, markdown{}, html{};
};

void show(std::FILE* stream, const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0)
    throw FileError(fmt::format("cannot write the report: {}", std::strerror(errno)));
}

void show_progress(const std::string& line) { show(stderr, printable(line) + "\n"); }

/// A long run must not end with nowhere to go, or over what it reads.
void check_destinations(const Arguments& given) {
  std::vector<fs::path> taken;
  for (const std::string& read : {given.base, given.head}) {
    if (!read.empty()) taken.push_back(fs::weakly_canonical(fs::absolute(read)));
  }
  for (const std::string& path : {given.save, given.markdown, given.html}) {
    if (path.empty()) continue;
    const fs::path target = fs::weakly_canonical(fs::absolute(path));
    const auto refuse = [&](const char* why) { throw FileError(fmt::format("cannot write {}: {}", path, why)); };
    if (std::ranges::count(taken, target) > 0) refuse("the command line names it twice");
    if (fs::exists(target) && !fs::is_regular_file(target)) refuse("it is not a regular file");
    if (access(target.parent_path().c_str(), W_OK) != 0) refuse(std::strerror(errno));
    taken.push_back(target);
  }
}

void write_file(const std::string& path, const std::string& text) {
  if (path.empty()) return;
  runtime::replace_file(path, [&](const fs::path& partial) {
    if (!(std::ofstream(partial, std::ios::binary) << text << std::flush)) throw FileError(std::strerror(errno));
  });
}

void publish(const Arguments& given, const Saved& saved, const Document& document) {
  if (given.json) show(stdout, to_json(saved));
  write_file(given.save, to_json(saved));
  write_file(given.markdown, to_markdown(document));
  write_file(given.html, to_html(document));
}

/// With --json the table goes to standard error.
std::FILE* table_stream(const Arguments& given) { return given.json ? stderr : stdout; }

bool has_fault(const Record& record) { return is_fault(record.status) || std::ranges::any_of(record.peers, has_fault); }

void run_cases(const Arguments& given) {
  const Device device = device_named(given.device);
  if (given.catalogue.intercept && given.catalogue.intercept(device)) return;
  std::vector<Benchmark> cases = given.catalogue.cases(device);
  if (given.serves) {
    OwnSide side(cases, device, given.catalogue.commit);
    return serve(side, device);
  }
  std::erase_if(cases, [&](const Benchmark& own) { return own.name.find(given.filter) == std::string::npos; });
  if (cases.empty()) throw ArgumentError(fmt::format("no case has '{}' in its name; see --list", given.filter));
  if (given.list) {
    Json names = Json::array();
    std::string lines;
    for (const Benchmark& own : cases) names.push_back(own.name), lines += printable(own.name) + "\n";
    return show(stdout, given.json ? text_of(names, 1) + "\n" : lines);
  }

  check_destinations(given);
  const Meter meter(device, given.options);
  Run run = start_run(meter.machine, given.catalogue.commit);
  for (const Benchmark& own : cases) run.cases.emplace_back().name = own.name;
  const Document outline = report_on(run);
  show(table_stream(given), terminal_heading(outline));
  for (std::size_t n = 0; n < cases.size(); ++n) {
    run.cases[n] = measure(cases[n], meter);
    show(table_stream(given), terminal_rows(outline.columns, rows_of(run.cases[n], run.machine)));
  }
  const Document document = report_on(run);
  show(table_stream(given), terminal_ending(document));
  publish(given, run, document);
  if (std::ranges::any_of(run.cases, has_fault)) throw Error("some cases are wrong, impossible or failed");
}

/// For a comparison with saved results.
Run run_alone(Program program, const Arguments& given, const std::string& name) {
  show_progress("running " + name);
  const runtime::TemporaryFolder folder;
  const fs::path results = folder.path() / "results.json", log = folder.path() / "output";
  program.words.insert(program.words.end(),
                       {"--save", results, "--confidence", fmt::to_string(given.options.confidence), "--peak",
                        fmt::to_string(given.options.peak_gb_per_s)});
  if (!given.filter.empty()) program.words.push_back("--filter=" + given.filter);
  runtime::run_process(program.words, log, program.settings);
  if (!fs::exists(results))
    throw Error(fmt::format("{} gave no results:\n{}", name, runtime::read_file(log).value_or("")));
  return std::get<Run>(load_saved(results));
}

/// The names of revisions gain their commits.
Outcome compare_sources(const Arguments& given, std::array<std::string, 2>& names) {
  Lookup lookup = given.lookup;
  lookup.show_progress = show_progress;
  if (lookup.program.empty()) lookup.program = given.catalogue.program;
  if (lookup.target.empty() && lookup.program == given.catalogue.program) lookup.target = given.catalogue.target;
  lookup.python = runtime::environment("SQUALL_PYTHON").value_or("python3");
  (void)resolve(given.options, false, true);
  check_destinations(given);

  std::array sources{find_source(given.base, lookup), find_source(given.head, lookup)};
  std::string device = given.device.empty() ? "" : Device(given.device).name();
  for (const auto& source : sources) {
    if (const Run* run = std::get_if<Run>(&source); run != nullptr && device.empty())
      device = run->machine.is_gpu ? "gpu" : "cpu";
  }
  for (auto& source : sources) {
    if (const Revision* revision = std::get_if<Revision>(&source)) {
      names[&source - sources.data()] += fmt::format(" ({:.12})", revision->commit);
      source = build(*revision, lookup);
    }
    if (Program* program = std::get_if<Program>(&source); program != nullptr && !device.empty())
      program->words.insert(program->words.end(), {"--device", device});
  }
  const Program *base = std::get_if<Program>(&sources[0]), *head = std::get_if<Program>(&sources[1]);
  if (base != nullptr && head != nullptr) {
    return interleave(*remote_side(*base), *remote_side(*head),
                      {.filter = given.filter, .options = given.options, .show_progress = show_progress});
  }
  if (const Program* program = base != nullptr ? base : head) {
    const int live = base != nullptr ? 0 : 1;
    const auto side = remote_side(*program);
    side->restart();
    const Run own = side->describe(0), &saved = std::get<Run>(sources[1 - live]);
    (void)start_outcome(live == 0 ? own : saved, live == 0 ? saved : own, given.options);  // refuses before the run
    sources[live] = run_alone(*program, given, names[live]);
  }
  return compare_saved(std::get<Run>(sources[0]), std::get<Run>(sources[1]), given.filter, given.options);
}

int run_comparison(const Arguments& given) {
  std::array names{given.base, given.head};
  Outcome outcome = compare_sources(given, names);
  outcome.base_name = names[0], outcome.head_name = names[1];
  const Document document = report_on(outcome);
  show(table_stream(given), to_terminal(document));
  publish(given, outcome, document);
  return exit_status(outcome, given.needs_same_bits);
}

void run_report(const Arguments& given) {
  check_destinations(given);
  const Saved saved = load_saved(given.base);
  const Document document = std::visit([](const auto& own) { return report_on(own); }, saved);
  show(table_stream(given), to_terminal(document));
  publish(given, saved, document);
}

int complain(const CLI::App& app, const Record& failure, int status) {
  if (app.get_parent() != nullptr) return complain(*app.get_parent(), failure, status);
  fmt::print(stderr, "{}: {}\n", app.get_name(), printable_lines(failure.reason));
  return status;
}

void add_report_options(CLI::App& command, Arguments& given) {
  command.add_flag("--json", given.json, "Print JSON, and the table on standard error");
  command.add_option("--save", given.save, "Write the JSON to this file")->type_name("FILE");
  command.add_option("--markdown", given.markdown, "Write a report for a pull request")->type_name("FILE");
  command.add_option("--html", given.html, "Write a page with charts")->type_name("FILE");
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

void add_benchmark_options(CLI::App& command, Catalogue catalogue) {
  const auto given = std::make_shared<Arguments>(Arguments{std::move(catalogue)});
  command.add_option("filter,--filter", given->filter, "Run only the cases with this text in their names");
  command.add_flag("--list", given->list, "Print the cases' names and run nothing");
  command.add_flag("--serve", given->serves)->group("");
  add_timing_options(command, *given, "2");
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
    const Record outcome = guarded("", [&] { return status = run_comparison(*given), Record(); });
    if (!is_usable(outcome.status)) status = complain(*compare, outcome, 2);
    if (status != 0) throw CLI::RuntimeError(status);
  });

  CLI::App* report = command.add_subcommand("report", "Show saved results or a saved comparison");
  report->add_option("file", given->base, "What --json or --save wrote")->required();
  add_report_options(*report, *given);
  report->callback([given] { run_report(*given); });
}

int run_command_line(CLI::App& app, int argc, const char* const* argv) {
  int status = 0;
  const Record outcome = guarded("", [&] {
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      status = app.exit(error);
    }
    return Record();
  });
  return is_usable(outcome.status) ? status : complain(app, outcome, 1);
}

int run_catalogue(Catalogue catalogue, std::vector<const char*> words) {
  CLI::App app("Checks and times benchmark cases", fs::path(words.at(0)).filename());
  add_benchmark_options(app, std::move(catalogue));
  // `compare` starts every program as it starts `squall bench`.
  if (words.size() > 1 && words[1] == std::string_view("bench")) words.erase(words.begin() + 1);
  return run_command_line(app, static_cast<int>(words.size()), words.data());
}

}  // namespace squall::bench
