// A = L U, where U has a unit diagonal. On a GPU each scan is a sweep by one warp, and each field that goes in or out
// takes shared memory. So all that can be done at every level at once is done outside the scans.
#include "column/lu.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "column/blocks.hpp"
#include "column/elimination.hpp"
#include "column/states.hpp"
#include "graph/algebra.hpp"
#include "graph/assumptions.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/scan.hpp"

namespace squall::column {
namespace {

using graph::times;

/// The right-hand side, as a column after all others. The solution takes its place.
constexpr Place right_side{std::numeric_limits<int>::max(), 0};

struct Entry {
  int row = 0;
  Place place;
  auto operator<=>(const Entry&) const = default;
};

/// Those that are not known to be zero.
using Entries = std::map<Entry, Field>;

bool is_unit(const Field& field) { return std::abs(graph::literal_of(field).value_or(0)) == 1; }

bool is_as_long(const Field& part, const Field& whole, Dim dim) {
  try {
    return graph::assume(size(part, dim) == size(whole, dim)) != 0;
  } catch (const RangeError&) {
    return false;  // a field made of indices alone has no bounds
  }
}

void subtract_product(Entries& entries, const Entry& target, const Field& a, const Field& b) {
  const auto found = entries.find(target);
  entries[target] = found == entries.end() ? -a * b : fma(-a, b, found->second);
}

/// A step of a sweep. It changes the entries of its own level, and may read the results of the steps before it, of
/// which the latest comes first.
using Step = std::function<void(Entries& level, const std::vector<Entries>& before)>;

/// Returns the inputs, with the results in their places. `reach` has every result, and how many steps later it is last
/// read. If none is read later, there is no scan.
Entries run_sweep(Sweep sweep, const Entries& inputs, const std::map<Entry, int>& reach, DType dtype,
                  const Step& step) {
  int depth = 0;
  for (const auto& [entry, steps] : reach) depth = std::max(depth, steps);
  Entries results = inputs;
  if (depth == 0) {
    step(results, {});
    return results;
  }
  // The carry holds each result for as many steps as it is read.
  std::vector<std::pair<Entry, int>> carried;
  for (const auto& [entry, steps] : reach) {
    for (int age = 0; age < std::max(steps, 1); ++age) carried.emplace_back(entry, age);
  }
  std::vector<Entry> varying;
  std::vector<Field> fields;
  for (const auto& [entry, field] : inputs) {
    if (!field.has(sweep.dim)) continue;
    varying.push_back(entry);
    fields.push_back(field);
  }
  const auto body = [&](const std::vector<Field>& carry, const std::vector<Field>& values) {
    std::vector<Entries> before(depth);
    for (std::size_t n = 0; n < carried.size(); ++n) before[carried[n].second].emplace(carried[n].first, carry[n]);
    Entries level = inputs;
    for (std::size_t n = 0; n < varying.size(); ++n) level[varying[n]] = values[n];
    step(level, before);
    squall::detail::Flattened next;
    for (const auto& [entry, age] : carried) next.leaf(age == 0 ? level.at(entry) : before[age - 1].at(entry));
    return next;
  };
  const std::vector<Field> carry =
      squall::detail::scan(sweep, body, {std::vector(carried.size(), cast(0, dtype)), {}}, fields);
  for (std::size_t n = 0; n < carried.size(); ++n) {
    if (carried[n].second == 0) results[carried[n].first] = carry[n];
  }
  return results;
}

class Factorisation {
 public:
  explicit Factorisation(const BlockMatrix& matrix)
      : dim_(matrix.dim()), plan_(plan_elimination(names_of(matrix.variables()), sparsity_of(matrix))) {
    if (!plan_.without_pivot.empty()) refuse_missing_diagonals(plan_.without_pivot);
    for (const std::string& name : plan_.order) variables_.push_back(matrix.variables().at(name));
    find_steps();
    for (int row = 0; row < count(); ++row) {
      for (int column = 0; column < count(); ++column)
        lay_out(row, column, matrix.block(plan_.order[row], plan_.order[column]));
    }
    // Only its dimensions, ranges and dtype count.
    model_ = variables_.front() / 1;
    for (const Field& variable : variables_) model_ += variable;
    for (const auto& [entry, field] : entries_) model_ += field;
  }

