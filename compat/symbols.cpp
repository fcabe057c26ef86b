// The symbols of libfinufft and libcufinufft, for C and for Fortran. Complex arrays pass as plain addresses.
#include <cstring>

#include "guru.hpp"

using namespace squall::compat;
using Size = std::int64_t;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define EXPORTED extern "C" __attribute__((visibility("default")))
#define COMPLEX(Real) (sizeof(Real) == 4 ? squall::DType::c64 : squall::DType::c128)

// Lists with an entry for each of 1 to 3 axes.
#define EACH_1(before, name) before name##1
#define EACH_2(before, name) EACH_1(before, name), before name##2
#define EACH_3(before, name) EACH_2(before, name), before name##3

#define PLAN_CALLS(prefix, Real, Options, FrequencyCount)                                                        \
  EXPORTED int prefix##_makeplan(int type, int dims, const Size* modes, int sign, int vectors, Real tolerance,   \
                                 Guru** plan, const Options* options) {                                          \
    return Guru::make({type, dims, modes, sign, vectors, tolerance, COMPLEX(Real)}, options, plan);              \
  }                                                                                                              \
  EXPORTED int prefix##_setpts(Guru* plan, Size count, EACH_3(const Real*, x), FrequencyCount frequencies,       \
                               EACH_3(const Real*, s)) {                                                         \
    return Guru::set_points(plan, count, {x1, x2, x3}, frequencies, {s1, s2, s3});                               \
  }                                                                                                              \
  EXPORTED int prefix##_execute(const Guru* plan, void* c, void* f) { return Guru::execute(plan, c, f, false); } \
  EXPORTED int prefix##_execute_adjoint(const Guru* plan, void* c, void* f) {                                    \
    return Guru::execute(plan, c, f, true);                                                                      \
  }                                                                                                              \
  EXPORTED int prefix##_destroy(Guru* plan) {                                                                    \
    const int code = plan != nullptr ? success : std::is_same_v<Options, GpuOptions> ? invalid_plan : 1;         \
    delete plan;                                                                                                 \
    return code;                                                                                                 \
  }

