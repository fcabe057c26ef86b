#include "program/tune.hpp"

#include <fmt/format.h>

#include <chrono>
#include <set>

#include "core/interrupt.hpp"
#include "program/executable.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/profiling.hpp"
#include "schedule/choices.hpp"
#include "squall/core/error.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::program {
namespace {

constexpr int record_version = 1;
/// A smaller gain may be noise.
constexpr double least_gain = 0.03;
constexpr int samples = 7;

std::string record_key(Device device, const Draft& usual) {
  const std::string& model = device.is_gpu() ? runtime::gpu::properties(device).name : runtime::cpu::properties().name;
  return fmt::format("tuning {}\n{}\n{}", record_version, model, usual.source.text);
}

/// Runs a call many times, each from the outputs that the user gave, and leaves those as they were.
class Stopwatch {
 public:
  Stopwatch(Device device, const detail::Request& request, std::span<const TableUse> tables, const Executable& usual)
      : device_(device), call_(request), results_(usual.allocate_results()) {
    for (const detail::Argument& output : call_.outputs())
      copy(originals_.emplace_back(empty_like(*output.array, device)), *output.array);
    call_.place_tables(tables);
    call_.add_results(results_);
  }

  double time(const Executable& executable) {
    std::vector<double> times;
    try {
      times = sample([&] { executable.run(call_); });
    } catch (...) {
      restore();
      throw;
    }
    restore();
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

 private:
  void restore() {
    for (std::size_t n = 0; n < originals_.size(); ++n) copy(*call_.outputs()[n].array, originals_[n]);
  }

  std::vector<double> sample(const std::function<void()>& run) {
    run();
    if (device_.is_gpu())
      return runtime::gpu::time_on_device(
          device_, samples, [&] { restore(); }, run);
    std::vector<double> times(samples);
    for (double& time : times) {
      restore();
      const auto start = std::chrono::steady_clock::now();
      run();
      time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    return times;
  }

  Device device_;
  Call call_;
  std::vector<Array> results_, originals_;
};

}  // namespace

std::pair<Tuning, Draft> find_fastest(std::string_view name, const Binding& binding, const Draft& usual,
                                      const detail::Request& request, std::span<const TableUse> tables) {
  const Device device = binding.device;
  const auto build = [&](const Draft& draft) {
    std::shared_ptr<Kernels> kernels = Kernels::load(device, draft);
    if (!kernels) throw CompileError("tuning needs a compiler, and none was found");
    return Executable(binding, draft, std::move(kernels));
  };
  const Executable first = build(usual);
  Stopwatch stopwatch(device, request, tables, first);
  (void)stopwatch.time(first);  // wakes the device and its clocks
  Tuning tuning{1, stopwatch.time(first)};
  tuning.best_ms = tuning.default_ms;
  Draft best = usual;
  std::set<std::string> tried{usual.source.text};
  for (const std::vector<std::string>& group : schedule::choices_worth_trying(usual.plan, device.is_gpu())) {
    std::vector<Draft> drafts;
    for (const std::string& change : group) {
      Draft draft(name, binding, schedule::parse_choices(change, best.choices));
      if (tried.insert(draft.source.text).second) drafts.push_back(std::move(draft));
    }
    std::vector<std::optional<Executable>> builds(drafts.size());
    core::run_side_by_side(drafts.size(), static_cast<int>(drafts.size()),
                           [&](std::size_t n) { builds[n] = build(drafts[n]); });
    for (std::size_t n = 0; n < drafts.size(); ++n) {
      core::check_interrupt();
      try {
        const Executable& candidate = *builds[n];
        ++tuning.candidates;
        const auto is_faster = [&](double ms) { return ms < tuning.best_ms * (1 - least_gain); };
        if (!is_faster(stopwatch.time(candidate))) continue;
        if (const double again = stopwatch.time(candidate); is_faster(again))
          std::tie(tuning.best_ms, best) = std::pair(again, drafts[n]);
      } catch (const MemoryError&) {
        continue;  // it needs more scratch memory than there is
      }
    }
  }
  runtime::DiskCache::from_environment().save(record_key(device, usual), schedule::describe(best.choices));
  return {tuning, best};
}

std::optional<schedule::Choices> recall_tuning(Device device, const Draft& usual) {
  const std::optional<std::string> record = runtime::DiskCache::from_environment().load(record_key(device, usual));
  if (!record) return std::nullopt;
  try {
    return schedule::parse_choices(*record);
  } catch (const ArgumentError&) {
    return std::nullopt;  // from a version with other choices
  }
}

}  // namespace squall::program
