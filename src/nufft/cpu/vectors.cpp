#include "nufft/cpu/vectors.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "nufft/hooks.hpp"
#include "runtime/cpu.hpp"

namespace squall::nufft::cpu {
namespace {

/// How many points ahead the caller's values are fetched. They lie anywhere in memory.
constexpr std::int64_t lookahead = 16;

/// The loops for windows whose complex rows fill `Row` vectors.
template <class Real, int Bytes, int Row>
struct Kernel {
  typedef Real Vector
      __attribute__((vector_size(Bytes), aligned(alignof(Real)), may_alias));  // NOLINT(modernize-use-using)
  static constexpr int lanes = Bytes / sizeof(Real), half_row = (Row + 1) / 2;

  template <int Count>
  [[gnu::always_inline]] static void evaluate(const Run<Real>& run, int first, Real t, Vector* weights) {
    const Vector* row = reinterpret_cast<const Vector*>(run.polynomials) + first;
    constexpr int step = Row + half_row;
    const int terms = terms_for(run.width);
    const Real square = t * t;
    Vector even[Count], odd[Count];
#pragma GCC unroll 16
    for (int n = 0; n < Count; ++n) even[n] = row[(terms - 2) * step + n], odd[n] = row[(terms - 1) * step + n];
    for (int power = terms - 4; power >= 0; power -= 2) {
#pragma GCC unroll 16
      for (int n = 0; n < Count; ++n) {
        even[n] = even[n] * square + row[power * step + n];
        odd[n] = odd[n] * square + row[(power + 1) * step + n];
      }
    }
#pragma GCC unroll 16
    for (int n = 0; n < Count; ++n) weights[n] = even[n] + odd[n] * t;
  }

  [[gnu::always_inline]] static void weigh(const Run<Real>& run, std::int64_t point, Vector* x, Real* y, Real* z) {
    const Real* places = run.places + point * run.dims;
    evaluate<Row>(run, 0, places[0], x);
    if (run.dims > 1) evaluate<half_row>(run, Row, places[1], reinterpret_cast<Vector*>(y));
    if (run.dims > 2) evaluate<half_row>(run, Row, places[2], reinterpret_cast<Vector*>(z));
  }

  [[gnu::always_inline]] static Complex<Real> times_factor(const Run<Real>& run, std::int64_t point,
                                                           Complex<Real> value) {
    if (run.factors == nullptr) return value;
    const Real re = run.factors[point].re, im = run.conjugates ? -run.factors[point].im : run.factors[point].im;
    return {value.re * re - value.im * im, value.re * im + value.im * re};
  }

  template <std::size_t... Lane>
  [[gnu::always_inline]] static Vector repeat(Complex<Real> value, std::index_sequence<Lane...>) {
    const Vector re = value.re - Vector{}, im = value.im - Vector{};
    return __builtin_shufflevector(re, im, (Lane + Lane % 2 * lanes)...);
  }

  [[gnu::always_inline]] static void spread(const Run<Real>& given) {
    const Run<Real> run = given;  // which no store can alias
    const int rows = run.dims > 1 ? run.width : 1, planes = run.dims > 2 ? run.width : 1;
    Real y[half_row * lanes] = {1}, z[half_row * lanes] = {1};
    for (std::int64_t point = 0; point < run.count; ++point) {
      Vector x[Row];
      weigh(run, point, x, y, z);
      for (int vector = 0; vector < run.vectors; ++vector) {
        const Complex<Real>* values = run.values + vector * run.value_stride;
        if (point + lookahead < run.count) __builtin_prefetch(values + run.order[point + lookahead]);
        const Vector strength =
            repeat(times_factor(run, point, values[run.order[point]]), std::make_index_sequence<lanes>());
        Real* plane = run.copy + vector * run.vector_stride + run.offsets[point];
        for (int k = 0; k < planes; ++k, plane += run.plane_stride) {
          Vector scaled[Row];
#pragma GCC unroll 16
          for (int n = 0; n < Row; ++n) scaled[n] = x[n] * (strength * z[k]);
          Real* row = plane;
#pragma GCC unroll 2
          for (int j = 0; j < rows; ++j, row += run.row_stride) {
            const Real weight = y[j];
#pragma GCC unroll 16
            for (int n = 0; n < Row; ++n) reinterpret_cast<Vector*>(row)[n] += scaled[n] * weight;
          }
        }
      }
    }
  }