#define ONE_SHOT_WITH_MODES(name, Real, Options, dims, type)                                                          \
  EXPORTED int name##many(int vectors, Size count, EACH_##dims(const Real*, x), void* c, int sign, Real tolerance,    \
                          EACH_##dims(Size, n), void* f, const Options* options) {                                    \
    const Size modes[] = {EACH_##dims(, n)};                                                                          \
    return transform_once({type, dims, modes, sign, vectors, tolerance, COMPLEX(Real)}, options, count,               \
                          {EACH_##dims(, x)}, 0, {}, c, f);                                                           \
  }                                                                                                                   \
  EXPORTED int name(Size count, EACH_##dims(const Real*, x), void* c, int sign, Real tolerance, EACH_##dims(Size, n), \
                    void* f, const Options* options) {                                                                \
    return name##many(1, count, EACH_##dims(, x), c, sign, tolerance, EACH_##dims(, n), f, options);                  \
  }

#define ONE_SHOTS(prefix, Real, Options, dims)                                                                    \
  ONE_SHOT_WITH_MODES(prefix##dims##d1, Real, Options, dims, 1)                                                   \
  ONE_SHOT_WITH_MODES(prefix##dims##d2, Real, Options, dims, 2)                                                   \
  EXPORTED int prefix##dims##d3many(int vectors, Size count, EACH_##dims(const Real*, x), void* c, int sign,      \
                                    Real tolerance, Size frequencies, EACH_##dims(const Real*, s), void* f,       \
                                    const Options* options) {                                                     \
    return transform_once({3, dims, nullptr, sign, vectors, tolerance, COMPLEX(Real)}, options, count,            \
                          {EACH_##dims(, x)}, frequencies, {EACH_##dims(, s)}, c, f);                             \
  }                                                                                                               \
  EXPORTED int prefix##dims##d3(Size count, EACH_##dims(const Real*, x), void* c, int sign, Real tolerance,       \
                                Size frequencies, EACH_##dims(const Real*, s), void* f, const Options* options) { \
    return prefix##dims##d3many(1, count, EACH_##dims(, x), c, sign, tolerance, frequencies, EACH_##dims(, s), f, \
                                options);                                                                         \
  }

#define C_CALLS(prefix, Real, Options, FrequencyCount) \
  PLAN_CALLS(prefix, Real, Options, FrequencyCount)    \
  ONE_SHOTS(prefix, Real, Options, 1)                  \
  ONE_SHOTS(prefix, Real, Options, 2)                  \
  ONE_SHOTS(prefix, Real, Options, 3)

// Fortran passes everything by reference, and takes the code last. `SIZES` are the parameters between the tolerance and
// f.
#define FORTRAN_ONE_SHOT(name, Real, dims, SIZES, VALUES)                                                          \
  EXPORTED void name##many_(const int* vectors, const Size* count, EACH_##dims(const Real*, x), void* c,           \
                            const int* sign, const Real* tolerance, SIZES(dims, Real), void* f,                    \
                            const CpuOptions* options, int* code) {                                                \
    *code = name##many(*vectors, *count, EACH_##dims(, x), c, *sign, *tolerance, VALUES(dims), f, options);        \
  }                                                                                                                \
  EXPORTED void name##_(const Size* count, EACH_##dims(const Real*, x), void* c, const int* sign,                  \
                        const Real* tolerance, SIZES(dims, Real), void* f, const CpuOptions* options, int* code) { \
    *code = name(*count, EACH_##dims(, x), c, *sign, *tolerance, VALUES(dims), f, options);                        \
  }
#define MODE_SIZES(dims, Real) EACH_##dims(const Size*, n)
#define MODE_VALUES(dims) EACH_##dims(*, n)
#define FREQUENCY_SIZES(dims, Real) const Size *frequencies, EACH_##dims(const Real*, s)
#define FREQUENCY_VALUES(dims) *frequencies, EACH_##dims(, s)

#define FORTRAN_ONE_SHOTS(prefix, Real, dims)                             \
  FORTRAN_ONE_SHOT(prefix##dims##d1, Real, dims, MODE_SIZES, MODE_VALUES) \
  FORTRAN_ONE_SHOT(prefix##dims##d2, Real, dims, MODE_SIZES, MODE_VALUES) \
  FORTRAN_ONE_SHOT(prefix##dims##d3, Real, dims, FREQUENCY_SIZES, FREQUENCY_VALUES)

#define CPU_CALLS(prefix, Real)                                                                                        \
  C_CALLS(prefix, Real, CpuOptions, Size)                                                                              \
  EXPORTED void prefix##_default_opts(CpuOptions* options) { set_defaults(options, sizeof(CpuOptions)); }              \
  EXPORTED void prefix##_default_opts_(CpuOptions* options) {                                                          \
    set_defaults(options, offsetof(CpuOptions, fftw_lock_fun));                                                        \
  }                                                                                                                    \
  EXPORTED void prefix##_makeplan_(const int* type, const int* dims, const Size* modes, const int* sign,               \
                                   const int* vectors, const Real* tolerance, Guru** plan, const CpuOptions* options,  \
                                   int* code) {                                                                        \
    *code = prefix##_makeplan(*type, *dims, modes, *sign, *vectors, *tolerance, plan, options);                        \
  }                                                                                                                    \
  EXPORTED void prefix##_setpts_(Guru** plan, const Size* count, EACH_3(const Real*, x), const Size* frequencies,      \
                                 EACH_3(const Real*, s), int* code) {                                                  \
    /* Programs pass any dummy, of any size, where the type needs none. */                                             \
    const Size frequency_count = *plan != nullptr && (*plan)->type() == 3 ? *frequencies : 0;                          \
    *code = prefix##_setpts(*plan, *count, x1, x2, x3, frequency_count, s1, s2, s3);                                   \
  }                                                                                                                    \
  EXPORTED void prefix##_execute_(Guru** plan, void* c, void* f, int* code) { *code = prefix##_execute(*plan, c, f); } \
  EXPORTED void prefix##_execute_adjoint_(Guru** plan, void* c, void* f, int* code) {                                  \
    *code = prefix##_execute_adjoint(*plan, c, f);                                                                     \
  }                                                                                                                    \
  EXPORTED void prefix##_destroy_(Guru** plan, int* code) { *code = prefix##_destroy(*plan); }                         \
  FORTRAN_ONE_SHOTS(prefix, Real, 1)                                                                                   \
  FORTRAN_ONE_SHOTS(prefix, Real, 2)                                                                                   \
  FORTRAN_ONE_SHOTS(prefix, Real, 3)
// NOLINTEND(bugprone-macro-parentheses)

namespace {

template <class Options>
void set_defaults(Options* options, std::size_t bytes) {
  const Options defaults;
  if (options != nullptr) std::memcpy(static_cast<void*>(options), &defaults, bytes);
}

}  // namespace

CPU_CALLS(finufft, double)
CPU_CALLS(finufftf, float)
C_CALLS(cufinufft, double, GpuOptions, int)
C_CALLS(cufinufftf, float, GpuOptions, int)

EXPORTED void cufinufft_default_opts(GpuOptions* options) { set_defaults(options, sizeof(GpuOptions)); }
EXPORTED const int FINUFFT_FFT_DEFAULT = CpuOptions().fftw;
