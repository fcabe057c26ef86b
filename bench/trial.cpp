#include "trial.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <random>
#include <thread>

#include "bench/interleave.hpp"
#include "bench/json.hpp"
#include "bench/judge.hpp"
#include "bench/remote.hpp"
#include "commit.hpp"
#include "measure.hpp"
#include "runtime/cpu.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"

namespace squall::bench {
namespace {

struct Settings {
  std::string device;
  int runs = 20;
  double slowdown = 0, seconds = 10;
  bool json = false;
  /// For the processes that it starts.
  bool serves = false, is_neighbour = false;
  int planted = -1;

  /// One more than so many calls is the slowdown, or just below it.
  int calls() const { return static_cast<int>(std::ceil(1 / slowdown - 1e-9)); }
};

const std::array<std::string, 3> names{"hdiff", "tridiagonal", "dot"};
/// The last is timed with flushed caches, where one more call would be warm, and so be less than its share.
constexpr int plantable = 2;

Job small_job(const std::string& name, Device device) {
  const Grid grid = device.is_gpu() ? Grid{512, 256, 32, Storage::aligned} : Grid{128, 64, 16, Storage::aligned};
  return job_of({name, &*std::ranges::find(workloads(), name, &Workload::name), grid, DType::f32}, device);
}

/// The slowdown is real work, which the comparison is not told of: the planted case does one call more.
std::vector<Benchmark> trial_cases(const Settings& settings) {
  std::vector<Benchmark> cases;
  cases.reserve(names.size());
  for (int n = 0; n < std::ssize(names); ++n) {
    cases.push_back({names[n], [=](Device device) {
                       Job job = small_job(names[n], device);
                       if (n >= plantable) return job;
                       job.is_warm = true;
                       job.run = [once = job.run, calls = settings.calls() + (n == settings.planted ? 1 : 0)] {
                         for (int call = 0; call < calls; ++call) once();
                       };
                       return job;
                     }});
  }
  return cases;
}

/// Copies memory on half of the CPU's threads, and on the GPU, in bursts of 2 to 500 ms with pauses half as long.
void be_busy(Device device) {
  const auto keep_copying = [](Device where, unsigned seed) {
    const runtime::cpu::ThreadLimit alone(1);
    const Array from = empty(DType::i32, {I.range(0, where.is_gpu() ? 1 << 26 : 1 << 23)}, where),
                to = empty_like(from);
    fill(from, 12345);
    std::mt19937 random(seed);
    const auto spell_ms = [&] { return 2 * std::pow(250, std::uniform_real_distribution()(random)); };
    for (pollfd parent{runtime::Child::own_socket, POLLIN, 0};
         poll(&parent, 1, static_cast<int>(spell_ms() / 2)) == 0;) {
      for (const double end = seconds_now() + spell_ms() / 1e3; seconds_now() < end;)
        copy(to, from), current_stream(where).synchronize();
    }
  };
  std::vector<std::jthread> threads((runtime::cpu::thread_count() + 1) / 2);
  std::random_device seeds;
  for (std::jthread& thread : threads) thread = std::jthread(keep_copying, Device::cpu(), seeds());
  if (device.is_gpu()) keep_copying(device, seeds());
}

struct Tally {
  int false_verdicts = 0, too_noisy = 0, found = 0, false_beside_planted = 0;

