// Compares a matrix with central differences. All probes run at once, along three more dimensions:
//
//   variable  the one that is perturbed.
//   colour    which of its levels are. Those of one colour lie so far apart that a row sees only one of them.
//   step      by how much. No one step suits a density that falls by 1e4, or a velocity that is rounding noise, so each
//             entry is judged at the step where its mismatch and its rounding error are least together.
//
// Columns are perturbed together, but with irregular signs, so that a term which couples them shows.
#include <algorithm>
#include <cmath>
#include <limits>

#include "column/levels.hpp"
#include "column/states.hpp"
#include "graph/algebra.hpp"
#include "squall/column/jacobian.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/edges.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/reduce.hpp"

namespace squall::column {
namespace {

/// Diagonals this far outside all bands get colours of their own. Any further out add to another's entries, which
/// still shows.
constexpr int spare_diagonals = 2;

constexpr int step_count = 5;
/// The steps fall evenly in logarithm. The first is a share of a variable's largest value, or of 1 if that is more, and
/// the last a share of the largest value.
constexpr double largest_step = 1e-3, smallest_step = 1e-9;

/// The error of a tendency, in units of the last place of its terms.
constexpr double rounding_units = 4;

/// 1 or -1 for each column, in a pattern that no shift repeats.
Field signs_of(const Field& field, Dim levels) {
  Field position = 0.0;
  double root = 2;
  for (const Dim dim : field.dims()) {
    if (dim == levels) continue;
    position +=
        cast(index(dim)[graph::range_of(field, dim)] - first(field, dim), DType::f64) * (1 + 1 / std::sqrt(root));
    root = 2 * root + 1;
  }
  return cast(1 - 2 * (floor(position) % 2), field.dtype());
}

class Probes {
 public:
  Probes(const BlockMatrix& matrix, const State& state) : dim_(matrix.dim()) {
    int lowest = 0, highest = 0;
    for (const auto& [name, block] : matrix.blocks()) {
      lowest = std::min(lowest, block.diagonals().begin()->first);
      highest = std::max(highest, block.diagonals().rbegin()->first);
    }
    period_ = highest - lowest + 1 + 2 * spare_diagonals;
    has_surface_ = std::ranges::any_of(state, [&](const auto& item) { return !item.second.has(dim_); });
    const Field number = index(variable)[variable.range(0, std::ssize(state))];
    int position = 0;
    for (const auto& [name, field] : state) {
      const Field is_own = number == position++;
      const Field largest = cast(max(abs(field)), DType::f64);
      scale = where(is_own, where(largest > 0, largest, 1), scale);
      directions[name] = cast(is_own & (colour_of(field) == colours()), field.dtype()) * signs_of(field, dim_);
    }
    const Field share = index(step)[step.range(0, step_count)] / (step_count - 1);
    length = exp((1 - share) * log(largest_step * max(scale, 1)) + share * log(smallest_step * scale));
  }

  Field colours() const { return index(colour)[colour.range(0, has_surface_ ? 2 * period_ : period_)]; }

  State moved(State state, int sign) const {
    for (auto& [name, field] : state) field += cast(sign * length, field.dtype()) * directions.at(name);
    return state;
  }

  const Dim variable{"probed_variable"}, colour{"probe_colour"}, step{"probe_step"};
  /// 1 or -1 where a probe perturbs the state, else 0.
  State directions;
  /// Of the probed variable.
  Field scale = 1.0;
  Field length;

 private:
  Field colour_of(const Field& field) const {
    if (!field.has(dim_)) return 0;
    const Field level = index(dim_)[graph::range_of(field, dim_)];
    const Field cycle = (level - first(field, dim_)) % period_, from_top = last(field, dim_) - level;
    // A row without levels may read both ends, so the top must not share a colour with the bottom.
    return has_surface_ ? where(from_top < period_, period_ + from_top, cycle) : cycle;
  }

  Dim dim_;
  int period_ = 0;
  bool has_surface_ = false;
};

Field largest_by(const Field& x, Dim kept) {
  std::vector<Dim> others = x.dims();
  std::erase(others, kept);
  return max(x, others);
}

/// For each probed variable, the mismatch of its block in one row.
Field mismatch_of(const Probes& probes, const Field& entries, const Field& above, const Field& below) {
  const double infinity = std::numeric_limits<double>::infinity();
  const double epsilon =
      above.dtype() == DType::f32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  // The terms of a tendency may cancel, as they do in a balanced state. The matrix shows how large they are.
  const Field terms = max(abs(entries) * probes.scale, {probes.variable, probes.colour});
  const Field rounding = rounding_units * epsilon * (max(abs(above), abs(below)) + terms) / probes.length;
  const Field difference = abs((above - below) / (2 * probes.length) - entries);
  // A long step may leave the tendency's domain.
  const Field doubt = where(isnan(difference + rounding), infinity, difference + rounding);
  const Field beyond_rounding = where(isinf(doubt), infinity, max(difference - rounding, 0));
  const Field chosen = min(where(doubt == min(doubt, probes.step), beyond_rounding, infinity), probes.step);
  const Field worst = largest_by(chosen, probes.variable);
  return where(worst == 0, 0, worst / max(worst, largest_by(abs(entries), probes.variable)));
}

}  // namespace

std::map<std::string, State> check_jacobian(const BlockMatrix& matrix, const Tendency& tendency, const State& state) {
  if (!tendency) throw ArgumentError("check_jacobian needs a function as its tendency");
  if (names_of(state) != names_of(matrix.variables())) {
    throw ArgumentError("check_jacobian got a matrix of " + list_names(matrix.variables()) + ", but a state of " +
                        list_names(state));
  }
  const Probes probes(matrix, state);
  const State entries = matrix(probes.directions);
  const State above = tendency(probes.moved(state, 1)), below = tendency(probes.moved(state, -1));
  for (const auto& [name, field] : above) require_variable(state, name, "the tendency");
  std::map<std::string, State> mismatches;
  for (const auto& variable : state) {
    const std::string& row = variable.first;
    // Adding this gives a field the variable's ranges and every probe, whatever it depends on.
    Field zero = zeros_like(probes.directions.at(row));
    for (const Dim dim : variable.second.dims()) zero = zero[graph::range_of(variable.second, dim)];
    const auto row_of = [&](const State& rows) { return rows.contains(row) ? zero + rows.at(row) : zero; };
    const Field by_column = mismatch_of(probes, row_of(entries), row_of(above), row_of(below));
    int position = 0;
    for (const auto& [column, field] : state) mismatches[row][column] = take(by_column, probes.variable, position++);
  }
  return mismatches;
}

}  // namespace squall::column
