#include "support/support.hpp"

namespace squall::test {
namespace {

void expect_copies_between(Device from, Device to) {
  const std::vector<std::vector<Range>> layouts{{K.range(0, 5), J.range(0, 11), I.range(0, 23)},
                                                {I.range(0, 23), J.range(0, 11), K.range(0, 5)},
                                                {J.range(-1, 12), K.range(0, 5), I.range(-2, 25)}};
  for (const auto& source_ranges : layouts) {
    for (const auto& ranges : layouts) {
      const Array destination = empty(DType::f32, ranges, to);
      fill(destination, -1);
      copy(destination[I.range(0, 23)][J.range(0, 11)], random_array(DType::f32, source_ranges, 0, from));
      EXPECT_TRUE(follows(
          destination, [](Int i, Int j, Int k) { return i < 0 || i >= 23 || j < 0 || j >= 11 ? -1 : noise(i, j, k); }));
    }
  }
}

void expect_overlapping_copy(Device device) {
  const Array a = line<int>({1, 2, 3, 4, 5}, device);
  copy(a, asarray(a.data<int>() + 4, {I.range(0, 5)}, {.strides = {-1}, .device = device}));
  EXPECT_THAT(values_of(a), ElementsAre(5, 4, 3, 2, 1));
}

TEST(Copy, BetweenLayoutsOnCpu) {
  expect_copies_between("cpu", "cpu");
  expect_overlapping_copy("cpu");
}

TEST(Copy, BetweenLayoutsAndDevicesOnGpu) {
  SQUALL_NEEDS_GPU();
  expect_copies_between("cpu", "gpu");
  expect_copies_between("gpu", "cpu");
  expect_copies_between("gpu", "gpu");
  expect_overlapping_copy("gpu");
  const Array moved = random_array(DType::f64, {J.range(1, 4), I.range(0, 5)}, 0).transposed({I, J}).to("gpu");
  EXPECT_THAT(moved.strides(), ElementsAre(1, 5));
}

TEST(Copy, TheKernelsThatAGpuWouldUseCompile) {
  const Array source = random_array(DType::f32, {J.range(0, 11), I.range(0, 23)}, 0),
              destination = empty(DType::f32, {I.range(0, 23), J.range(0, 11)});
  jit([](Field x) { return x; }).into(destination, source);
  EXPECT_TRUE(have_same_bits(destination.transposed({J, I}), source));
  jit([](Field x) { return cast<float>(x); }).into(destination, 2.0);
  EXPECT_TRUE(follows(destination, [](Int, Int, Int) { return 2; }));
}

TEST(Streams, WorkOnAnotherStreamWaitsForTheArraysLastUseOnGpu) {
  SQUALL_NEEDS_GPU();
  const Device gpu = Device::gpu();
  const Stream first(gpu), second(gpu);
  const auto increment = jit([](Field u) { return u + 1; });
  const Array u = empty(DType::i32, {I.range(0, 1 << 22)}, gpu);
  fill(u, 0);
  for (int step = 0; step < 20; ++step) {
    const StreamScope scope(step % 2 == 0 ? first : Stream::borrow(second.handle(), gpu));
    EXPECT_EQ(current_stream(gpu).handle(), (step % 2 == 0 ? first : second).handle());
    increment.into(u, u);
  }
  EXPECT_EQ(current_stream(gpu).handle(), nullptr);
  EXPECT_EQ(std::ranges::count(u.to_vector<int>(), 20), u.size());
}

}  // namespace
}  // namespace squall::test
