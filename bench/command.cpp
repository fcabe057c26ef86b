#include "command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "column/measure.hpp"
#include "commit.hpp"
#include "fresh_process.hpp"
#include "latency.hpp"
#include "nufft/hooks.hpp"
#include "nufft/measure.hpp"
#include "program/hooks.hpp"
#include "runtime/files.hpp"
#include "scale.hpp"
#include "schedule/choices.hpp"
#include "timing.hpp"
#include "vortex/measure.hpp"

namespace squall::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

struct Options {
  std::string filter;
  std::string device;
  bool json = false;
  bool list = false;
  std::string in_this_process;
  std::string finufft;
  double upsampfac = 0;
  bool plain_gpu = false;
};

class Benchmark {
 public:
  Benchmark(const Options& options, const std::optional<Peers>& peers)
      : options_(options), peers_(peers), device_(options.device.empty() ? best_device() : Device(options.device)) {}

  void run() {
    if (!options_.in_this_process.empty()) return run_here(options_.in_this_process);
    std::vector<Case> cases = all_cases();
    std::erase_if(cases, [&](const Case& test) {
      return !is_chosen(test.name) || (peers_ && (!test.choices.empty() || peers_->on_grid(test, device_).empty()));
    });
    std::vector<std::string> names(cases.size());
    std::ranges::transform(cases, names.begin(), &Case::name);
    std::vector<MeshCase> on_meshes = mesh_cases();
    std::erase_if(on_meshes, [&](const MeshCase& test) {
      return !is_chosen(test.name) || (peers_ && (!test.choices.empty() || peers_->on_mesh(test, device_).empty()));
    });
    std::ranges::transform(on_meshes, std::back_inserter(names), &MeshCase::name);
    std::vector<ColumnCase> on_columns = column_cases();
    std::erase_if(on_columns, [&](const ColumnCase& test) { return !is_chosen(test.name) || peers_; });
    std::ranges::transform(on_columns, std::back_inserter(names), &ColumnCase::name);
    std::vector<NufftCase> transforms = nufft_cases();
    std::erase_if(transforms, [&](const NufftCase& test) { return !is_chosen(test.name) || peers_; });
    std::ranges::transform(transforms, std::back_inserter(names), &NufftCase::name);
    std::vector<std::string> decodings = vortex_cases();
    std::erase_if(decodings, [&](const std::string& name) { return !is_chosen(name) || peers_; });
    names.insert(names.end(), decodings.begin(), decodings.end());
    for (const char* name : {"latency/first-call", "latency/first-call-cached", "latency/repeated-call"}) {
      if (is_chosen(name) && !peers_) names.emplace_back(name);
    }
    for (const std::string& name : scale_cases()) {
      if (is_chosen(name) && !peers_) names.push_back(name);
    }
    if (names.empty()) throw ArgumentError(fmt::format("no case has '{}' in its name; see --list", options_.filter));
    if (options_.list)
      return fmt::print("{}\n", options_.json ? Json(names).dump(2) : fmt::format("{}", fmt::join(names, "\n")));

    copy_bandwidth_ = measure_copy_bandwidth(device_);
    show(fmt::format("{}: a copy moves {:.0f} GB/s\n{:46}{:>10}{:>9}{:>9}{:>10}", describe(device_),
                     copy_bandwidth_ / 1e9, "case", "ms", "GB/s", "of copy", "of floor"));
    for (const Case& test : cases) run_case(test);
    for (const MeshCase& test : on_meshes) run_mesh(test);
    for (const ColumnCase& test : on_columns) run_column(test);
    for (const NufftCase& test : transforms) run_nufft(test);
    for (const std::string& name : decodings) run_vortex(name);
    if (!peers_) run_latencies(), run_scales();
    if (options_.json) {
      const Json report{{"format_version", format_version},
                        {"commit", commit},
                        {"device", describe(device_)},
                        {"copy_gb_per_s", copy_bandwidth_ / 1e9},
                        {"cases", results_}};
      fmt::print("{}\n", report.dump(2));
    }
    if (!all_verified_) throw Error("some results differ from their references, and were not timed");
  }

 private:
  bool is_chosen(std::string_view name) const { return name.find(options_.filter) != std::string_view::npos; }

  /// With --json the table shows progress on standard error.
  void show(const std::string& line) const {
    std::FILE* stream = options_.json ? stderr : stdout;
    fmt::print(stream, "{}\n", line);
    (void)std::fflush(stream);
  }

  Json outcome(const std::string& name, std::optional<double> ms, const std::string& remark = "") {
    all_verified_ = all_verified_ && ms;
    show(ms ? fmt::format("{:46}{:10.4f}{}", name, *ms, remark) : fmt::format("{:46}  WRONG RESULT", name));
    return {{"name", name}, {"median_ms", ms ? Json(*ms) : Json()}, {"verified", ms.has_value()}};
  }

