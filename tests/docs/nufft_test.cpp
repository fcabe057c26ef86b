// Runs the block of docs/nufft.md, which extract.cmake puts in a file.
#include <complex>
#include <numbers>

#include "support/support.hpp"

namespace squall::test {
namespace {

TEST(NufftPage, Transforms) {
  const Device device = best_device();
  const Array x = line<float>({0.5}, device), y = line<float>({-2}, device), c = line<float>({3}, device);
#include "nufft_1.inc"
  EXPECT_NEAR(std::abs(f.to("cpu").at<std::complex<float>>({16 + 3, 10 - 7}) - std::polar(3.0F, 15.5F)), 0, 1e-4);
}

TEST(NufftPage, Inverts) {
  const auto scattered = [](int seed) {
    return tabulate(DType::f64, {I.range(0, 5000)},
                    [=](Int i, Int, Int) { return 2 * std::numbers::pi * noise(i, 0, 0, seed); });
  };
  const Array x = scattered(1), y = scattered(2), modes = random_array(DType::f64, {J.range(0, 33), I.range(0, 20)}, 3);
  nufft::Plan plan(2, {33, 20}, {.eps = 1e-9});
  plan.setpts(x, y);
  const Array values = plan.execute(modes);
#include "nufft_2.inc"
  EXPECT_NEAR(std::abs(found.x.at<std::complex<double>>({31, 7}) - noise(7, 31, 0, 3)), 0, 1e-5);
}

}  // namespace
}  // namespace squall::test
