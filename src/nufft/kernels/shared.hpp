// What the host and the GPU both compile: the placing of points, and the operations that treat each element alone.
// Axis 0 is the fastest. NVRTC has no standard headers, so this uses built-in types only.
#ifndef __CUDACC_RTC__
#pragma once
#include <cmath>
#endif

namespace squall::nufft {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re, im;

  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(Complex a, Complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  friend Complex operator*(Complex a, Real b) { return {a.re * b, a.im * b}; }
};

/// An angle in units of 2^-64 turns, so that it wraps by itself.
using Turns = unsigned long;

/// The sum of two doubles, of which `low` holds what `high` cannot.
struct Wide {
  double high, low;
};

constexpr double two_pi = 6.283185307179586;
constexpr double inverse_two_pi = 0.15915494309189535, inverse_two_pi_rest = -9.839338337591243e-18;

inline bool is_finite(double value) { return value - value == 0; }

inline Turns wrapped(double turns) {
  const double rest = turns - ::rint(turns);
  if (!is_finite(rest)) return 0;
  return static_cast<Turns>(::llrint((rest >= 0.5 ? rest - 1 : rest) * 0x1p64));
}

/// The product, good to 30 digits before it wraps.
inline Turns wrapped_product(Wide a, Wide b) {
  const double product = ::fma(a.high, b.high, 0.0);  // which no compiler fuses with a later sum
  return wrapped(product) + wrapped(::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

inline Turns turns_of_product(double a, double b) {
  const double product = ::fma(a, b, 0.0);
  return wrapped_product({product, ::fma(a, b, -product)}, {inverse_two_pi, inverse_two_pi_rest});
}

inline unsigned long high_product(unsigned long a, unsigned long b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return __extension__ static_cast<unsigned long>(static_cast<unsigned __int128>(a) * b >> 64);
#endif
}

/// The first cell of a point's window, and how far the point lies towards the next such cell, in units of 2^-64.
struct Place {
  long cell;
  unsigned long fraction;
};

/// The coordinates of the points along one axis, and their map onto the grid.
struct Axis {
  const void* values = nullptr;
  long stride = 1;
  double centre = 0;
  Wide turns_per_unit = {inverse_two_pi, inverse_two_pi_rest};
  Turns origin = 0;
  /// In cells.
  long period = 1;

  template <class Real>
  double value(long point) const {
    return static_cast<const Real*>(values)[point * stride];
  }

  Turns turns(double x) const {
    const double distance = x - centre, rounded = distance - x;
    return wrapped_product({distance, (x - (distance - rounded)) - (centre + rounded)}, turns_per_unit) + origin;
  }

  /// The fraction is rounded to `bits`, so the caller may cut it there.
  Place place(double x, int width, int bits) const {
    const Turns angle = turns(x);
    const unsigned long exact = angle * period, fraction = exact + (1UL << (63 - bits)) + (width % 2UL << 63);
    long cell = static_cast<long>(high_product(angle, period)) + (fraction < exact ? 1 : 0) + 1 - (width + 1) / 2;
    cell += cell < 0 ? period : 0;
    if (cell < 0 || cell >= period) cell = (cell % period + period) % period;
    return {cell, fraction};
  }
};

struct Axes {
  Axis along[3];
};

/// A fine grid. Absent axes have size 1.
struct Grid {
  long size[3] = {1, 1, 1};
  /// The distance of rows, in cells.
  long pitch = 1;

  long cells() const { return pitch * size[1] * size[2]; }
  bool operator!=(const Grid& other) const {
    return size[0] != other.size[0] || size[1] != other.size[1] || size[2] != other.size[2] || pitch != other.pitch;
  }
};

/// The modes along one axis.
struct Modes {
  long count = 1;
  bool starts_at_zero = false;
  /// What undoes the window for modes k and -k, by k. Null stands for ones.
  const void* corrections = nullptr;

  long lowest() const { return -(count / 2); }
  long mode_at(long slot) const {
    if (!starts_at_zero) return slot + lowest();
    return slot < count + lowest() ? slot : slot - count;
  }
  /// The bin that holds a slot's mode in an FFT of that length with a positive exponent.
  long bin_of(long slot, long length, int sign) const {
    const long mode = sign * mode_at(slot);
    return mode < 0 ? mode + length : mode;
  }
  /// The reverse, or -1 for a bin that holds no mode.
  long slot_of(long bin, long length, int sign) const {
    long mode = sign > 0 || bin == 0 ? bin : length - bin;
    if (mode >= count + lowest()) mode -= length;
    if (mode < lowest()) return -1;
    if (!starts_at_zero) return mode - lowest();
    return mode < 0 ? mode + count : mode;
  }
  template <class Real>
  Real correction(long slot) const {
    const long mode = mode_at(slot);
    return corrections == nullptr ? Real(1) : static_cast<const Real*>(corrections)[mode < 0 ? -mode : mode];
  }
};

/// The window's Fourier transform, as a Chebyshev series in the square of the frequency.
struct Spectrum {
  static constexpr int terms = 20;
  /// In turns per cell.
  double highest = 0;
  double coefficients[terms] = {};

  double at(double frequency) const {
    const double share = frequency / highest, twice = 4 * share * share - 2;
    double next = 0, after = 0;
    for (int term = terms - 1; term > 0; --term) {
      const double current = twice * next + (coefficients[term] - after);
      after = next;
      next = current;
    }
    return twice / 2 * next + (coefficients[0] - after);
  }
};

/// Takes an index apart, from its fastest axis to its slowest.
struct Digits {
  long rest;

  long take(long size) {
    const long quotient = rest < size ? 0 : rest / size, digit = rest - quotient * size;
    rest = quotient;
    return digit;
  }
};

// Each operation below is called with every index up to some count, in any order, and names its GPU kernel.

struct FillCorrections {
  static constexpr char kernel[] = "fill_corrections";
  Spectrum spectrum;
  long length;
  void* corrections;

  template <class Real>
  void at(long mode) const {
    static_cast<Real*>(corrections)[mode] = Real(1 / spectrum.at(double(mode) / double(length)));
  }
};

/// For type 3: exp(i sign (x · slope - offset)) for each sorted point x, divided by the spectrum at x if there is one.
struct FillFactors {
  static constexpr char kernel[] = "fill_factors";
  Axes axes;
  int dims, sign;
  double slope[3];
  Turns offset;
  Spectrum spectrum;
  const void* order = nullptr;
  long count = 0;
  void* factors = nullptr;

  template <class Real>
  void at(long rank) const {
#ifdef __CUDA_ARCH__
    const long point = static_cast<const unsigned*>(order)[rank];
#else
    const long point = static_cast<const long*>(order)[rank];
    constexpr long lookahead = 8;
    for (int axis = 0; axis < dims && rank + lookahead < count; ++axis) {
      __builtin_prefetch(static_cast<const Real*>(axes.along[axis].values) +
                         static_cast<const long*>(order)[rank + lookahead] * axes.along[axis].stride);
    }
#endif
    Turns turns = 0 - offset;
    double scale = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= dims) continue;
      const double x = axes.along[axis].value<Real>(point);
      if (slope[axis] != 0) turns += turns_of_product(x, slope[axis]);
      if (spectrum.highest > 0) scale *= spectrum.at(double(static_cast<long>(axes.along[axis].turns(x))) * 0x1p-64);
    }
    const double angle = double(static_cast<long>(turns)) * (0x1p-64 * two_pi) * sign;
    static_cast<Complex<Real>*>(factors)[rank] = {Real(::cos(angle) / scale), Real(::sin(angle) / scale)};
  }
};

/// Copies between dense complex numbers and a caller's array of any strides, whose elements may be real.
struct Repack {
  static constexpr char kernel[] = "repack";
  void* strided;
  void* dense;
  /// In real numbers.
  long size[4], stride[4];
  bool is_real, is_to_dense;