  void run_case(const Case& test) {
    const Arrays inputs = make_inputs(test);
    const Arrays reference = compute_reference(test, inputs);
    Json result = run_squall(test, inputs, reference);
    for (const Peer& peer : peers_ ? peers_->on_grid(test, device_) : std::vector<Peer>()) {
      run_peer(
          peer.name, peer.prepare(test, inputs), [&](const Array& got) { return agrees({got}, reference); }, result);
    }
    results_.push_back(result);
  }

  void run_peer(const std::string& name, const PeerRun& prepared, const std::function<bool(const Array&)>& is_right,
                Json& result) {
    prepared.run();
    std::optional<double> ms;
    if (is_right(prepared.result())) ms = median_ms(device_, prepared.restore, prepared.run);
    const bool compares = ms && result["verified"];
    const std::string ratio =
        compares ? fmt::format("  {:.2f} times Squall's", *ms / result["median_ms"].get<double>()) : "";
    result["peers"].push_back(outcome("  " + name, ms, ratio));
    result["peers"].back()["name"] = name;
  }

  void run_mesh(const MeshCase& test) {
    const MeshWork work(test, device_);
    const Runner runner = work.make_runner();
    const Arrays outputs{work.output};
    const auto run = [&] { runner.run(outputs, work.placed); };
    run_with_choices(test.choices, run);
    Json result = work.agrees(work.output) ? against_floors(test.name,
                                                            median_ms(
                                                                device_, [] {}, run),
                                                            work.least_bytes(), 0, runner.explain(outputs, work.placed))
                                           : outcome(test.name, std::nullopt);
    for (const MeshPeer& peer : peers_ ? peers_->on_mesh(test, device_) : std::vector<MeshPeer>())
      run_peer(
          peer.name, peer.prepare(work), [&](const Array& got) { return work.agrees(got); }, result);
    results_.push_back(result);
  }

  void run_column(const ColumnCase& test) {
    const auto [ms, least_bytes, explanation, details, remarks, stand_ins_are_right] = measure_column(test, device_);
    results_.push_back(ms ? against_floors(test.name, *ms, least_bytes, 0, explanation) : outcome(test.name, ms));
    results_.back().update(details);
    show(remarks);
    all_verified_ = all_verified_ && stand_ins_are_right;
  }

  static void run_with_choices(const std::string& choices, const std::function<void()>& run) {
    program::hooks().choices = schedule::parse_choices(choices);
    run();
    program::hooks().choices = {};
  }

  Json run_squall(const Case& test, const Arrays& inputs, const Arrays& reference) {
    const Placed placed(test, inputs, device_);
    const Runner runner = test.workload->make_runner();
    const auto run = [&] { runner.run(placed.outputs, placed.inputs); };
    run_with_choices(test.choices, run);
    if (!agrees(placed.outputs, reference, test.workload->is_exact)) return outcome(test.name, std::nullopt);
    const double ms = median_ms(
        device_, [&] { placed.restore(); }, run);

    if (!arithmetic_rates_.contains(test.dtype))
      arithmetic_rates_[test.dtype] = measure_arithmetic_rate(device_, test.dtype);
    const auto points = static_cast<double>(test.grid.points());
    const double arithmetic_ms = test.workload->operations * points / arithmetic_rates_[test.dtype] * 1e3;
    Json result =
        against_floors(test.name, ms, test.least_bytes(), arithmetic_ms, runner.explain(placed.outputs, placed.inputs));
    result.update({{"arithmetic_floor_ms", arithmetic_ms}, {"ns_per_point", ms * 1e6 / points}});
    return result;
  }

  Json against_floors(const std::string& name, double ms, std::int64_t least_bytes, double arithmetic_ms,
                      const Explanation& explanation) {
    const double bandwidth = static_cast<double>(least_bytes) / ms * 1e3;
    const double memory_ms = static_cast<double>(least_bytes) / copy_bandwidth_ * 1e3;
    Json result = outcome(name, ms,
                          fmt::format("{:9.1f}{:8.0f}%{:9.0f}%", bandwidth / 1e9, 100 * memory_ms / ms,
                                      100 * std::max(memory_ms, arithmetic_ms) / ms));
    result.update({{"gb_per_s", bandwidth / 1e9},
                   {"share_of_copy", memory_ms / ms},
                   {"memory_floor_ms", memory_ms},
                   {"kernels", explanation.kernels.size()},
                   {"registers", explanation.kernels.front().registers},
                   {"scratch_bytes", explanation.scratch_bytes}});
    return result;
  }

  Json nufft_outcome(const std::string& name, const NufftTimes& times, bool verified) {
    const std::string memory =
        device_.is_gpu() ? fmt::format("{:.1f} MiB, ", static_cast<double>(times.peak_bytes) / (1 << 20)) : "";
    Json result = outcome(name, verified ? std::optional(times.execute_ms) : std::nullopt,
                          fmt::format("  {:.3f} with setpts, error {:.1e}, {}{}", times.with_points_ms, times.error,
                                      memory, times.choice));
    result.update({{"name", name.substr(name.find_first_not_of(' '))},
                   {"with_setpts_ms", times.with_points_ms},
                   {"tolerance", times.tolerance},
                   {"error", times.error},
                   {"choice", times.choice}});
    if (device_.is_gpu()) result["peak_bytes"] = times.peak_bytes;
    return result;
  }

