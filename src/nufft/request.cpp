#include "nufft/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/shape.hpp"

namespace squall::nufft {

std::string describe_tolerances(double given, bool is_single) {
  return fmt::format("eps is {:g}, but {} precision meets tolerances down to {:g}, and does its best down to {:g}{}",
                     given, is_single ? "single" : "double", least_met_tolerance(is_single), least_tolerance(is_single),
                     is_single ? ". Double precision meets 1e-12." : "");
}

Request::Request(int type_number, const std::vector<std::int64_t>& n_modes, const Options& options)
    : type(type_number),
      dims(static_cast<int>(n_modes.size())),
      vectors(options.n_trans),
      sign(options.isign > 0 || (options.isign == 0 && type != 2) ? 1 : -1),
      threads(options.nthreads),
      is_single(options.dtype == DType::c64),
      starts_at_zero(options.modeord == 1),
      spreads_only(options.spreadinterponly),
      tolerance(options.eps),
      upsampling(options.upsampfac) {
  using enum Refusal::Cause;
  if (type_number < 1 || type_number > 3)
    throw Refusal(Refusal::Cause::type, fmt::format("the type must be 1, 2 or 3, but is {}", type_number));
  if (type_number == 3 && dims != 0) throw Refusal(dimension, "type 3 has no modes: its frequencies go to setpts");
  if (type_number != 3 && (dims < 1 || dims > 3))
    throw Refusal(dimension, fmt::format("n_modes must have 1, 2 or 3 sizes, but has {}", dims));
  if (vectors < 1) throw Refusal(batch, fmt::format("n_trans must be at least 1, but is {}", vectors));
  if (options.nthreads < 0)
    throw Refusal(Refusal::Cause::threads, fmt::format("nthreads is {}, which is negative", options.nthreads));
  if (options.dtype != DType::c64 && options.dtype != DType::c128)
    throw ArgumentError(fmt::format("dtype must be c64 or c128, but is {}", name_of(options.dtype)));
  if (options.modeord != 0 && options.modeord != 1)
    throw ArgumentError(fmt::format("modeord must be 0 or 1, but is {}", options.modeord));
  if (type_number == 3 && spreads_only) throw ArgumentError("spreadinterponly is for types 1 and 2");
  if (!(options.eps >= least_tolerance(is_single)))
    throw Refusal(Refusal::Cause::tolerance, describe_tolerances(options.eps, is_single));
  if (options.upsampfac != 0 && !(options.upsampfac >= min_upsampling && options.upsampfac <= max_upsampling)) {
    throw Refusal(
        Refusal::Cause::upsampling,
        fmt::format("upsampfac must be from 1.25 to 2, or 0 to let the plan choose, but is {}", options.upsampfac));
  }
  double count = vectors;
  for (int axis = 0; axis < dims; ++axis) {
    const std::int64_t size = this->modes[axis] = n_modes[dims - 1 - axis];
    if (size < 0)
      throw Refusal(Refusal::Cause::modes, fmt::format("n_modes is ({}), which is negative", fmt::join(n_modes, ", ")));
    count *= static_cast<double>(std::max<std::int64_t>(size, 1));
  }
  if (count > static_cast<double>(core::max_index) / 1024)
    throw TooLarge(fmt::format("{} × ({}) modes fit in no memory", vectors, fmt::join(n_modes, " × ")));
}

}  // namespace squall::nufft
