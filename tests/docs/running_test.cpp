// Runs the blocks of docs/running.md, which extract.cmake puts in files.
#include "support/support.hpp"

namespace squall::test {
namespace {

const auto diffuse = jit([](Field u, Field c) { return u + c * (u(I + 1) + u(I - 1) - 2 * u); });

TEST(RunningPage, MakesArrays) {
  const Device device = best_device();
  const Int ni = 3, nj = 2, nk = 4, n = 3;
  std::vector<float> values{1, 2, 3, 4, 5, 6};
  const Array on_device = line(values, device);
  float* device_pointer = on_device.data<float>() + 5;
#include "running_1.inc"
  EXPECT_EQ(interior.size(), 24);
  EXPECT_EQ(host.at<float>({1, 0}), 4);
  EXPECT_THAT(values_of(theirs), ElementsAre(6, 4, 2));
}

TEST(RunningPage, Calls) {
  const auto step = jit([](Field h, Field u, Field dt) { return std::pair(h + dt * u, u - dt * h); });
  const Array h = line<double>({1, 2, 3}), u = line<double>({0, 0, 40});
  const double dt = 0.5;
#include "running_2.inc"
  EXPECT_THAT(values_of(next), ElementsAre(1));
  EXPECT_THAT(values_of(h), ElementsAre(1, 2, 23));
  EXPECT_TRUE(have_same_bits(h, h2) && have_same_bits(u, u2));
}

enum class Scheme { upwind, centred };

Field slope(Field q, Scheme scheme) {
  q = periodic(q, I);
  return scheme == Scheme::upwind ? q - q(I - 1) : (q(I + 1) - q(I - 1)) / 2;
}

TEST(RunningPage, PassesStructures) {
  const std::map<std::string, Array> tracers{{"rain", line<double>({1, 2, 3, 4})}},
      next{{"rain", line<double>({0, 0, 0, 0})}};
  const double wind = 6;  // one cell in each substep
#include "running_3.inc"
  EXPECT_THAT(values_of(next.at("rain")), ElementsAre(2, 3, 4, 1));
}

TEST(RunningPage, UsesAStream) {
  const Array u = line<double>({0, 0, 40}, best_device()), next = empty(DType::f64, {I.range(1, 2)}, u.device());
#include "running_4.inc"
  EXPECT_THAT(values_of(next), ElementsAre(1));
}

}  // namespace
}  // namespace squall::test
