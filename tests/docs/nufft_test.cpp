// Runs the block of docs/nufft.md, which extract.cmake puts in a file.
#include <complex>

#include "support/support.hpp"

namespace squall::test {
namespace {

TEST(NufftPage, Transforms) {
  const Device device = best_device();
  const Array x = line<float>({0.5}, device), y = line<float>({-2}, device), c = line<float>({3}, device);
#include "nufft_1.inc"
  EXPECT_NEAR(std::abs(f.to("cpu").at<std::complex<float>>({16 + 3, 10 - 7}) - std::polar(3.0F, 15.5F)), 0, 1e-4);
}

}  // namespace
}  // namespace squall::test
