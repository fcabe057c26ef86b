// Implicit-explicit Runge-Kutta steps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "column/newton.hpp"
#include "column/states.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

using Row = std::vector<double>;

/// One half of a tableau, with the weights as a last row, and every row as long as there are stages.
std::vector<Row> complete(std::vector<Row> rows, const Row& weights, std::size_t stages, bool is_implicit) {
  const std::string_view half = is_implicit ? "implicit" : "explicit";
  if (rows.size() != stages) {
    throw ArgumentError(
        fmt::format("the matrices of a tableau need a row for each stage, but the explicit one has {} and the "
                    "implicit one {}",
                    stages, rows.size()));
  }
  rows.push_back(weights);
  for (std::size_t i = 0; i <= stages; ++i) {
    const std::string name = i < stages ? fmt::format("row {} of the tableau's {} matrix", i, half)
                                        : fmt::format("the tableau's row of {} weights", half);
    if (rows[i].size() > stages)
      throw ArgumentError(fmt::format("{} has {} entries, but there are {} stages", name, rows[i].size(), stages));
    rows[i].resize(stages);
    for (std::size_t j = 0; j < stages; ++j) {
      if (!std::isfinite(rows[i][j])) throw ArgumentError(fmt::format("{} has {} in column {}", name, rows[i][j], j));
      if (rows[i][j] != 0 && j >= i + (is_implicit ? 1 : 0)) {
        throw ArgumentError(fmt::format("{} has {} in column {}, but that matrix must be {}lower triangular", name,
                                        rows[i][j], j, is_implicit ? "" : "strictly "));
      }
    }
  }
  if (std::ranges::count(rows.back(), 0) == std::ssize(rows.back()))
    throw ArgumentError(fmt::format("the tableau has no {} weights", half));
  return rows;
}

/// The time step as a number, or else in a dtype that does not widen the state.
Field like_state(const Field& time_step, const State& state) {
  if (graph::Tracer::current().type_of(time_step).weak) return time_step;
  DType widest = DType::f32;
  for (const auto& [name, field] : state) {
    if (field.dtype() == DType::f64 || field.dtype() == DType::c128) widest = DType::f64;
  }
  return cast(time_step, widest);
}

class Stepper {
 public:
  Stepper(const Tendency& explicit_tendency, const Tendency& implicit_tendency, const State& state,
          const Field& time_step, Dim dim, const Imex& options)
      : explicit_tendency_(explicit_tendency),
        implicit_tendency_(implicit_tendency),
        state_(state),
        time_step_(like_state(time_step, state)),
        dim_(dim),
        options_(options),
        count_(options.tableau.explicit_matrix.size()),
        explicit_(complete(options.tableau.explicit_matrix, options.tableau.explicit_weights, count_, false)),
        implicit_(complete(options.tableau.implicit_matrix, options.tableau.implicit_weights, count_, true)) {}

  State step() {
    for (std::size_t i = 0; i < count_; ++i) add_stage(i);
    const std::size_t last = count_ - 1;
    if (implicit_.back() != implicit_[last]) return advanced(state_, explicit_.back(), implicit_.back());
    // The last stage has the implicit terms already, so they need not be kept or added again.
    Row remaining = explicit_.back();
    for (std::size_t j = 0; j < count_; ++j) remaining[j] -= explicit_[last][j];
    return advanced(stages_[last].state, remaining, Row(count_));
  }

 private:
  struct Stage {
    State state;
    /// The tendencies are evaluated when a coefficient first needs them.
    std::optional<State> explicit_rate{}, implicit_rate{};
    /// What an implicit solve added, which is tau times the implicit tendency.
    State increment{};
  };