  void run_nufft(const NufftCase& test) {
    nufft::hooks().is_plain_gpu = options_.plain_gpu;
    const NufftReport report = measure_nufft(test, device_, options_.finufft, options_.upsampfac);
    Json result = nufft_outcome(test.name, report.squall, report.verified);
    if (report.peer)
      result["peers"].push_back(nufft_outcome(device_.is_gpu() ? "  cuFINUFFT" : "  FINUFFT", *report.peer, true));
    if (report.matched) result["at_peers_error"] = nufft_outcome("  Squall at no worse error", *report.matched, true);
    results_.push_back(result);
  }

  void run_vortex(const std::string& name) {
    const VortexReport report = measure_vortex(name, device_, copy_bandwidth_);
    results_.push_back(outcome(name, report.ms, report.remark));
    results_.back().update(report.details);
  }

  void run_latencies() {
    if (is_chosen("latency/first-call-cached")) {
      const FirstCalls first = time_first_calls(device_);
      if (is_chosen("latency/first-call")) results_.push_back(outcome("latency/first-call", first.compiling_ms));
      results_.push_back(outcome("latency/first-call-cached", first.cached_ms));
    }
    if (is_chosen("latency/repeated-call")) {
      const auto [verified, call_ms, bare_ms] = time_repeated_call(device_);
      const std::string remark =
          device_.is_gpu() ? fmt::format("  {:.2f} us more than a bare launch", (call_ms - bare_ms) * 1e3) : "";
      results_.push_back(outcome("latency/repeated-call", verified ? std::optional(call_ms) : std::nullopt, remark));
      if (device_.is_gpu()) results_.back()["bare_launch_ms"] = bare_ms;
    }
  }

  void run_here(const std::string& name) const {
    if (run_column_part(name, device_)) return;
    if (name == "latency") return fmt::print("{}\n", time_first_call(device_).value_or(-1));
    if (const std::optional<Scale> scale = measure_scale(name, device_)) {
      fmt::print("{} {} {} {} {}\n", scale->ms, scale->mebibytes, scale->nodes, scale->kernels, scale->compilations);
    }
  }

  void run_scales() {
    for (const std::string& name : scale_cases()) {
      if (!is_chosen(name)) continue;
      const runtime::TemporaryFolder cache;
      std::istringstream output(run_in_new_process(name, device_, cache.path()));
      Scale scale;
      output >> scale.ms >> scale.mebibytes >> scale.nodes >> scale.kernels >> scale.compilations;
      const std::string counts = scale.nodes > 0 ? fmt::format(", {} nodes, {} kernels", scale.nodes, scale.kernels)
                                 : scale.compilations > 0 ? fmt::format(", {} compilations", scale.compilations)
                                                          : "";
      results_.push_back(outcome(name, output ? std::optional(scale.ms) : std::nullopt,
                                 fmt::format("  {:.1f} MiB{}", scale.mebibytes, counts)));
      results_.back().update({{"memory_mib", scale.mebibytes},
                              {"nodes", scale.nodes},
                              {"kernels", scale.kernels},
                              {"compilations", scale.compilations}});
    }
  }

  const Options& options_;
  const std::optional<Peers>& peers_;
  Device device_;
  double copy_bandwidth_ = 0;
  std::map<DType, double> arithmetic_rates_;
  Json results_ = Json::array();
  bool all_verified_ = true;
};

}  // namespace

void add_command(CLI::App& app, const std::optional<Peers>& peers) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("bench", "Check and time the benchmark cases");
  command->add_option("filter", options->filter, "Run only the cases with this text in their names");
  command->add_option("--device", options->device, "cpu, gpu or gpu:N; by default the best there is");
  command->add_flag("--json", options->json, "Report as JSON");
  command->add_flag("--list", options->list, "Print the cases' names and run nothing");
  command->add_option("--finufft", options->finufft, "Time this libcufinufft or libfinufft beside each NUFFT case")
      ->check(CLI::ExistingFile);
  command->add_option("--upsampfac", options->upsampfac, "Make NUFFT cases use this upsampling");
  command->add_flag("--plain-gpu", options->plain_gpu, "Make NUFFT cases run as on a GPU without fast tensor cores");
  command->add_option("--in-this-process", options->in_this_process)->group("");  // how the benchmark starts itself
  command->callback([options, peers] { Benchmark(*options, peers).run(); });
}

int run_command_line(CLI::App& app, int argc, char** argv) {
  try {
    app.require_subcommand(1);
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", app.get_name(), error.what());
    return 1;
  }
}

}  // namespace squall::bench
