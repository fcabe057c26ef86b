#include "simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "checkpoint.hpp"
#include "flow.hpp"
#include "progress.hpp"
#include "rain.hpp"
#include "start.hpp"

namespace squall::atmosphere {
namespace {

using Clock = std::chrono::steady_clock;

/// No case has a wind near that of sound.
constexpr double wildest_wind = 300;
/// A GPU is waited for only this often.
constexpr std::int64_t steps_between_looks = 16;
constexpr std::int64_t most_samples = 200;

/// `failed_step`, or if that is 0 and the state makes no sense, `step`.
Field note_failure(const Field& failed_step, const Field& step, const State& state, const State& background) {
  const State whole = add_background(state, background);
  Field is_sound = whole.at("rho") > 0;
  for (const auto& [name, x] : whole) {
    is_sound = is_sound & (name == "u" || name == "w" ? abs(x) < wildest_wind : isfinite(x));
  }
  return where((failed_step == 0) & !all(is_sound), step, failed_step);
}

State observables(State state, State background) {
  for (State* fields : {&state, &background}) {
    for (auto& [name, x] : *fields) x = cast<double>(x);
  }
  const column::Grid grid(background.at("faces"), Z);
  State whole = add_background(state, background);
  const Air air(centre_wind(whole), grid);
  // The background holds no water of its own, so only dry air is compared with it.
  if (!air.humidity) {
    background.emplace("w", 0 * grid.faces);
    whole.emplace("theta", air.virtual_theta - Air(background, grid).virtual_theta);
  }
  whole.insert({{"faces", grid.faces}, {"pressure", air.pressure}, {"temperature", air.temperature}});
  return whole;
}

double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

/// On the CPU of the first rank.
Arrays gathered(Arrays arrays) {
  for (auto& [name, values] : arrays) values = distributed::gather(values);
  return arrays;
}

Array as_line(const std::vector<double>& values) {
  return asarray(values, {Dim("sample").range(0, std::ssize(values))});
}

void save(const Setup& setup, std::int64_t step, const Arrays& state, const Run& run, bool is_first) {
  Arrays whole = gathered(state);
  whole.insert({{"sampled_times", as_line(run.times)}, {"sampled_precipitation", as_line(run.precipitation)}});
  if (is_first) write_checkpoint(setup, step, whole);
}

void restore(const Setup& setup, const std::optional<distributed::Decomposition>& split, const Arrays& state,
             Run& run) {
  Arrays saved;
  const auto take = [&](const std::string& name) {
    if (!saved.contains(name))
      throw FileError(fmt::format("cannot restart from '{}': it has no '{}'", setup.restart, name));
    return saved.at(name);
  };
  const bool is_first = !split || split->communicator().rank() == 0;
  if (is_first) {
    saved = read_arrays(setup.restart);
    run.times = take("sampled_times").to_vector<double>();
    run.precipitation = take("sampled_precipitation").to_vector<double>();
  }
  for (const auto& [name, values] : state) {
    const Array whole = is_first ? take(name) : Array();
    copy(values, split ? distributed::scatter(whole, *split) : whole);
  }
}

}  // namespace

Run simulate(const Setup& setup, const apps::Ranks& ranks) {
  const Clock::time_point started = Clock::now();
  const bool is_first = apps::is_first(ranks), is_moist = setup.problem.feature == Feature::precipitation;
  Progress progress(setup.problem.name, setup.steps - setup.steps_done, is_first);
  const auto advance = jit("step", {"state", "background", "dt"}, [&](const State& at, const State& rest, Field dt) {
    return is_moist ? step_rain(at, rest, dt) : step_flow(at, rest, dt, setup);
  });
  const auto watch = jit("watch", note_failure);
  const auto observe = jit("observe", observables);

  std::optional<distributed::Decomposition> split;
  if (ranks) split.emplace(*ranks, std::vector{X.range(0, setup.columns)});
  const Start start = make_start(setup, split);
  Arrays state = start.state, next;
  for (const auto& [name, values] : state) next.emplace(name, empty_like(values));
  const Array failed_step = asarray(std::vector<std::int64_t>{0}, {}).to(setup.device);

  Run run;
  run.ranks = ranks ? ranks->size() : 1;
  const auto snapshot = [&] { return gathered(observe(state, start.background)); };
  const auto sample = [&](std::int64_t step) {
    const Arrays fields = snapshot();
    if (!is_first) return;
    run.times.push_back(static_cast<double>(step) * setup.dt);
    std::ranges::transform(fields.at("rain").to_vector<double>(), fields.at("snow").to_vector<double>(),
                           std::back_inserter(run.precipitation), std::plus());
  };
  // A run that is cut short and restarted has the samples of one that is not.
  const std::int64_t steps_between_samples =
      std::llround(std::min(setup.whole_time / setup.dt, 1e15)) / most_samples + 1;
  run.first = snapshot();
  if (is_moist) sample(0);
  if (!setup.restart.empty()) restore(setup, split, state, run);
  if (setup.steps > setup.steps_done) {
    // These compile, so that the steps are timed alone.
    advance.explain_into(next, state, start.background, setup.dt);
    watch.explain_into(failed_step, failed_step, setup.steps, state, start.background);
  }

  const Clock::time_point compiled = Clock::now();
  progress.show(0);
  const bool saves = !setup.checkpoint.empty();
  for (std::int64_t step = setup.steps_done + 1; step <= setup.steps; ++step) {
    advance.into(next, state, start.background, setup.dt);
    std::swap(state, next);
    watch.into(failed_step, failed_step, step, state, start.background);
    if (is_moist && step % steps_between_samples == 0) sample(step);
    const bool is_due = saves && step % setup.checkpoint_every == 0 && step < setup.steps;
    if (setup.device.is_gpu() && step % steps_between_looks != 0 && step < setup.steps && !is_due) continue;
    if (const auto failed = failed_step.item<std::int64_t>(); failed != 0) {
      throw Error(fmt::format("{} blew up at step {} of {}, after {:g} s. Try a --dt below {:g}.", setup.problem.name,
                              failed, setup.steps, static_cast<double>(failed) * setup.dt, setup.dt));
    }
    if (is_due) save(setup, step, state, run, is_first);
    progress.show(step - setup.steps_done);
  }
  run.setup_seconds = seconds_between(started, compiled);
  run.step_seconds = seconds_between(compiled, Clock::now());
  if (saves) save(setup, setup.steps, state, run, is_first);
  run.last = snapshot();
  const Arrays whole = gathered(state);
  if (is_first) run.checksum = checksum_of(whole);
  return run;
}

}  // namespace squall::atmosphere