  State solve(const State& right) {
    Entries sides;
    for (int row = 0; row < count(); ++row) {
      if (const auto found = right.find(plan_.order[row]); found != right.end())
        sides.emplace(Entry{row, right_side}, on_steps(row, found->second, 0));
    }
    const Entries solution = substitute(downward(dim_), forward(sides));
    State result;
    for (const auto& [entry, field] : solution) {
      const int row = entry.row;
      result.emplace(plan_.order[row], is_padded_[row] ? field(dim_ + plan_.delays[row])[levels_of(row)] : field);
    }
    return result;
  }

 private:
  int count() const { return static_cast<int>(plan_.order.size()); }
  FieldRange levels_of(int row) const { return graph::range_of(variables_[row], dim_); }

  void find_steps() {
    is_padded_.assign(count(), false);
    if (count() == 1 || !variables_.front().has(dim_)) return;
    steps_ = levels_of(0);
    for (int row = 1; row < count(); ++row) {
      steps_.begin = min(steps_.begin, levels_of(row).begin + plan_.delays[row]);
      steps_.end = max(steps_.end, levels_of(row).end + plan_.delays[row]);
    }
    for (int row = 0; row < count(); ++row) {
      const FieldRange own = levels_of(row);
      is_padded_[row] = plan_.delays[row] > 0 || graph::assume((own.begin != steps_.begin) | (own.end != steps_.end));
    }
  }

  /// At a step where a variable has no level, it has a row of the identity.
  Field on_steps(int row, const Field& field, int outside) const {
    return is_padded_[row] ? pad(field, dim_, outside)(dim_ - plan_.delays[row])[steps_] : field;
  }

  void lay_out(int row, int column, const Band& block) {
    Band::Diagonals diagonals = block.diagonals();
    if (row == column && is_padded_[row]) diagonals.emplace(0, 0);
    for (const auto& [offset, field] : diagonals) {
      const bool is_pivot = row == column && offset == 0;
      const Entry entry{row, {offset + plan_.delays[column] - plan_.delays[row], column}};
      entries_.emplace(
          entry, is_pivot && !is_padded_[row] ? pivots_of(block) : on_steps(row, block[offset], is_pivot ? 1 : 0));
    }
  }

  /// The places in a row that a substitution reads, in the order in which it finds their unknowns.
  std::vector<Place> places(int row, bool is_upper) const {
    const std::set<Place>& all = plan_.rows[row];
    const auto pivot = all.find({0, row});
    if (is_upper) return {all.rbegin(), std::make_reverse_iterator(std::next(pivot))};
    return {all.begin(), pivot};
  }

  /// The unknowns that a substitution makes other than zero, and how many steps later each is last read.
  std::map<Entry, int> reach_of(const Entries& sides, bool is_upper) const {
    std::map<Entry, int> reach;
    for (const auto& [entry, field] : sides) reach.emplace(entry, 0);
    for (std::size_t known = 0; std::exchange(known, reach.size()) < reach.size();) {
      for (int row = 0; row < count(); ++row) {
        for (const Place place : places(row, is_upper)) {
          const auto read = reach.find({place.variable, right_side});
          if (read == reach.end()) continue;
          read->second = std::max(read->second, std::abs(place.offset));
          reach.emplace(Entry{row, right_side}, 0);
        }
      }
    }
    return reach;
  }

  /// The same for the entries that factoring changes.
  std::map<Entry, int> reach_of_factors() const {
    std::map<Entry, int> reach;
    for (int row = 0; row < count(); ++row) {
      reach.emplace(Entry{row, {0, row}}, 0);
      for (const Place upper : places(row, true)) reach.emplace(Entry{row, upper}, 0);
      for (const Place lower : places(row, false)) {
        for (const Place upper : places(lower.variable, true)) {
          int& steps = reach[{lower.variable, upper}];
          steps = std::max(steps, -lower.offset);
          reach.emplace(Entry{row, {lower.offset + upper.offset, upper.variable}}, 0);
        }
      }
    }
    return reach;
  }

  /// Leaves L, with the reciprocals of its diagonal, and U. A right-hand side is substituted on the way.
  void eliminate(Entries& level, const std::vector<Entries>& before) const {
    for (int row = 0; row < count(); ++row) {
      for (const Place lower : places(row, false)) {
        const Field multiplier = level.at({row, lower});
        if (-lower.offset > std::ssize(before)) continue;
        const Entries& source = lower.offset == 0 ? level : before[-lower.offset - 1];
        for (const auto& [entry, field] : after_pivot(source, lower.variable)) {
          const Place upper = entry.place;
          const Place target = upper == right_side ? upper : Place{lower.offset + upper.offset, upper.variable};
          subtract_product(level, {row, target}, multiplier, field);
        }
      }
      Field& pivot = level.at({row, {0, row}});
      if (!is_unit(pivot)) pivot = 1 / pivot;
      for (const auto& [entry, field] : after_pivot(level, row)) level[entry] = times(pivot, field);
    }
  }

