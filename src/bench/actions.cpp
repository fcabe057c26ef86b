#include "bench/actions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/interleave.hpp"
#include "bench/json.hpp"
#include "bench/judge.hpp"
#include "bench/report.hpp"
#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {
namespace {

using Source = std::variant<Run, Program, Revision>;

bool has_fault(const Record& record) { return is_fault(record.status) || std::ranges::any_of(record.peers, has_fault); }

void list(const std::vector<Benchmark>& cases, bool as_json) {
  Json names = Json::array();
  std::string lines;
  for (const Benchmark& own : cases) names.push_back(own.name), lines += printable(own.name) + "\n";
  show(stdout, as_json ? text_of(names, 1) + "\n" : lines);
}

/// For a comparison with saved results.
Run run_alone(Program program, const Arguments& given) {
  const runtime::TemporaryFolder folder;
  const std::string results = folder.path() / "results.json", log = folder.path() / "output";
  const Options& options = given.options;
  program.words.insert(program.words.end(), {"--save", results});
  for (const auto& [name, value] : {std::pair("seconds", options.seconds),
                                    {"threshold", options.threshold},
                                    {"confidence", options.confidence},
                                    {"peak", options.peak_gb_per_s}}) {
    if (value) program.words.push_back(fmt::format("--{}={}", name, *value));
  }
  if (!given.filter.empty()) program.words.push_back("--filter=" + given.filter);
  runtime::run_process(program.words, log, program.settings);
  for (const std::string& path : {results, results + unfinished_suffix}) {
    if (std::filesystem::exists(path)) return std::get<Run>(load_saved(path));
  }
  throw Error("the run gave no results:\n" + runtime::read_file(log).value_or(""));
}

/// None is a revision any more, and the names of those that were have gained their commits.
std::array<Source, 2> prepare_sources(const Arguments& given, std::array<std::string, 2>& names) {
  Lookup lookup = given.lookup;
  lookup.show_progress = show_progress;
  if (lookup.program.empty()) lookup.program = given.catalogue.program;
  if (lookup.target.empty() && lookup.program == given.catalogue.program) lookup.target = given.catalogue.target;
  lookup.python = runtime::environment("SQUALL_PYTHON").value_or("python3");
  std::array sources{find_source(given.base, lookup), find_source(given.head, lookup)};
  std::string device = given.device.empty() ? "" : Device(given.device).name();
  for (int side = 0; side < 2; ++side) {
    if (const Run* run = std::get_if<Run>(&sources[side]); run != nullptr && device.empty())
      device = run->machine.is_gpu ? "gpu" : "cpu";
    if (const Revision* revision = std::get_if<Revision>(&sources[side])) {
      names[side] += fmt::format(" ({:.12})", revision->commit);
      sources[side] = build(*revision, lookup);
    }
  }
  for (int side = 0; side < 2; ++side) {
    Program *own = std::get_if<Program>(&sources[side]), *other = std::get_if<Program>(&sources[1 - side]);
    if (own == nullptr) continue;
    if (!device.empty()) own->words.insert(own->words.end(), {"--device", device});
    if (own->trees.empty()) continue;
    Json trees = own->trees;
    if (other != nullptr && !other->trees.empty()) trees.push_back(other->trees[0]);
    own->settings.push_back("SQUALL_BENCH_TREES=" + text_of(trees));
  }
  return sources;
}

Outcome compare_with_saved(std::array<Source, 2> sources, const Arguments& given,
                           const std::array<std::string, 2>& names) {
  for (int side = 0; side < 2; ++side) {
    const Program* program = std::get_if<Program>(&sources[side]);
    if (program == nullptr) continue;
    std::array<Run, 2> runs;
    runs[1 - side] = std::get<Run>(sources[1 - side]);
    const auto remote = remote_side(*program);
    remote->restart();
    runs[side] = remote->describe(0);
    (void)start_outcome(runs[0], runs[1], given.options);  // refuses another device before the run
    show_progress("running " + names[side]);
    sources[side] = run_alone(*program, given);
  }
  return compare_saved(std::get<Run>(sources[0]), std::get<Run>(sources[1]), given.filter, given.options);
}

}  // namespace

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
  if (given.list) return list(cases, given.destinations.json);

  Publisher publisher(given.destinations, {});
  const Meter meter(device, given.options);
  Run run = start_run(meter.machine, given.catalogue.commit);
  for (const Benchmark& own : cases)
    run.cases.push_back({{.name = own.name, .status = Status::skipped, .reason = "the run ended before it"}});
  const Document outline = report_on(run);
  show(stdout, terminal_heading(outline));
  for (std::size_t n = 0; n < cases.size(); ++n) {
    run.cases[n].status = Status::failed, run.cases[n].reason = "the run ended in it";
    publisher.keep(run);
    run.cases[n] = measure(cases[n], meter);
    show(stdout, terminal_rows(outline.columns, rows_of(run.cases[n], run.machine)));
  }
  const Document document = report_on(run);
  publisher.finish(run, document, terminal_ending(document));
  if (std::ranges::any_of(run.cases, has_fault)) throw Error("some cases are wrong, impossible or failed");
}

int run_comparison(const Arguments& given) {
  (void)resolve(given.options, false, true);  // before anything slow
  Publisher publisher(given.destinations, {given.base, given.head});
  std::array names{given.base, given.head};
  const std::array<Source, 2> sources = prepare_sources(given, names);
  const auto named = [&](Outcome outcome) {
    outcome.base_name = names[0], outcome.head_name = names[1];
    return outcome;
  };
  const auto between_rounds = [&](const Outcome& so_far, int rounds, std::size_t open) {
    if (rounds > 0) publisher.keep(named(so_far));
    show_progress(fmt::format("round {}: {} of {} cases", rounds + 1, open, so_far.cases.size()));
  };
  const Program *base = std::get_if<Program>(&sources[0]), *head = std::get_if<Program>(&sources[1]);
  const Outcome outcome =
      named(base != nullptr && head != nullptr
                ? interleave(*remote_side(*base), *remote_side(*head),
                             {.filter = given.filter, .options = given.options, .before_round = between_rounds})
                : compare_with_saved(sources, given, names));
  const Document document = report_on(outcome);
  publisher.finish(outcome, document, to_terminal(document));
  return exit_status(outcome, given.needs_same_bits);
}

void run_report(const Arguments& given) {
  Publisher publisher(given.destinations, {given.base});
  const Saved saved = load_saved(given.base);
  const Document document = std::visit([](const auto& own) { return report_on(own); }, saved);
  publisher.finish(saved, document, to_terminal(document));
}

}  // namespace squall::bench
