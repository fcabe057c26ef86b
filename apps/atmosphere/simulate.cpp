#include "simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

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

}  // namespace

Run simulate(const Setup& setup) {
  const Clock::time_point started = Clock::now();
  Progress progress(setup.problem.name, setup.steps);
  const bool is_moist = setup.problem.feature == Feature::precipitation;
  const auto advance = jit("step", {"state", "background", "dt"}, [&](const State& at, const State& rest, Field dt) {
    return is_moist ? step_rain(at, rest, dt) : step_flow(at, rest, dt, setup);
  });
  const auto watch = jit("watch", note_failure);
  const auto observe = jit("observe", observables);

  const Start start = make_start(setup);
  Arrays state = start.state, next;
  for (const auto& [name, values] : state) next.emplace(name, empty_like(values));
  const Array failed_step = asarray(std::vector<std::int64_t>{0}, {}).to(setup.device);

  Run run;
  const auto snapshot = [&] {
    Arrays fields = observe(state, start.background);
    for (auto& [name, values] : fields) values = values.to("cpu");
    return fields;
  };
  const auto sample = [&](std::int64_t step) {
    const Arrays fields = snapshot();
    run.times.push_back(static_cast<double>(step) * setup.dt);
    std::ranges::transform(fields.at("rain").to_vector<double>(), fields.at("snow").to_vector<double>(),
                           std::back_inserter(run.precipitation), std::plus());
  };
  const std::int64_t steps_between_samples = setup.steps / most_samples + 1;
  run.first = snapshot();
  if (is_moist) sample(0);
  if (setup.steps > 0) {
    // These compile, so that the steps are timed alone.
    advance.explain_into(next, state, start.background, setup.dt);
    watch.explain_into(failed_step, failed_step, setup.steps, state, start.background);
  }

  const Clock::time_point compiled = Clock::now();
  progress.show(0);
  for (std::int64_t step = 1; step <= setup.steps; ++step) {
    advance.into(next, state, start.background, setup.dt);
    std::swap(state, next);
    watch.into(failed_step, failed_step, step, state, start.background);
    if (is_moist && step % steps_between_samples == 0) sample(step);
    if (setup.device.is_gpu() && step % steps_between_looks != 0 && step < setup.steps) continue;
    if (const auto failed = failed_step.item<std::int64_t>(); failed != 0) {
      throw Error(fmt::format("{} blew up at step {} of {}, after {:g} s. Try a --dt below {:g}.", setup.problem.name,
                              failed, setup.steps, static_cast<double>(failed) * setup.dt, setup.dt));
    }
    progress.show(step);
  }
  run.setup_seconds = seconds_between(started, compiled);
  run.step_seconds = seconds_between(compiled, Clock::now());
  run.last = snapshot();
  return run;
}

}  // namespace squall::atmosphere