  template <class Real>
  void at(long index) const {
    Digits digits{index};
    Real* parts = static_cast<Real*>(strided);
    for (int axis = 0; axis < 4; ++axis) parts += digits.take(size[axis]) * stride[axis];
    Complex<Real>& element = static_cast<Complex<Real>*>(dense)[index];
    if (is_to_dense) {
      element = {parts[0], is_real ? Real(0) : parts[1]};
    } else {
      parts[0] = element.re, parts[1] = element.im;
    }
  }
};

/// Spreading alone works on a grid that is longer than the caller's by a window. This wraps it round, for each node.
struct Fold {
  static constexpr char kernel[] = "fold";
  Grid longer;
  long period[3], reach[3];
  const void* grid;
  void* nodes;

  template <class Real>
  void at(long index) const {
    Digits digits{index};
    const long first_x = digits.take(period[0]), first_y = digits.take(period[1]), first_z = digits.take(period[2]);
    const Complex<Real>* cells = static_cast<const Complex<Real>*>(grid) + digits.rest * longer.cells();
    Complex<Real> sum{};
    for (long z = first_z; z < reach[2]; z += period[2]) {
      for (long y = first_y; y < reach[1]; y += period[1]) {
        for (long x = first_x; x < reach[0]; x += period[0])
          sum = sum + cells[(z * longer.size[1] + y) * longer.pitch + x];
      }
    }
    static_cast<Complex<Real>*>(nodes)[index] = sum;
  }
};

/// The transpose of Fold, for each cell.
struct Unfold {
  static constexpr char kernel[] = "unfold";
  Grid longer;
  long period[3];
  const void* nodes;
  void* grid;

  template <class Real>
  void at(long index) const {
    Digits digits{index};
    const long x = digits.take(longer.pitch) % period[0], y = digits.take(longer.size[1]) % period[1],
               z = digits.take(longer.size[2]) % period[2];
    static_cast<Complex<Real>*>(grid)[index] =
        static_cast<const Complex<Real>*>(nodes)[((digits.rest * period[2] + z) * period[1] + y) * period[0] + x];
  }
};

/// Multiplies each of several grids by real numbers.
struct Filter {
  static constexpr char kernel[] = "filter";
  long cells;
  const void* gains;
  void* grids;

  template <class Real>
  void at(long index) const {
    Complex<Real>& cell = static_cast<Complex<Real>*>(grids)[index];
    cell = cell * static_cast<const Real*>(gains)[index % cells];
  }
};

struct KeepRealParts {
  static constexpr char kernel[] = "keep_real_parts";
  double scale;
  const void* values;
  void* parts;

  template <class Real>
  void at(long index) const {
    static_cast<Real*>(parts)[index] = Real(scale * static_cast<const Complex<Real>*>(values)[index].re);
  }
};

}  // namespace squall::nufft
