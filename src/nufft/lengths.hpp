// The lengths that FFTs are fast at.
#pragma once

#include <cstdint>
#include <vector>

namespace squall::nufft {

/// The least multiple of `step`, from `least` on, whose odd part has only the factors 3 and 5 and is at most
/// `max_odd_factor`.
std::int64_t smooth_length(std::int64_t least, std::int64_t step, std::int64_t max_odd_factor);

/// The stages of a GPU's pruned FFT of a smooth length. From 10 on there are at least two.
std::vector<int> radices_of(int length);

}  // namespace squall::nufft
