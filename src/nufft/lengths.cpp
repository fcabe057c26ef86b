#include "nufft/lengths.hpp"

#include <algorithm>
#include <limits>

namespace squall::nufft {

std::int64_t smooth_length(std::int64_t least, std::int64_t step, std::int64_t max_odd_factor) {
  const std::int64_t most = std::min(max_odd_factor, 5 * (least / step + 1));
  std::int64_t best = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t fives = 1; fives <= most; fives *= 5) {
    for (std::int64_t odd = fives; odd <= most; odd *= 3) {
      std::int64_t length = odd * step;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

std::vector<int> radices_of(int length) {
  std::vector<int> radices;
  for (const int radix : {8, 9, 5, 6, 4, 3, 2}) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return radices;
}

}  // namespace squall::nufft
