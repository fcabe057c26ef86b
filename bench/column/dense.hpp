// Dense linear algebra in f64, for references.
#pragma once

#include <cstddef>
#include <vector>

namespace squall::bench::reference {

/// A square matrix, stored column by column.
struct Dense {
  explicit Dense(std::size_t unknowns) : size(unknowns), entries(unknowns * unknowns) {}
  double& operator()(std::size_t row, std::size_t column) { return entries[column * size + row]; }
  double operator()(std::size_t row, std::size_t column) const { return entries[column * size + row]; }

  std::size_t size;
  std::vector<double> entries;
};

/// `right - matrix * x`, summed in extended precision.
std::vector<double> defect(const Dense& matrix, const std::vector<double>& x, const std::vector<double>& right);

/// A routine of liblapack.so.3, which is loaded on request. Null if the machine lacks it.
void* lapack_routine(const char* name);

/// LU with partial pivoting. It is LAPACK's dgetrf where there is one, and else the same method in plain loops.
class Factors {
 public:
  explicit Factors(const Dense& matrix, bool may_use_lapack = true);
  /// With one step of refinement, since the unknowns differ in size by many orders.
  std::vector<double> solve(const std::vector<double>& right) const;

 private:
  void eliminate();
  std::vector<double> substitute(std::vector<double> x) const;

  Dense matrix_, factors_;
  /// From 1, as in LAPACK.
  std::vector<int> pivots_;
};

}  // namespace squall::bench::reference
