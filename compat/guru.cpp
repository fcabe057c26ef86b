#include "guru.hpp"

#include <algorithm>
#include <cfloat>
#include <cstdio>
#include <limits>

#include "nufft/request.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::compat {
namespace {

using Cause = nufft::Refusal::Cause;

int report(int code, const char* message) {
  (void)std::fprintf(stderr, "squall_finufft: %s\n", message);
  return code;
}

int code_of(Cause cause) {
  switch (cause) {
    case Cause::type: return invalid_type;
    case Cause::dimension: return invalid_dimension;
    case Cause::batch: return invalid_ntrans;
    case Cause::modes: return invalid_sizes;
    case Cause::threads: return invalid_nthreads;
    default: return invalid_argument;
  }
}

int guarded(bool is_gpu, const auto& work) {
  try {
    return work();
  } catch (const nufft::Refusal& error) {
    return report(code_of(error.cause), error.what());
  } catch (const nufft::TooLarge& error) {
    return report(too_large, error.what());
  } catch (const MemoryError& error) {
    return report(out_of_memory, error.what());
  } catch (const std::bad_alloc& error) {
    return report(out_of_memory, error.what());
  } catch (const ArgumentError& error) {
    return report(invalid_argument, error.what());
  } catch (const std::exception& error) {
    return report(is_gpu ? cuda_failure : unknown_exception, error.what());
  }
}

std::vector<std::int64_t> modes_of(const Guru::Arguments& arguments) {
  if (arguments.type == 3) return {};
  return {std::reverse_iterator(arguments.modes + arguments.dims), std::reverse_iterator(arguments.modes)};
}

const Dim& dim_number(std::size_t number) {
  static const std::array dims{Dim("batch"), Dim("first"), Dim("second"), Dim("third")};
  return dims[number];
}

}  // namespace

Guru::Guru(const Arguments& arguments, const nufft::Options& options, const Stream& stream)
    : type_(arguments.type),
      dims_(arguments.dims),
      dtype_(arguments.dtype),
      stream_(stream),
      strength_ranges_{dim_number(0).range(0, arguments.vectors), dim_number(1).range(0, 0)},
      other_ranges_(strength_ranges_.begin(), strength_ranges_.begin() + (type_ == 3 ? 2 : 1)),
      plan_(arguments.type, modes_of(arguments), options) {
  for (const std::int64_t size : modes_of(arguments))
    other_ranges_.push_back(dim_number(other_ranges_.size()).range(0, size));
}

int Guru::make(const Arguments& arguments, const CpuOptions* options, Guru** plan) {
  const CpuOptions defaults;
  const CpuOptions& given = options != nullptr ? *options : defaults;
  const int code = make(arguments,
                        {.modeord = given.modeord != 0 ? 1 : 0,
                         .upsampfac = given.upsampfac,
                         .spreadinterponly = given.spreadinterponly != 0,
                         .nthreads = given.nthreads},
                        -1, nullptr, given.showwarn != 0, plan);
  return code == eps_too_small && given.allow_eps_too_small == 1 ? success : code;
}

int Guru::make(const Arguments& arguments, const GpuOptions* options, Guru** plan) {
  const GpuOptions given = options != nullptr ? *options : GpuOptions();
  // The default stream is ordered with each thread's own, and so can stand in for it.
  const bool is_per_thread = reinterpret_cast<std::uintptr_t>(given.gpu_stream) == 2;
  return make(arguments,
              {.modeord = given.modeord != 0 ? 1 : 0,
               .upsampfac = given.upsampfac,
               .spreadinterponly = given.gpu_spreadinterponly != 0},
              given.gpu_device_id < 0 ? std::numeric_limits<int>::max() : given.gpu_device_id,
              is_per_thread ? nullptr : given.gpu_stream, true, plan);
}