  void add_stage(std::size_t i) {
    const State start = advanced(state_, explicit_[i], implicit_[i]);
    Stage& stage = stages_.emplace_back(Stage{start});
    if (implicit_[i][i] == 0) return;
    const Field tau = implicit_[i][i] * time_step_;
    if (implicit_tendency_) stage.state = solve_stage(implicit_tendency_, start, tau, dim_, options_.newton);
    if (options_.after_solve) {
      const State changed = options_.after_solve(stage.state, tau);
      for (const auto& [name, field] : shaped_like(state_, changed, "after_solve")) {
        if (!are_identical(changed.at(name), stage.state.at(name))) stage.state.at(name) = field;
      }
    }
    stage.increment = minus(stage.state, start);
  }

  const State& rate(std::optional<State>& known, const Tendency& tendency, const State& at, std::string_view name) {
    if (!known) known = tendency ? shaped_like(state_, tendency(at), name) : State();
    return *known;
  }

  /// `base`, plus the time step times the weighted tendencies of the stages so far.
  State advanced(const State& base, const Row& of_explicit, const Row& of_implicit) {
    State change;
    const auto add = [&](const Field& weight, const State& term) { change = plus(change, scaled(weight, term)); };
    for (std::size_t j = 0; j < stages_.size(); ++j) {
      Stage& stage = stages_[j];
      if (of_explicit[j] != 0) {
        add(of_explicit[j] * time_step_,
            rate(stage.explicit_rate, explicit_tendency_, stage.state, "the explicit tendency"));
      }
      if (of_implicit[j] == 0) continue;
      if (implicit_[j][j] != 0) {
        // Evaluating a stiff tendency again would magnify what Newton's method left unsolved.
        add(of_implicit[j] / implicit_[j][j], stage.increment);
      } else {
        add(of_implicit[j] * time_step_,
            rate(stage.implicit_rate, implicit_tendency_, stage.state, "the implicit tendency"));
      }
    }
    // The small terms are summed first, so that the state is rounded once.
    return plus(base, shaped_like(state_, change, "the time step"));
  }

  const Tendency &explicit_tendency_, &implicit_tendency_;
  const State& state_;
  Field time_step_;
  Dim dim_;
  const Imex& options_;
  std::size_t count_;
  std::vector<Row> explicit_, implicit_;
  std::vector<Stage> stages_;
};

}  // namespace

Tableau ars222() {
  const double gamma = 1 - std::numbers::sqrt2 / 2, delta = 1 - 1 / (2 * gamma);
  const Row explicit_weights{delta, 1 - delta, 0}, implicit_weights{0, 1 - gamma, gamma};
  return {{{}, {gamma}, explicit_weights}, {{}, {0, gamma}, implicit_weights}, explicit_weights, implicit_weights};
}

Tableau ars343() {
  // A root of 6 x^3 - 18 x^2 + 9 x - 1, and the free coefficient that the authors chose.
  const double gamma = 0.435866521508458999, a42 = 0.5529291480359398;
  const double square = gamma * gamma;
  const double b1 = -1.5 * square + 4 * gamma - 0.25;
  const double a31 = (3.75 - 15 * gamma + 5.25 * square) * a42 - 3.5 + 13 * gamma - 4.5 * square;
  const Row weights{0, b1, 1 - gamma - b1, gamma};
  return {{{}, {gamma}, {a31, (1 + gamma) / 2 - a31}, {1 - 2 * a42, a42, a42}},
          {{}, {0, gamma}, {0, (1 - gamma) / 2, gamma}, weights},
          weights,
          weights};
}

State imex_step(const Tendency& explicit_tendency, const Tendency& implicit_tendency, const State& state,
                const Field& time_step, Dim dim, const Imex& options) {
  check_options(options.newton, state);
  if (options.tableau.explicit_matrix.empty() && options.tableau.implicit_matrix.empty())
    throw ArgumentError("the tableau has no stages");
  if (time_step.has(dim)) throw ArgumentError(fmt::format("the time step cannot vary along {}", dim.name()));
  return Stepper(explicit_tendency, implicit_tendency, state, time_step, dim, options).step();
}

}  // namespace squall::column
