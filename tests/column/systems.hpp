// Random block-banded systems, both as a program sees them and as dense matrices for LAPACK.
#pragma once

#include "support/support.hpp"

namespace squall::test {

using Arrays = std::map<std::string, Array>;
using Vector = std::vector<double>;
using Dense = std::vector<Vector>;

/// By LAPACK's dgesv, which pivots.
Vector solve_with_lapack(const Dense& matrix, Vector right);
Vector multiply(const Dense& matrix, const Vector& x);

/// The number of inputs of each scan that has been traced so far.
std::vector<int> traced_scans();

struct RandomSystem {
  struct Variable {
    std::string name;
    /// A variable without levels has [0, 1).
    Int begin = 0, end = 1;
    bool has_levels = true;
  };
  struct Block {
    std::string row, column;
    std::vector<int> offsets;
    /// In place of random entries. Only a main diagonal may have one.
    std::optional<double> literal{};
  };
  static Variable surface(const std::string& name) { return {name, 0, 1, false}; }

  /// The random entries make the matrix diagonally dominant, and are NaN where they lie outside it.
  std::vector<Variable> variables;
  std::vector<Block> blocks;
  DType dtype = DType::f64;
  bool is_level_major = false;
  Device device{};
  Range columns = I.range(-1, 2);

  // Arguments for a program.
  Arrays diagonals() const;
  Arrays right(int seed = 0) const;
  column::BlockMatrix matrix(const column::State& given_diagonals, const column::State& like) const;
  Arrays solve(const column::Solver& solver) const;
  /// The scans that solving takes.
  std::vector<int> scans(const column::Solver& solver) const;

  // One column, with the variables one after another.
  Dense dense(Int i) const;
  Vector flatten(const Arrays& state, Int i) const;
  /// The variable of each row.
  std::vector<std::string> owners() const;

  /// Compares ranges, dtypes and values with what `method` gives for each column's matrix and right-hand side.
  testing::AssertionResult matches(const Arrays& x, const Arrays& right_side,
                                   const std::function<Vector(const Dense&, const Vector&)>& method) const;
  testing::AssertionResult is_solved_by(const column::Solver& solver) const;

 private:
  const Variable& variable(const std::string& name) const;
  Array array_on(const Variable& rows, const Formula& formula) const;
  /// The level that an entry multiplies, if there is one.
  std::optional<Int> column_of(const Block& block, int offset, Int k) const;
  double entry(const Block& block, int offset, Int i, Int k) const;
};

/// The sound waves of a dry atmosphere, with the usual approximations.
RandomSystem dry_system(Int levels);
/// With water that falls and diffuses.
RandomSystem moist_system(Int levels);
inline const column::Names moist_scalars{"rho", "energy", "water", "rain", "snow"};

}  // namespace squall::test
