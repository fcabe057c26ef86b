// Repeats a step outside a program, where the host can decide when to stop.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/fork.hpp"
#include "squall/column/stepping.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/reduce.hpp"
#include "squall/program/jit.hpp"

namespace squall::column {
namespace {

using Arrays = std::map<std::string, Array>;
using Scales = std::map<std::string, double>;

/// The arrays that have elements, since the others have no largest one.
Arrays without_empty(Arrays arrays) {
  std::erase_if(arrays, [](const auto& item) { return item.second.size() == 0; });
  return arrays;
}

Arrays copy_of(const Arrays& arrays) {
  const auto& program =
      core::made_once([] { return jit("converge", {"state"}, [](const State& state) { return state; }); });
  return arrays.empty() ? arrays : program(arrays);
}

Field largest_change(const State& before, const State& after, const State& scales) {
  Field largest = 0.0;
  for (const auto& [name, field] : after) {
    const Field moved = cast(max(abs(field - before.at(name))), DType::f64);
    const Field size = max(cast(max(max(abs(field), abs(before.at(name)))), DType::f64), scales.at(name));
    largest = max(largest, where(moved == 0, 0, moved / size));
  }
  return largest;
}

double measure_change(const Arrays& before, const Arrays& after, const Scales& scales) {
  const auto& program = core::made_once([] { return jit("converge", {"before", "after", "scales"}, largest_change); });
  return after.empty() ? 0 : program(before, after, scales).item<double>();
}

bool have_same_ranges(const Array& a, const Array& b) { return std::ranges::is_permutation(a.ranges(), b.ranges()); }

/// With an entry for every variable.
Scales completed(Scales scales, const Arrays& guess) {
  for (const auto& [name, scale] : scales) {
    if (!guess.contains(name))
      throw ArgumentError(fmt::format("converge got a scale for '{}', which the guess lacks", name));
    if (!(scale >= 0 && std::isfinite(scale)))
      throw ArgumentError(fmt::format("converge needs finite scales >= 0, but that of '{}' is {}", name, scale));
  }
  for (const auto& [name, array] : guess) scales.emplace(name, 0);
  return scales;
}

}  // namespace

Converged converge(const std::function<Arrays(const Arrays&)>& step, const Arrays& guess, double tolerance,
                   int max_steps, const Scales& scales) {
  if (!step) throw ArgumentError("converge needs a function as its step");
  if (!(tolerance >= 0)) throw ArgumentError(fmt::format("converge needs a tolerance >= 0, but got {}", tolerance));
  if (max_steps < 1) throw ArgumentError(fmt::format("converge needs max_steps >= 1, but got {}", max_steps));
  const Scales least_sizes = completed(scales, guess);
  Converged result{guess};
  while (result.steps < max_steps && !result.met_tolerance && std::isfinite(result.change)) {
    // A step may overwrite its argument, which would look like no change.
    const Arrays before = copy_of(without_empty(result.state));
    for (const auto& [name, array] : step(result.state)) {
      if (!guess.contains(name))
        throw ArgumentError(fmt::format("the step of converge returned '{}', which the guess lacks", name));
      if (!have_same_ranges(array, guess.at(name)))
        throw ArgumentError(fmt::format("the step of converge changed the ranges of '{}'", name));
      result.state.at(name) = array;
    }
    ++result.steps;
    result.change = measure_change(before, without_empty(result.state), least_sizes);
    result.met_tolerance = result.change <= tolerance && std::isfinite(result.change);
  }
  return result;
}

}  // namespace squall::column
