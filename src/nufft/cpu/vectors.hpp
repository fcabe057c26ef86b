// The CPU's inner loops. The library holds them for several instruction sets, so they need no compiler at run time.
#pragma once

#include <cstdint>
#include <vector>

#include "nufft/layout.hpp"

namespace squall::nufft::cpu {

/// Some sorted points, and the copy of the grid around them. Distances are in reals.
template <class Real>
struct Run {
  int dims, width, vectors;
  /// From `make_polynomials`.
  const Real* polynomials;
  std::int64_t count;
  const std::int64_t* order;
  /// Of each window's first cell in the copy.
  const std::int32_t* offsets;
  /// For each point, its t on each axis.
  const Real* places;
  const Complex<Real>* factors;
  bool conjugates;
  Complex<Real>* values;
  std::int64_t value_stride;
  /// Rows are read and written to whole vectors.
  Real* copy;
  std::int64_t row_stride, plane_stride, vector_stride;
};

inline constexpr int max_vector_bytes = 64;

template <class Real>
struct Loops {
  /// Those for this CPU, and for a window of this width.
  static Loops choose(int width);

  int vector_bytes;
  void (*spread)(const Run<Real>&);
  void (*interpolate)(const Run<Real>&);
  /// Gives `Axis::place` for `count` points from `first` on. False if one is not finite.
  bool (*place)(const Axis& axis, int width, std::int64_t first, int count, Place* places);

  /// By rising power: the coefficients of all cells twice each, for complex rows, and then once. Both fill whole
  /// vectors.
  std::vector<Real> make_polynomials(const Window& window) const;
};

/// As many as a real in [-1, 1) holds.
template <class Real>
inline constexpr int place_bits = sizeof(Real) == 4 ? 24 : 53;

}  // namespace squall::nufft::cpu
