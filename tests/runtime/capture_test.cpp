#include <bit>

#include "runtime/children.hpp"
#include "runtime/gpu.hpp"

namespace squall::test {
namespace {

using runtime::gpu::capture;

class Capture : public WithOwnCache {
 protected:
  void SetUp() override {
    SQUALL_NEEDS_GPU();
    u = shift_input(0, gpu);
    out = shift_output(gpu);
  }

  void expect_replays(const std::function<void()>& graph) const {
    for (int seed = 1; seed < 4; ++seed) {
      copy(u, shift_input(seed));
      graph();
      EXPECT_TRUE(is_shifted(out, 2, seed));
    }
  }

  Device gpu = Device::gpu();
  decltype(scale_and_shift()) shift = scale_and_shift();
  Array u, out;
};

TEST_F(Capture, AGraphReplaysWithNewDataOnGpu) {
  const StreamScope scope{Stream(gpu)};
  shift.into(out, u);
  EXPECT_GT(shift.explain_into(out, u).scratch_bytes, 0);
  EXPECT_FALSE(runtime::gpu::is_capturing(*runtime::gpu::current_queue(gpu)));
  const auto graph = capture(gpu, [&] {
    EXPECT_TRUE(runtime::gpu::is_capturing(*runtime::gpu::current_queue(gpu)));
    shift.into(out, u);
  });
  expect_replays(graph);
  const StreamScope another{Stream(gpu)};
  expect_replays(graph);
}

TEST_F(Capture, TheFirstCallOnAFreshStreamCompilesAndWaitsOnGpu) {
  {
    const StreamScope earlier{Stream(gpu)};
    fill(out, 0.0);
  }
  const StreamScope scope{Stream(gpu)};
  const auto graph = capture(gpu, [&] { shift.into(out, u); });
  EXPECT_TRUE(follows(out, [](Int, Int, Int) { return 0; }));
  expect_replays(graph);
}

TEST_F(Capture, WhatCannotBeCapturedIsRefusedAndLeavesItValidOnGpu) {
  const Array host = shift_input();
  const Stream stream(gpu), outside(gpu);
  const StreamScope scope(stream);
  expect_replays(capture(gpu, [&] {
    const std::vector<std::function<void()>> refused{[&] { (void)shift(u); }, [&] { (void)shift_output(gpu); },
                                                     [&] { copy(u, host); }, [&] { copy(host, u); },
                                                     [&] { stream.synchronize(); }};
    for (const auto& action : refused) EXPECT_THAT(message_of<DeviceError>(action), HasSubstr("outside the capture"));
    shift.into(out, u);
    const StreamScope elsewhere(outside);
    EXPECT_THAT(message_of<DeviceError>([&] { shift.into(out, u); }), HasSubstr("not part of that capture"));
  }));
}

TEST_F(Capture, DestructorsAndOtherThreadsLeaveItValidOnGpu) {
  const StreamScope scope{Stream(gpu)};
  std::optional doomed(scale_and_shift(3));
  Array owned = (*doomed)(u);
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> watch = owner;
  Array borrowed = asarray(u.data<double>(), ranges_of(u), {.device = gpu, .owner = std::move(owner)});
  expect_replays(capture(gpu, [&] {
    shift.into(out, u);
    doomed.reset();
    owned = borrowed = {};
    EXPECT_FALSE(watch.expired());
    on_threads(2, [&](int number) {
      const StreamScope own(number == 0 ? Stream(gpu) : current_stream(gpu));
      EXPECT_TRUE(is_shifted(scale_and_shift(4)(shift_input(0, gpu)), 4));
    });
  }));
  EXPECT_TRUE(watch.expired());
}

TEST_F(Capture, TheLegacyStreamIsTheNullStreamOnGpu) {
  const StreamScope scope(Stream::borrow(std::bit_cast<void*>(Int{1}), gpu));
  EXPECT_EQ(current_stream(gpu).handle(), nullptr);
  EXPECT_TRUE(is_shifted(shift(u)));
  EXPECT_THAT(message_of<DeviceError>([&] { capture(gpu, [] {}); }), HasSubstr("cannot be captured"));
}

TEST(Streams, ThePerThreadStreamIsRefused) {
  EXPECT_THAT(message_of<ArgumentError>([] { Stream::borrow(std::bit_cast<void*>(Int{2}), "gpu"); }),
              HasSubstr("cudaStreamPerThread"));
}

}  // namespace
}  // namespace squall::test