  [[gnu::always_inline]] static void interpolate(const Run<Real>& given) {
    const Run<Real> run = given;
    const int rows = run.dims > 1 ? run.width : 1, planes = run.dims > 2 ? run.width : 1;
    Real y[half_row * lanes] = {1}, z[half_row * lanes] = {1};
    for (std::int64_t point = 0; point < run.count; ++point) {
      Vector x[Row];
      weigh(run, point, x, y, z);
      for (int vector = 0; vector < run.vectors; ++vector) {
        Complex<Real>* values = run.values + vector * run.value_stride;
        if (point + lookahead < run.count) __builtin_prefetch(values + run.order[point + lookahead], 1);
        const Real* plane = run.copy + vector * run.vector_stride + run.offsets[point];
        Vector sums[Row] = {};
        for (int k = 0; k < planes; ++k, plane += run.plane_stride) {
          Vector of_plane[Row] = {};
          const Real* row = plane;
#pragma GCC unroll 2
          for (int j = 0; j < rows; ++j, row += run.row_stride) {
#pragma GCC unroll 16
            for (int n = 0; n < Row; ++n) of_plane[n] += reinterpret_cast<const Vector*>(row)[n] * y[j];
          }
#pragma GCC unroll 16
          for (int n = 0; n < Row; ++n) sums[n] += of_plane[n] * z[k];
        }
        Vector total = sums[0] * x[0];
#pragma GCC unroll 16
        for (int n = 1; n < Row; ++n) total += sums[n] * x[n];
        typedef Real Quarter __attribute__((vector_size(16)));  // NOLINT(modernize-use-using)
        Quarter quarters[Bytes / 16];
        std::memcpy(&quarters, &total, Bytes);
#pragma GCC unroll 4
        for (int n = 1; n < Bytes / 16; ++n) quarters[0] += quarters[n];
        Complex<Real> sum{quarters[0][0], quarters[0][1]};
        if constexpr (sizeof(Real) == 4) sum = {sum.re + quarters[0][2], sum.im + quarters[0][3]};
        values[run.order[point]] = times_factor(run, point, sum);
      }
    }
  }
};

template <class Real>
[[gnu::always_inline]] inline bool place_each(const Axis& given, int width, std::int64_t first, int count,
                                              Place* places) {
  const Axis axis = given;
  bool are_finite = true;
  for (int point = 0; point < count; ++point) {
    const double x = axis.value<Real>(first + point);
    are_finite &= is_finite(x);
    places[point] = axis.place(x, width, place_bits<Real>);
  }
  return are_finite;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and attributes
#define SQUALL_INSTRUCTION_SET(Name, bytes, ...)                                                               \
  template <class Real>                                                                                        \
  struct Name {                                                                                                \
    static constexpr int vector_bytes = bytes;                                                                 \
    template <int Row>                                                                                         \
    __VA_ARGS__ static void spread(const Run<Real>& run) {                                                     \
      Kernel<Real, bytes, Row>::spread(run);                                                                   \
    }                                                                                                          \
    template <int Row>                                                                                         \
    __VA_ARGS__ static void interpolate(const Run<Real>& run) {                                                \
      Kernel<Real, bytes, Row>::interpolate(run);                                                              \
    }                                                                                                          \
    __VA_ARGS__ [[gnu::flatten]] static bool place(const Axis& axis, int width, std::int64_t first, int count, \
                                                   Place* places) {                                            \
      return place_each<Real>(axis, width, first, count, places);                                              \
    }                                                                                                          \
  };
// NOLINTEND(bugprone-macro-parentheses)

SQUALL_INSTRUCTION_SET(Baseline, 16, [[gnu::hot]])
#ifdef __x86_64__
SQUALL_INSTRUCTION_SET(Avx2, 32, [[gnu::target("avx2,fma,bmi2")]])
SQUALL_INSTRUCTION_SET(Avx512, 64, [[gnu::target("avx2,fma,bmi2,avx512f,avx512vl,avx512dq,avx512bw")]])
#endif

template <class Real>
constexpr int row_vectors(int width, int vector_bytes) {
  return (2 * width * static_cast<int>(sizeof(Real)) + vector_bytes - 1) / vector_bytes;
}

template <class Real, class Set>
Loops<Real> loops_of(int width) {
  return [&]<int... Row>(std::integer_sequence<int, Row...>) {
    const int row = row_vectors<Real>(width, Set::vector_bytes) - 1;
    return Loops<Real>{Set::vector_bytes, std::array{&Set::template spread<Row + 1>...}[row],
                       std::array{&Set::template interpolate<Row + 1>...}[row], &Set::place};
  }
  (std::make_integer_sequence<int, row_vectors<Real>(max_width, Set::vector_bytes)>());
}

}  // namespace

template <class Real>
Loops<Real> Loops<Real>::choose(int width) {
#ifdef __x86_64__
  const int widest = runtime::cpu::properties().vector_bytes;
  const int bytes = hooks().vector_bytes != 0 ? std::min(hooks().vector_bytes, widest) : widest;
  if (bytes == 64 && row_vectors<Real>(width, 32) > 1) return loops_of<Real, Avx512<Real>>(width);
  if (bytes >= 32) return loops_of<Real, Avx2<Real>>(width);
#endif
  return loops_of<Real, Baseline<Real>>(width);
}

template <class Real>
std::vector<Real> Loops<Real>::make_polynomials(const Window& window) const {
  const int lanes = vector_bytes / static_cast<int>(sizeof(Real)), row = row_vectors<Real>(window.width, vector_bytes);
  const int step = (row + (row + 1) / 2) * lanes, terms = terms_for(window.width);
  std::vector<Real> table(step * terms);
  for (int cell = 0; cell < window.width; ++cell) {
    for (int power = 0; power < terms; ++power) {
      Real* own = &table[power * step];
      own[2 * cell] = own[2 * cell + 1] = own[row * lanes + cell] =
          static_cast<Real>(window.coefficients[cell * terms + power]);
    }
  }
  return table;
}

template struct Loops<float>;
template struct Loops<double>;

}  // namespace squall::nufft::cpu
