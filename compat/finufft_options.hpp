// The option structs and codes of FINUFFT 2.5.1's binary interface.
#pragma once

#include <cstddef>

namespace squall::compat {

struct CpuOptions {
  int modeord = 0, spreadinterponly = 0;
  int debug = 0, spread_debug = 0, showwarn = 1;
  int nthreads = 0, fftw = 64, spread_sort = 2, spread_kerevalmeth = 1, spread_kerpad = 1;
  double upsampfac = 0;
  int spread_thread = 0, maxbatchsize = 0, spread_nthr_atomic = -1, spread_max_sp_size = 0, spread_kerformula = 0;
  /// Padding in 2.5.1.
  int allow_eps_too_small = 0;
  // Fortran's finufft.fh has too little room for these, so they are never read.
  void (*fftw_lock_fun)(void*) = nullptr;
  void (*fftw_unlock_fun)(void*) = nullptr;
  void* fftw_lock_data = nullptr;
};
static_assert(sizeof(CpuOptions) == 96 && offsetof(CpuOptions, upsampfac) == 40);

struct GpuOptions {
  double upsampfac = 0;
  int gpu_method = 0, gpu_sort = 1;
  int gpu_binsize[3] = {}, gpu_obinsize[3] = {};
  int gpu_maxsubprobsize = 1024, gpu_kerevalmeth = 1, gpu_spreadinterponly = 0, gpu_maxbatchsize = 0, gpu_device_id = 0;
  void* gpu_stream = nullptr;
  int modeord = 0, gpu_np = 0, debug = 0;
};
static_assert(sizeof(GpuOptions) == 88 && offsetof(GpuOptions, gpu_stream) == 64);

enum Code : int {
  success = 0,
  /// A warning: the plan works, as well as it can.
  eps_too_small = 1,
  too_large = 2,
  upsampfac_too_small = 7,
  invalid_ntrans = 9,
  invalid_type = 10,
  out_of_memory = 11,
  invalid_dimension = 12,
  invalid_sizes = 14,
  cuda_failure = 15,
  invalid_plan = 16,
  invalid_point_count = 20,
  invalid_argument = 21,
  invalid_nthreads = 23,
  unknown_exception = 25,
};

}  // namespace squall::compat
