#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "finufft_options.hpp"
#include "squall/nufft/plan.hpp"
#include "squall/runtime/stream.hpp"

namespace squall::compat {

/// Addresses for x, y and z, of which x belongs to the fastest axis.
using Pointers = std::array<const void*, 3>;

/// A plan behind FINUFFT's C interface. Nothing here throws: a failure is printed, and returned as a code.
class Guru {
 public:
  struct Arguments {
    int type, dims;
    const std::int64_t* modes;
    int sign, vectors;
    double tolerance;
    DType dtype;
  };

  /// Null options are the defaults. After a failure the plan is null.
  static int make(const Arguments& arguments, const CpuOptions* options, Guru** plan);
  static int make(const Arguments& arguments, const GpuOptions* options, Guru** plan);
  static int set_points(Guru* plan, std::int64_t count, Pointers points, std::int64_t frequency_count,
                        Pointers frequencies);
  /// `strengths` are those at the points, whichever way the data flows.
  static int execute(const Guru* plan, const void* strengths, const void* others, bool is_adjoint);

  int type() const { return type_; }

 private:
  Guru(const Arguments& arguments, const nufft::Options& options, const Stream& stream);
  static int make(const Arguments& arguments, nufft::Options options, int gpu, void* stream, bool warns, Guru** plan);

  int type_, dims_;
  DType dtype_;
  Stream stream_;
  std::vector<Range> strength_ranges_, other_ranges_;
  nufft::Plan plan_;
};

template <class Options>
int transform_once(const Guru::Arguments& arguments, const Options* options, std::int64_t count, Pointers points,
                   std::int64_t frequency_count, Pointers frequencies, const void* strengths, const void* others) {
  Guru* plan = nullptr;
  const int made = Guru::make(arguments, options, &plan);
  const std::unique_ptr<Guru> owner(plan);
  int code = plan == nullptr ? made : Guru::set_points(plan, count, points, frequency_count, frequencies);
  if (code == success) code = Guru::execute(plan, strengths, others, false);
  return code == success ? made : code;
}

}  // namespace squall::compat
