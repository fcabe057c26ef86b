#include <algorithm>

#include "column/dense.hpp"
#include "column/libraries.hpp"

namespace squall::bench {
namespace {

using Int = std::int64_t;

template <class Real>
using Gtsv = void(const int* size, const int* sides, Real* lower, Real* main, Real* upper, Real* x, const int* stride,
                  int* singular_at);

template <class Real>
void call_gtsv(void* routine, int levels, Real* lower, Real* main, Real* upper, Real* x) {
  const int sides = 1;
  int singular_at = 0;
  reinterpret_cast<Gtsv<Real>*>(routine)(&levels, &sides, lower + 1, main, upper, x, &levels, &singular_at);
}

/// gtsv overwrites its bands, so it gets copies that stay in the nearest cache.
template <class Real>
void solve_levels_fastest(void* routine, const Tridiagonals& systems) {
  const int levels = static_cast<int>(systems.x.range(K).end);
  const Int columns = systems.x.range(I).end;
  const std::array bands{systems.bands[0].data<Real>(), systems.bands[1].data<Real>(), systems.bands[2].data<Real>()};
  Real* const x = systems.x.data<Real>();
#pragma omp parallel
  {
    std::vector<Real> copies(bands.size() * levels);
#pragma omp for schedule(static)
    for (Int i = 0; i < columns; ++i) {
      for (int band = 0; band < 3; ++band) std::copy_n(bands[band] + i * levels, levels, &copies[band * levels]);
      call_gtsv(routine, levels, copies.data(), &copies[levels], &copies[2 * levels], x + i * levels);
    }
  }
}

/// The copies are transposed too.
template <class Real>
void solve_columns_fastest(void* routine, const Tridiagonals& systems) {
  constexpr Int group = 64 / sizeof(Real);  // the columns in a cache line
  const int levels = static_cast<int>(systems.x.range(K).end);
  const Int columns = systems.x.range(I).end;
  const std::array arrays{systems.bands[0].data<Real>(), systems.bands[1].data<Real>(), systems.bands[2].data<Real>(),
                          systems.x.data<Real>()};
#pragma omp parallel
  {
    std::vector<Real> copies(arrays.size() * group * levels);
    const auto copy_of = [&](std::size_t array, Int i) { return copies.data() + (array * group + i) * levels; };
#pragma omp for schedule(static)
    for (Int start = 0; start < columns; start += group) {
      const Int count = std::min(group, columns - start);
      for (Int k = 0; k < levels; ++k) {
        for (std::size_t array = 0; array < arrays.size(); ++array) {
          const Real* row = arrays[array] + k * columns + start;
          __builtin_prefetch(row + group);  // there are more rows than the hardware follows
          for (Int i = 0; i < count; ++i) copy_of(array, i)[k] = row[i];
        }
      }
      for (Int i = 0; i < count; ++i)
        call_gtsv(routine, levels, copy_of(0, i), copy_of(1, i), copy_of(2, i), copy_of(3, i));
      for (Int k = 0; k < levels; ++k) {
        for (Int i = 0; i < count; ++i) arrays[3][k * columns + start + i] = copy_of(3, i)[k];
      }
    }
  }
}

}  // namespace

BandSolver load_lapack() {
  void* const sgtsv = reference::lapack_routine("sgtsv_");
  void* const dgtsv = reference::lapack_routine("dgtsv_");
  if (sgtsv == nullptr || dgtsv == nullptr) throw Error("LAPACK was not found as liblapack.so.3");
  return [=](const Tridiagonals& systems) {
    const bool is_single = systems.x.dtype() == DType::f32;
    if (systems.x.stride(K) == 1) {
      is_single ? solve_levels_fastest<float>(sgtsv, systems) : solve_levels_fastest<double>(dgtsv, systems);
    } else {
      is_single ? solve_columns_fastest<float>(sgtsv, systems) : solve_columns_fastest<double>(dgtsv, systems);
    }
  };
}

}  // namespace squall::bench
