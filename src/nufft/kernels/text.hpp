// The text of the files in this folder, which the build embeds.
#pragma once

#include <string_view>

namespace squall::nufft::text {

extern const std::string_view shared, arguments, common, elements, sort, detour, tasks, window, staging, sums,
    strip_sums, spread, interpolate, interpolate_tensor, fft;

}  // namespace squall::nufft::text
