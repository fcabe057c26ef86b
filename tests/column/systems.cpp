#include "column/systems.hpp"

#include <fmt/format.h>

#include <numeric>

#include "graph/tracer.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name
extern "C" void dgesv_(const int* order, const int* sides, double* matrix, const int* matrix_stride, int* pivots,
                       double* right, const int* right_stride, int* status);

namespace squall::test {
namespace {

using column::State;

std::string key_of(const RandomSystem::Block& block, int offset) {
  return fmt::format("{} {} {}", block.row, block.column, offset);
}

}  // namespace

Vector solve_with_lapack(const Dense& matrix, Vector right) {
  const int order = static_cast<int>(right.size()), sides = 1;
  Vector by_column;
  for (int column = 0; column < order; ++column) {
    for (const Vector& row : matrix) by_column.push_back(row[column]);
  }
  std::vector<int> pivots(order);
  int status = 0;
  dgesv_(&order, &sides, by_column.data(), &order, pivots.data(), right.data(), &order, &status);
  EXPECT_EQ(status, 0);
  return right;
}

Vector multiply(const Dense& matrix, const Vector& x) {
  Vector product;
  for (const Vector& row : matrix) product.push_back(std::inner_product(row.begin(), row.end(), x.begin(), 0.0));
  return product;
}

std::vector<int> traced_scans() {
  std::vector<int> inputs;
  for (const graph::Node& node : graph::Tracer::current().graph().nodes) {
    if (node.kind == graph::Kind::scan) inputs.push_back(static_cast<int>(graph::LoopParts(node).inputs.size()));
  }
  return inputs;
}

const RandomSystem::Variable& RandomSystem::variable(const std::string& name) const {
  return *std::ranges::find(variables, name, &Variable::name);
}

Array RandomSystem::array_on(const Variable& rows, const Formula& formula) const {
  std::vector<Range> ranges{columns};
  if (rows.has_levels) ranges.insert(is_level_major ? ranges.begin() : ranges.end(), K.range(rows.begin, rows.end));
  return tabulate(dtype, ranges, formula, device);
}

std::optional<Int> RandomSystem::column_of(const Block& block, int offset, Int k) const {
  const Variable& unknowns = variable(block.column);
  if (!unknowns.has_levels) return 0;
  const Int level = offset + (variable(block.row).has_levels ? k : offset >= 0 ? unknowns.begin : unknowns.end);
  return level >= unknowns.begin && level < unknowns.end ? std::optional(level) : std::nullopt;
}

double RandomSystem::entry(const Block& block, int offset, Int i, Int k) const {
  if (block.literal) return *block.literal;
  if (!column_of(block, offset, k)) return std::nan("");
  const auto number = static_cast<int>(&block - blocks.data());
  const double random = noise(i, offset, k, 10 + number);
  if (block.row == block.column && offset == 0) return (number % 2 == 0 ? 1 : -1) * (1 + random);
  std::size_t in_row = 0;
  for (const Block& other : blocks) in_row += other.row == block.row ? other.offsets.size() : 0;
  return static_cast<float>((2 * random - 1) / static_cast<double>(in_row));
}

Arrays RandomSystem::diagonals() const {
  Arrays all;
  for (const Block& block : blocks) {
    for (const int offset : block.offsets) {
      all[key_of(block, offset)] =
          array_on(variable(block.row), [&](Int i, Int, Int k) { return entry(block, offset, i, k); });
    }
  }
  return all;
}

Arrays RandomSystem::right(int seed) const {
  Arrays sides;
  for (const Variable& rows : variables)
    sides[rows.name] = array_on(rows, [&](Int i, Int, Int k) { return noise(i, std::ssize(sides), k, seed) - 0.5; });
  return sides;
}

column::BlockMatrix RandomSystem::matrix(const State& given_diagonals, const State& like) const {
  column::BlockMatrix whole(like, K);
  for (const Block& block : blocks) {
    column::Band::Diagonals band;
    for (const int offset : block.offsets)
      band[offset] = block.literal ? Field(*block.literal) : given_diagonals.at(key_of(block, offset));
    whole.set(block.row, block.column, column::Band(K, like.at(block.row), like.at(block.column), band));
  }
  return whole;
}

Arrays RandomSystem::solve(const column::Solver& solver) const {
  return jit([&](const State& entries, const State& sides) {
    return column::solve(matrix(entries, sides), sides, solver);
  })(diagonals(), right());
}

std::vector<int> RandomSystem::scans(const column::Solver& solver) const {
  std::vector<int> found;
  jit([&](const State& entries, const State& sides) {
    State x = column::solve(matrix(entries, sides), sides, solver);
    found = traced_scans();
    return x;
  })(diagonals(), right());
  return found;
}

std::vector<std::string> RandomSystem::owners() const {
  std::vector<std::string> names;
  for (const Variable& rows : variables) names.insert(names.end(), rows.end - rows.begin, rows.name);
  return names;
}

Dense RandomSystem::dense(Int i) const {
  const std::vector<std::string> names = owners();
  const auto position = [&](const std::string& name, Int k) {
    return std::ranges::find(names, name) - names.begin() + k - variable(name).begin;
  };
  Dense whole(names.size(), Vector(names.size()));
  for (const Block& block : blocks) {
    for (const int offset : block.offsets) {
      for (Int k = variable(block.row).begin; k < variable(block.row).end; ++k) {
        if (const std::optional<Int> level = column_of(block, offset, k))
          whole[position(block.row, k)][position(block.column, *level)] += entry(block, offset, i, k);
      }
    }
  }
  return whole;
}

Vector RandomSystem::flatten(const Arrays& state, Int i) const {
  Vector all;
  for (const Variable& rows : variables) {
    const Vector part =
        state.contains(rows.name) ? values_of(state.at(rows.name)[I.range(i, i + 1)]) : Vector(rows.end - rows.begin);
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

testing::AssertionResult RandomSystem::matches(const Arrays& x, const Arrays& right_side,
                                               const std::function<Vector(const Dense&, const Vector&)>& method) const {
  for (const auto& [name, like] : right()) {
    if (x.at(name).dtype() != dtype || !std::ranges::is_permutation(x.at(name).ranges(), like.ranges()))
      return testing::AssertionFailure() << name << " has another dtype or other ranges";
  }
  for (Int i = columns.begin; i < columns.end; ++i) {
    const Vector got = flatten(x, i), wanted = method(dense(i), flatten(right_side, i));
    for (std::size_t n = 0; n < got.size(); ++n) {
      if (std::abs(got[n] - wanted[n]) <= (dtype == DType::f32 ? 2e-6 : 1e-14)) continue;
      return testing::AssertionFailure() << "row " << n << " (" << owners()[n] << ") of column " << i << " is "
                                         << got[n] << ", not " << wanted[n];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult RandomSystem::is_solved_by(const column::Solver& solver) const {
  return matches(solve(solver), right(), solve_with_lapack);
}

RandomSystem dry_system(Int levels) {
  return {{{"rho", 0, levels}, {"energy", 0, levels}, {"u", 0, levels}, {"w", 0, levels + 1}},
          {{"rho", "rho", {0}, -1},
           {"energy", "energy", {0}, -1},
           {"u", "u", {0}, -1},
           {"rho", "w", {0, 1}},
           {"energy", "w", {0, 1}},
           {"w", "rho", {-1, 0}},
           {"w", "energy", {-1, 0}},
           {"w", "u", {-1, 0}},
           {"w", "w", {-1, 0, 1}}}};
}

RandomSystem moist_system(Int levels) {
  RandomSystem system = dry_system(levels);
  system.blocks[1] = {"energy", "energy", {-1, 0, 1}};
  system.blocks[2] = {"u", "u", {-1, 0, 1}};
  system.variables.push_back({"water", 0, levels});
  system.blocks.insert(system.blocks.end(), {{"water", "water", {-1, 0, 1}},
                                             {"energy", "water", {-1, 0, 1}},
                                             {"water", "w", {0, 1}},
                                             {"w", "water", {-1, 0}}});
  for (const char* species : {"rain", "snow"}) {
    system.variables.push_back({species, 0, levels});
    for (const char* row : {species, "rho", "water", "energy"}) system.blocks.push_back({row, species, {0, 1}});
    system.blocks.push_back({"w", species, {-1, 0}});
  }
  return system;
}

}  // namespace squall::test
