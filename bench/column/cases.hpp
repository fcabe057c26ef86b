// The cases on implicit columns: one assembly of an atmosphere's Jacobian, and one solve with it.
#pragma once

#include <map>

#include "atmosphere/physics.hpp"
#include "column/reference.hpp"
#include "workload.hpp"

namespace squall::bench {

using NamedArrays = std::map<std::string, Array>;

struct ColumnCase {
  std::string name;
  /// With one-moment microphysics and implicit diffusion.
  bool is_moist;
  DType dtype;
  bool has_levels_fastest = false;
  std::int64_t columns = 86400, levels = 63;

  /// Without sedimentation and diffusion the first is exact.
  int iterations() const { return is_moist ? 2 : 1; }
};

std::vector<ColumnCase> column_cases();

/// The implicit step of ARS(3,4,3) in a time step of 90 s.
inline constexpr double implicit_step = 0.435866521508458999 * 90;

/// `given` holds the faces' "heights", the "sponge", and if moist the "diffusivity" and each condensate's fall speed.
atmosphere::Coefficients coefficients_of(const column::State& given);

/// A case with its data: an atmosphere near hydrostatic balance and a residual, both random along every axis.
class ColumnWork {
 public:
  ColumnWork(const ColumnCase& own_test, Device device);

  /// Makes a new program, which has compiled nothing yet. It fills `solution`, and ignores the arrays that it is
  /// passed.
  Runner make_runner() const;
  /// Sets the solution to NaN, so that a point that is never written fails the check.
  void clear_solution() const;
  /// Each field once.
  std::int64_t least_bytes() const;

  /// The inputs of one column.
  reference::Column column_at(std::int64_t i) const;

  ColumnCase test;
  NamedArrays state, residual, given, solution;

 private:
  friend class ColumnCheck;
  NamedArrays host_state_, host_residual_, host_given_;
};

/// One column of arrays on the CPU.
reference::Profiles profiles_at(const NamedArrays& arrays, std::int64_t i);

/// For each variable, the worst over the checked columns of the largest error as a share of the column's largest value.
/// Amounts per volume are first divided by the density, or errors aloft would not show.
using ColumnErrors = std::map<std::string, double>;

/// Dense solves of 128 columns, or of all if there are fewer. They are spread out, and include the first and the last.
class ColumnCheck {
 public:
  explicit ColumnCheck(const ColumnWork& work);

  /// Of the work's solution: from the same iterations done densely, and from the exact solution.
  ColumnErrors errors() const { return errors_from(&reference::Solutions::iterated); }
  ColumnErrors distances_from_exact() const { return errors_from(&reference::Solutions::exact); }
  /// Whether `errors` are within the tolerances.
  bool passes() const;

 private:
  ColumnErrors errors_from(reference::Profiles reference::Solutions::*kind) const;

  const ColumnWork& work_;
  std::vector<std::int64_t> columns_;
  std::vector<reference::Solutions> solutions_;
};

}  // namespace squall::bench
