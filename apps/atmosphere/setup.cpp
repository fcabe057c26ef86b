#include "setup.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "checkpoint.hpp"
#include "report.hpp"

namespace squall::atmosphere {
namespace {

/// The widest stencil reads three cells to each side.
constexpr double fewest_cells = 4;
// Beyond these, a run takes days on any one device.
constexpr double most_steps = 1e8, most_cell_steps = 1e13;
constexpr double most_levels = 1e5;
/// The state, the stages, scratch memory and the results.
constexpr double bytes_per_cell = 600;

/// Of the fastest signal along x. By linear analysis of the scheme on a C-grid, sound is stable to 0.89 in cells that
/// are up to a tenth wider than high, and to 0.7 in flatter ones.
constexpr double sound_courant = 1, flat_sound_courant = 0.78, flat_aspect = 1.1;
/// Sound at 300 K, and a wind.
constexpr double fastest_signal = 350 + 40;
constexpr double vertical_courant = 0.5;
/// Of the viscosity times the step, times the sum of the inverse squares of a cell's sides. It is stable to 0.69.
constexpr double viscous_limit = 0.25;

void require_positive(const char* option, const std::optional<double>& value, const char* unit) {
  if (value && !(*value > 0 && std::isfinite(*value))) {
    throw ArgumentError(fmt::format("{} must be a positive number of {}, but is {}", option, unit, *value));
  }
}

void check_values(const Request& request) {
  require_positive("--dx", request.dx, "metres");
  require_positive("--dz", request.dz, "metres");
  require_positive("--dt", request.dt, "seconds");
  require_positive("--time", request.time, "seconds");
  if (request.steps.value_or(0) < 0) {
    throw ArgumentError(fmt::format("--steps must be 0 or more, but is {}", *request.steps));
  }
  if (request.checkpoint_every < 1) {
    throw ArgumentError(fmt::format("--checkpoint-every must be 1 or more, but is {}", request.checkpoint_every));
  }
  if (const std::string precision = request.precision.value_or("f64"); precision != "f32" && precision != "f64") {
    throw ArgumentError(fmt::format("--precision must be f32 or f64, but is '{}'", precision));
  }
}

double count_cells(const char* option, double side, double length) {
  const double count = std::round(length / side);
  if (count < fewest_cells) {
    throw ArgumentError(fmt::format("{} is {:g}, which leaves fewer than {} cells in {:g} m. Make it at most {:g}.",
                                    option, side, fewest_cells, length, length / fewest_cells));
  }
  return count;
}

void check_size(double columns, double levels) {
  const double needed = columns * levels * bytes_per_cell;
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (needed > memory) {
    throw ArgumentError(
        fmt::format("{:g} by {:g} cells need about {:.3g} GB, but this machine has {:.3g} GB. Raise --dx or --dz.",
                    columns, levels, needed / 1e9, memory / 1e9));
  }
  if (levels > most_levels) {
    throw ArgumentError(fmt::format("{:g} levels are more than the limit of {:g}. Raise --dz.", levels, most_levels));
  }
}

void choose_grid(const Request& request, Setup& setup) {
  const Case& problem = setup.problem;
  if (problem.is_stretched && request.dz) {
    throw ArgumentError(fmt::format("{} has {} fixed levels, so it takes no --dz", problem.name, Stretching::levels));
  }
  const double dx = request.dx.value_or(problem.dx);
  const double columns = problem.columns > 0 ? problem.columns : count_cells("--dx", dx, problem.width);
  const double levels = problem.is_stretched ? Stretching::levels
                                             : count_cells(request.dz ? "--dz" : "--dz, which follows --dx,",
                                                           request.dz.value_or(dx), problem.height);
  check_size(columns, levels);
  setup.columns = static_cast<std::int64_t>(columns);
  setup.levels = static_cast<std::int64_t>(levels);
  setup.dx = problem.columns > 0 ? dx : problem.width / columns;
  setup.dz = problem.is_stretched ? Stretching::lowest : problem.height / levels;
}

/// Vertical sound is implicit, and sets no limit.
double stable_step(const Setup& setup) {
  const Case& problem = setup.problem;
  double dt = problem.longest_step;
  const double courant = setup.dx > flat_aspect * setup.dz ? flat_sound_courant : sound_courant;
  if (setup.columns > 1) dt = std::min(dt, courant * setup.dx / fastest_signal);
  if (problem.vertical_speed > 0) dt = std::min(dt, vertical_courant * setup.dz / problem.vertical_speed);
  if (problem.viscosity > 0) {
    dt = std::min(dt, viscous_limit / problem.viscosity / (std::pow(setup.dx, -2) + std::pow(setup.dz, -2)));
  }
  return dt;
}

void choose_steps(const Request& request, const std::optional<Origin>& origin, Setup& setup) {
  const double time = request.time.value_or(setup.problem.time);
  // A step that divides the time but for rounding must not add another.
  double steps = std::max(1.0, std::ceil(time / request.dt.value_or(stable_step(setup)) * (1 - 1e-12)));
  if (!std::isfinite(steps)) throw ArgumentError("the step is too short to count. Raise --dt or --dx.");
  setup.dt = time / steps;
  setup.end_time = time;
  if (origin && origin->dt != setup.dt && origin->dt <= request.dt.value_or(HUGE_VAL) * (1 + 1e-9)) {
    setup.dt = origin->dt;
    steps = std::ceil(time / setup.dt * (1 - 1e-12));
    setup.end_time = steps * setup.dt;
  }
  setup.whole_time = time;
  if (request.steps && static_cast<double>(*request.steps) < steps) {
    steps = static_cast<double>(*request.steps);
    setup.end_time = steps * setup.dt;
  }
  const auto cells = static_cast<double>(setup.columns * setup.levels);
  if (steps > most_steps || steps * cells > most_cell_steps) {
    throw ArgumentError(fmt::format(
        "{:.3g} steps on {:.3g} cells would take days. Raise --dx or --dt, or end early with --time or --steps.", steps,
        cells));
  }
  setup.steps = static_cast<std::int64_t>(steps);
}

void take_defaults(const Origin& origin, const Case& problem, Request& request) {
  if (origin.name != problem.name) {
    throw ArgumentError(fmt::format("'{}' is a checkpoint of {}, not of {}", request.restart,
                                    apps::printable(origin.name), problem.name));
  }
  if (!request.dz && !request.dx && !problem.is_stretched) request.dz = origin.dz;
  if (!request.dx) request.dx = origin.dx;
  if (!request.time) request.time = origin.time;
  if (!request.precision) request.precision = origin.precision;
}

void require_same_run(const Origin& origin, const Setup& setup) {
  const auto require = [&](std::string_view what, const auto& saved, const auto& asked) {
    if (saved == asked) return;
    throw ArgumentError(fmt::format("'{}' has {} for {}, but the options give {}. Leave them out to go on as it began.",
                                    setup.restart, saved, what, asked));
  };
  require("the columns", origin.columns, setup.columns);
  require("their width", origin.dx, setup.dx);
  require("the levels", origin.levels, setup.levels);
  require("the precision", origin.precision, name_of(setup.dtype));
  require("the seconds of a step", origin.dt, setup.dt);
  if (origin.step < 0 || origin.step > setup.steps) {
    throw ArgumentError(fmt::format("'{}' is at step {}, but the run ends at step {}. Raise --time or --steps.",
                                    setup.restart, origin.step, setup.steps));
  }
}

}  // namespace

Setup set_up(Request request) {
  Setup setup{.problem = find_case(request.name),
              .device = {},
              .checkpoint = request.checkpoint,
              .restart = request.restart,
              .checkpoint_every = request.checkpoint_every};
  const std::optional<Origin> origin =
      request.restart.empty() ? std::nullopt : std::optional(read_origin(request.restart));
  if (origin) take_defaults(*origin, setup.problem, request);
  check_values(request);
  choose_grid(request, setup);
  choose_steps(request, origin, setup);
  setup.dtype = request.precision == "f32" ? DType::f32 : DType::f64;
  setup.device = request.device.empty() ? best_device() : Device(request.device);
  if (origin) {
    require_same_run(*origin, setup);
    setup.steps_done = origin->step;
  }
  return setup;
}

}  // namespace squall::atmosphere
