#include "column/dense.hpp"

#include <dlfcn.h>

#include <cmath>
#include <utility>

namespace squall::bench::reference {

std::vector<double> defect(const Dense& matrix, const std::vector<double>& x, const std::vector<double>& right) {
  std::vector<long double> sums(right.begin(), right.end());
  for (std::size_t column = 0; column < matrix.size; ++column) {
    for (std::size_t row = 0; row < matrix.size; ++row) {
      if (matrix(row, column) != 0) sums[row] -= static_cast<long double>(matrix(row, column)) * x[column];
    }
  }
  return {sums.begin(), sums.end()};
}

void* lapack_routine(const char* name) {
  static void* const library = [] {
    void* const opened = dlopen("liblapack.so.3", RTLD_NOW | RTLD_LOCAL);
    // All of OpenMP's threads call it at once, and would wait for OpenBLAS's own threads for minutes.
    if (void* const set_threads = opened != nullptr ? dlsym(opened, "openblas_set_num_threads") : nullptr)
      reinterpret_cast<void (*)(int)>(set_threads)(1);
    return opened;
  }();
  return library != nullptr ? dlsym(library, name) : nullptr;
}

Factors::Factors(const Dense& matrix, bool may_use_lapack) : matrix_(matrix), factors_(matrix), pivots_(matrix.size) {
  using Getrf = void(const int*, const int*, double*, const int*, int*, int*);
  auto* const getrf = may_use_lapack ? reinterpret_cast<Getrf*>(lapack_routine("dgetrf_")) : nullptr;
  if (getrf == nullptr) {
    eliminate();
    return;
  }
  const int size = static_cast<int>(matrix.size);
  int singular_at = 0;  // a solution is then not finite, and agrees with nothing
  getrf(&size, &size, factors_.entries.data(), &size, pivots_.data(), &singular_at);
}

void Factors::eliminate() {
  Dense& a = factors_;
  for (std::size_t step = 0; step < a.size; ++step) {
    std::size_t pivot = step;
    for (std::size_t row = step; row < a.size; ++row) {
      if (std::abs(a(row, step)) > std::abs(a(pivot, step))) pivot = row;
    }
    pivots_[step] = static_cast<int>(pivot) + 1;
    for (std::size_t column = 0; column < a.size; ++column) std::swap(a(step, column), a(pivot, column));
    for (std::size_t row = step + 1; row < a.size; ++row) a(row, step) /= a(step, step);
    for (std::size_t column = step + 1; column < a.size; ++column) {
      const double factor = a(step, column);
      if (factor == 0) continue;
      for (std::size_t row = step + 1; row < a.size; ++row) a(row, column) -= a(row, step) * factor;
    }
  }
}

std::vector<double> Factors::substitute(std::vector<double> x) const {
  for (std::size_t step = 0; step < x.size(); ++step) std::swap(x[step], x[pivots_[step] - 1]);
  for (std::size_t step = 0; step < x.size(); ++step) {
    for (std::size_t row = step + 1; row < x.size(); ++row) x[row] -= factors_(row, step) * x[step];
  }
  for (std::size_t step = x.size(); step-- > 0;) {
    x[step] /= factors_(step, step);
    for (std::size_t row = 0; row < step; ++row) x[row] -= factors_(row, step) * x[step];
  }
  return x;
}

std::vector<double> Factors::solve(const std::vector<double>& right) const {
  std::vector<double> x = substitute(right);
  const std::vector<double> correction = substitute(defect(matrix_, x, right));
  for (std::size_t n = 0; n < x.size(); ++n) x[n] += correction[n];
  return x;
}

}  // namespace squall::bench::reference