int Guru::make(const Arguments& arguments, nufft::Options options, int gpu, void* stream, bool warns, Guru** plan) {
  if (plan == nullptr) return report(invalid_argument, "the place for the plan is null");
  *plan = nullptr;
  if (arguments.type < 1 || arguments.type > 3) return report(invalid_type, "the type must be 1, 2 or 3");
  if (arguments.dims < 1 || arguments.dims > 3) return report(invalid_dimension, "the dimension must be 1, 2 or 3");
  if (arguments.modes == nullptr && arguments.type != 3) return report(invalid_argument, "n_modes is null");
  if (options.upsampfac != 0 && options.upsampfac <= 1 && !options.spreadinterponly)
    return report(upsampfac_too_small, "upsampfac must be above 1, or 0");
  return guarded(gpu >= 0, [&]() -> int {
    const bool is_single = arguments.dtype == DType::c64;
    options.n_trans = arguments.vectors;
    options.eps = std::max(arguments.tolerance, nufft::least_tolerance(is_single));
    options.isign = arguments.sign >= 0 ? 1 : -1;
    options.dtype = arguments.dtype;
    options.spreadinterponly = options.spreadinterponly && arguments.type != 3;
    // It shapes the results only of spreading alone. Otherwise it is a hint, and the plan knows better.
    options.upsampfac = options.spreadinterponly && options.upsampfac != 0
                            ? std::clamp(options.upsampfac, nufft::min_upsampling, nufft::max_upsampling)
                            : 0;
    *plan = new Guru(arguments, options, gpu >= 0 ? Stream::borrow(stream, Device::gpu(gpu)) : Stream(Device::cpu()));
    if (arguments.tolerance >= (is_single ? FLT_EPSILON : DBL_EPSILON)) return success;
    return warns ? report(eps_too_small, nufft::describe_tolerances(arguments.tolerance, is_single).c_str())
                 : eps_too_small;
  });
}

int Guru::set_points(Guru* plan, std::int64_t count, Pointers points, std::int64_t frequency_count,
                     Pointers frequencies) {
  if (plan == nullptr) return report(invalid_plan, "the plan is null");
  const auto is_count = [](std::int64_t number) { return number >= 0 && number <= 100'000'000'000'000; };
  if (!is_count(count) || (plan->type_ == 3 && !is_count(frequency_count)))
    return report(invalid_point_count, "the number of points must be from 0 to 1e14");
  const Device device = plan->stream_.device();
  return guarded(device.is_gpu(), [&] {
    const StreamScope scope(plan->stream_);
    const auto arrays_of = [&](Pointers pointers, std::int64_t size) {
      std::array<Array, 3> arrays;
      for (int axis = 0; axis < plan->dims_; ++axis) {
        arrays[plan->dims_ - 1 - axis] =
            detail::borrow(pointers[axis], plan->dtype_ == DType::c64 ? DType::f32 : DType::f64, true,
                           {dim_number(1).range(0, size)}, {.device = device});
      }
      return arrays;
    };
    const auto x = arrays_of(points, count),
               s = plan->type_ == 3 ? arrays_of(frequencies, frequency_count) : std::array<Array, 3>();
    plan->plan_.setpts(x[0], x[1], x[2], s[0], s[1], s[2]);
    plan->strength_ranges_[1].end = count;
    if (plan->type_ == 3) plan->other_ranges_[1].end = frequency_count;
    return success;
  });
}

int Guru::execute(const Guru* plan, const void* strengths, const void* others, bool is_adjoint) {
  if (plan == nullptr) return report(invalid_plan, "the plan is null");
  const Device device = plan->stream_.device();
  return guarded(device.is_gpu(), [&] {
    const StreamScope scope(plan->stream_);
    Array from = detail::borrow(strengths, plan->dtype_, false, plan->strength_ranges_, {.device = device});
    Array to = detail::borrow(others, plan->dtype_, false, plan->other_ranges_, {.device = device});
    if ((plan->type_ == 2) != is_adjoint) std::swap(from, to);
    is_adjoint ? plan->plan_.execute_adjoint(from, to) : plan->plan_.execute(from, to);
    return success;
  });
}

}  // namespace squall::compat