  static Entries after_pivot(const Entries& entries, int row) {
    return {entries.upper_bound({row, {0, row}}), entries.upper_bound({row, right_side})};
  }

  /// Whether the factors would keep their dimensions, ranges and dtype in a scan that they share with these sides.
  bool can_share_scan(const Entries& sides) const {
    Field both = model_;
    for (const auto& [entry, field] : sides) both += field;
    return both.dims() == model_.dims() && both.dtype() == model_.dtype() &&
           std::ranges::all_of(model_.dims(), [&](Dim dim) { return dim == dim_ || is_as_long(both, model_, dim); });
  }

  /// Solves with L, and factors the matrix the first time.
  Entries forward(Entries sides) {
    if (factors_.empty()) {
      std::map<Entry, int> reach = reach_of_factors();
      const bool is_shared =
          std::ranges::any_of(reach, [](const auto& read) { return read.second > 0; }) && can_share_scan(sides);
      Entries inputs = entries_;
      if (is_shared) {
        reach.merge(reach_of(sides, false));
        inputs.insert(sides.begin(), sides.end());
      }
      const Step step = [&](Entries& level, const std::vector<Entries>& before) { eliminate(level, before); };
      for (const auto& [entry, field] : run_sweep(dim_, inputs, reach, model_.dtype(), step))
        (entry.place == right_side ? sides : factors_)[entry] = field;
      if (is_shared) return sides;
    }
    for (auto& [entry, field] : sides) field = times(reciprocal_of(entry.row), field);
    return substitute(dim_, sides);
  }

  const Field& reciprocal_of(int row) const { return factors_.at({row, {0, row}}); }

  /// Solves with U downward, or upward with L once its rows are divided by their pivots.
  Entries substitute(Sweep sweep, const Entries& sides) const {
    const bool is_upper = sweep.is_downward;
    const std::map<Entry, int> reach = reach_of(sides, is_upper);
    Entries inputs = sides;
    for (const auto& [side, steps] : reach) {
      for (const Place place : places(side.row, is_upper)) {
        if (!reach.contains({place.variable, right_side})) continue;
        const Field& factor = factors_.at({side.row, place});
        inputs.emplace(Entry{side.row, place}, is_upper ? factor : times(reciprocal_of(side.row), factor));
      }
    }
    const Step step = [&](Entries& level, const std::vector<Entries>& before) {
      for (int n = 0; n < count(); ++n) {
        const int row = is_upper ? count() - 1 - n : n;
        for (const Place place : places(row, is_upper)) {
          if (!inputs.contains({row, place})) continue;
          const Entries& source = place.offset == 0 ? level : before[std::abs(place.offset) - 1];
          subtract_product(level, {row, right_side}, level.at({row, place}), source.at({place.variable, right_side}));
        }
      }
    };
    Entries solution = run_sweep(sweep, inputs, reach, model_.dtype(), step);
    std::erase_if(solution, [](const auto& item) { return item.first.place != right_side; });
    return solution;
  }

  Dim dim_;
  Elimination plan_;
  std::vector<Field> variables_;
  FieldRange steps_;
  std::vector<bool> is_padded_;
  Field model_;
  Entries entries_;
  /// Empty until the first solve.
  Entries factors_;
};

}  // namespace

Solver::Inverse factor_lu(const BlockMatrix& matrix) {
  if (matrix.variables().size() == 1 && matrix.blocks().size() == 1) {
    const auto& [name, block] = *matrix.blocks().begin();
    if (is_diagonal(block)) {
      return [name = name.row, diagonal = pivots_of(block)](const State& right) {
        return State{{name, divided(right.at(name), diagonal)}};
      };
    }
  }
  return [factors = std::make_shared<Factorisation>(matrix)](const State& right) { return factors->solve(right); };
}

Field pivots_of(const Band& block) {
  const Field main = block.diagonals().at(0);
  return is_unit(main) ? main : block[0];
}

Field divided(const Field& x, const Field& diagonal) { return is_unit(diagonal) ? times(diagonal, x) : x / diagonal; }

}  // namespace squall::column
