// Non-uniform FFTs, with FINUFFT's conventions and the names of its Python package. Arrays match by position, and x
// belongs to the slowest axis of the modes.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "squall/core/array.hpp"

namespace squall::nufft {

struct Options {
  /// How many vectors share the points. They lie along a first dimension, which may be left out if it is 1.
  int n_trans = 1;
  /// The relative l2 error to aim for.
  double eps = 1e-6;
  /// The sign of the exponent. 0 stands for -1 in type 2, and for +1 otherwise.
  int isign = 0;
  /// c64 or c128. Coordinates have the matching real dtype.
  DType dtype = DType::c128;
  /// 0 for modes that rise from -(N / 2), and 1 for those of an FFT, which start at 0.
  int modeord = 0;
  /// How much finer than the modes the grid is at least, from 1.25 to 2. With 0 the plan chooses.
  double upsampfac = 0;
  /// Makes type 1 only spread onto, and type 2 only interpolate from, nodes at -pi + 2 pi i / N.
  bool spreadinterponly = false;
  /// The most threads to use on the CPU. With 0, as many as OpenMP gives.
  int nthreads = 0;
};

/// What a plan has chosen for its points. For type 3, it is that of the grid onto which the sources are spread.
struct Details {
  int width = 0;
  double upsampfac = 0;
  /// Slowest axis first.
  std::vector<std::int64_t> grid;
  std::string method;
  /// What the plan holds for its points, and the most that one call needs besides.
  std::int64_t held_bytes = 0, scratch_bytes = 0;
};

/// Type 1: f[k] = sum_j c[j] exp(±i k·x[j]). Type 2: c[j] = sum_k f[k] exp(±i k·x[j]).
/// Type 3: f[k] = sum_j c[j] exp(±i s[k]·x[j]).
/// It runs where its points live. Threads may share it.
class Plan {
 public:
  /// Type 3 has no modes, and takes its dimension from the points.
  explicit Plan(int type, const std::vector<std::int64_t>& n_modes = {}, const Options& options = {});
  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  /// Sorts the points, and for type 3 the frequencies s, t and u. It waits for the device, and keeps none of the
  /// arrays. If a coordinate is not finite or memory runs out, the plan is left without points.
  void setpts(const Array& x, const Array& y = {}, const Array& z = {}, const Array& s = {}, const Array& t = {},
              const Array& u = {});

  /// `data` may be real. Both arrays may have any strides, and overlap.
  Array execute(const Array& data) const;
  void execute(const Array& data, const Array& out) const;

  /// The conjugate transpose: from what `execute` gives to what it takes.
  Array execute_adjoint(const Array& data) const;
  void execute_adjoint(const Array& data, const Array& out) const;

  Details details() const;

  /// Frees the scratch memory of calls, also any that a CUDA graph has captured.
  void release_scratch() const;

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

namespace detail {
Array transform_once(int type, const std::vector<Array>& points, const Array& data,
                     const std::vector<Array>& frequencies, std::vector<std::int64_t> n_modes, Options options);
}

// Transforms in one call. They take `dtype` and `n_trans` from the arrays.

inline Array nufft1d1(const Array& x, const Array& c, std::int64_t n_modes, const Options& options = {}) {
  return detail::transform_once(1, {x}, c, {}, {n_modes}, options);
}
inline Array nufft2d1(const Array& x, const Array& y, const Array& c, const std::vector<std::int64_t>& n_modes,
                      const Options& options = {}) {
  return detail::transform_once(1, {x, y}, c, {}, n_modes, options);
}
inline Array nufft3d1(const Array& x, const Array& y, const Array& z, const Array& c,
                      const std::vector<std::int64_t>& n_modes, const Options& options = {}) {
  return detail::transform_once(1, {x, y, z}, c, {}, n_modes, options);
}

inline Array nufft1d2(const Array& x, const Array& f, const Options& options = {}) {
  return detail::transform_once(2, {x}, f, {}, {}, options);
}
inline Array nufft2d2(const Array& x, const Array& y, const Array& f, const Options& options = {}) {
  return detail::transform_once(2, {x, y}, f, {}, {}, options);
}
inline Array nufft3d2(const Array& x, const Array& y, const Array& z, const Array& f, const Options& options = {}) {
  return detail::transform_once(2, {x, y, z}, f, {}, {}, options);
}

inline Array nufft1d3(const Array& x, const Array& c, const Array& s, const Options& options = {}) {
  return detail::transform_once(3, {x}, c, {s}, {}, options);
}
inline Array nufft2d3(const Array& x, const Array& y, const Array& c, const Array& s, const Array& t,
                      const Options& options = {}) {
  return detail::transform_once(3, {x, y}, c, {s, t}, {}, options);
}
inline Array nufft3d3(const Array& x, const Array& y, const Array& z, const Array& c, const Array& s, const Array& t,
                      const Array& u, const Options& options = {}) {
  return detail::transform_once(3, {x, y, z}, c, {s, t, u}, {}, options);
}

}  // namespace squall::nufft