  void add(const Outcome& outcome, int planted) {
    bool is_false = false, is_noisy = false;
    for (int n = 0; n < std::ssize(outcome.cases); ++n) {
      const Comparison& own = outcome.cases[n];
      if (own.verdict == Verdict::not_compared) throw Error(fmt::format("{}: {}", own.name, own.reason));
      if (n == planted) {
        found += own.verdict == Verdict::slower && exit_status(outcome, false) == 1 ? 1 : 0;
        continue;
      }
      is_false = is_false || own.verdict == Verdict::faster || own.verdict == Verdict::slower || !own.changes.empty();
      is_noisy = is_noisy || own.verdict == Verdict::too_noisy;
    }
    (planted < 0 ? false_verdicts : false_beside_planted) += is_false ? 1 : 0;
    too_noisy += planted < 0 && is_noisy ? 1 : 0;
  }
};

void run_trial(const Settings& settings, Device device) {
  const auto started_with = [&](const std::string& option) {
    return Program{{std::filesystem::read_symlink("/proc/self/exe"), "bench", "trial", "--device", device.name(),
                    "--slowdown", fmt::to_string(settings.slowdown), option}};
  };
  std::FILE* stream = settings.json ? stderr : stdout;
  const runtime::TemporaryFolder folder;
  runtime::Child neighbour(started_with("--neighbour").words, folder.path() / "output");
  Tally tally;
  Json comparisons = Json::array();
  Machine machine;
  for (int run = 0; run < 2 * settings.runs; ++run) {
    const int planted = run % 2 == 0 ? -1 : run / 2 % plantable;
    const double start = seconds_now();
    const Outcome outcome = interleave(*remote_side(started_with("--planted=-1")),
                                       *remote_side(started_with(fmt::format("--planted={}", planted))),
                                       {.options = {.seconds = settings.seconds}});
    machine = outcome.base.machine;
    tally.add(outcome, planted);
    std::string line = fmt::format("{:3} {:20}{:4.0f} s", run / 2 + 1,
                                   planted < 0 ? "itself" : "slowed " + names[planted], seconds_now() - start);
    for (const Comparison& own : outcome.cases) {
      line += fmt::format("  {:.3f} ({:.3f} to {:.3f}) {:9}", own.ratio, own.low, own.high, name_of(own.verdict));
      comparisons.push_back({{"run", run},
                             {"name", own.name},
                             {"planted", planted >= 0 && own.name == names[planted]},
                             {"ratio", own.ratio},
                             {"low", own.low},
                             {"high", own.high},
                             {"verdict", name_of(own.verdict)}});
    }
    fmt::print(stream, "{}\n", line);
    (void)std::fflush(stream);
  }
  if (pollfd gone{neighbour.socket(), POLLIN, 0}; poll(&gone, 1, 0) != 0)
    throw Error("the neighbour ended early: " + runtime::read_file(folder.path() / "output").value_or(""));
  fmt::print(
      stream,
      "{0}, beside a busy neighbour:\n{1} of {2} comparisons with itself gave a false verdict, and {3} had a case "
      "too noisy to tell.\nA slowdown of {4:.1f}% was found in {5} of {2}, and {6} had a false verdict on another "
      "case.\n",
      machine.device, tally.false_verdicts, settings.runs, tally.too_noisy, 100.0 / settings.calls(), tally.found,
      tally.false_beside_planted);
  if (settings.json) {
    fmt::print("{}\n", text_of({{"trial_version", 1},
                                {"commit", built_commit},
                                {"device", machine.device},
                                {"runs", settings.runs},
                                {"slowdown", 1.0 / settings.calls()},
                                {"false_verdicts", tally.false_verdicts},
                                {"too_noisy", tally.too_noisy},
                                {"found", tally.found},
                                {"false_beside_planted", tally.false_beside_planted},
                                {"cases", comparisons}},
                               1));
  }
  if (20 * tally.false_verdicts > settings.runs || 20 * tally.found < 18 * settings.runs)
    throw Error("the trial allows 1 false verdict in 20, and needs 18 slowdowns in 20 found");
}

}  // namespace

void add_trial(CLI::App& bench) {
  const auto settings = std::make_shared<Settings>();
  CLI::App* trial = bench.add_subcommand("trial", "Count how often `compare` is right here, beside a busy neighbour");
  trial->add_option("--device", settings->device, "cpu, gpu or gpu:N; by default the best there is");
  trial->add_option("--runs", settings->runs, "Comparisons of each kind; by default 20")->check(CLI::Range(1, 10000));
  trial->add_option("--slowdown", settings->slowdown, "What is planted; by default 0.03 on a GPU and 0.1 on a CPU")
      ->check(CLI::Range(0.001, 1.0));
  trial->add_option("--seconds", settings->seconds, "When time is up for a case; by default 10");
  trial->add_flag("--json", settings->json, "Print JSON, and the table on standard error");
  trial->add_flag("--serve", settings->serves)->group("");
  trial->add_flag("--neighbour", settings->is_neighbour)->group("");
  trial->add_option("--planted", settings->planted)->group("");
  trial->callback([settings, trial] {
    refuse_earlier_options(*trial);
    const Device device = device_named(settings->device);
    if (settings->slowdown == 0) settings->slowdown = device.is_gpu() ? 0.03 : 0.1;
    if (settings->is_neighbour) return be_busy(device);
    if (!settings->serves) return run_trial(*settings, device);
    OwnSide side(trial_cases(*settings), device, built_commit);
    serve(side, device);
  });
}

}  // namespace squall::bench
