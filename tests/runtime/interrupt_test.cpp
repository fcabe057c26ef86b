#include "core/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include "runtime/gpu.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

struct Interrupt {};

[[noreturn]] void interrupt() { throw Interrupt(); }

TEST(Interrupts, EndTheWorkOfEveryThread) {
  std::atomic<int> started{0};
  const core::InterruptScope scope([&] {
    if (started == 3) interrupt();
  });
  const auto endless = [&](std::size_t) {
    for (++started;; std::this_thread::yield()) core::check_interrupt();
  };
  EXPECT_THROW(core::run_side_by_side(100, 3, endless), Interrupt);
  EXPECT_EQ(started, 3);
}

TEST(Interrupts, LeaveAHelpersOwnFailureToBeReported) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> has_failed{false};
  const auto work = [&](std::size_t) {
    if (std::this_thread::get_id() != caller) has_failed = true, throw CompileError("no");
    while (!has_failed) std::this_thread::yield();
  };
  EXPECT_THROW(core::run_side_by_side(2, 2, work), CompileError);
}

TEST(Interrupts, EndTheInterpreterBeforeItWrites) {
  use_backend(Backend::interpreter);
  const Array u = line<double>({1, 2});
  const auto twice = jit([](Field x) { return 2 * x; });
  {
    const core::InterruptScope scope(interrupt);
    EXPECT_THROW(twice.into(u, u), Interrupt);
  }
  twice.into(u, u);
  EXPECT_THAT(values_of(u), ElementsAre(2, 4));
}

TEST(Interrupts, LeaveAShortKernelWhole) {
  use_backend(Backend::cpu);
  const Array u = random_array(DType::f32, {K.range(0, 43), J.range(0, 211), I.range(0, 223)}, 0), next = empty_like(u);
  const auto twice = jit([](Field x) { return x + x; });
  twice.compile_into(next, u);
  {
    const core::InterruptScope scope(interrupt);
    twice.into(next, u);
  }
  EXPECT_TRUE(have_same_bits(next, twice(u)));
}

TEST(Interrupts, ReachTheApplicationsHandlerWhileNvrtcParses) {
  if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  struct sigaction own {};
  struct sigaction before {};
  struct sigaction now {};
  own.sa_handler = [](int) {};
  sigaction(SIGINT, &own, &before);
  std::string source =
      "// " + std::to_string(std::chrono::system_clock::now().time_since_epoch().count()) + ", for NVRTC's cache\n";
  for (int n = 0; n < 100'000; ++n) source += "struct Unused" + std::to_string(n) + " { int x; };";
  int taken = 0, looks = 0;
  const core::InterruptScope scope([&] {
    sigaction(SIGINT, nullptr, &now);
    taken += now.sa_handler != own.sa_handler ? 1 : 0;
    ++looks;
  });
  (void)runtime::gpu::compile(source, {"--gpu-architecture=sm_90"});
  sigaction(SIGINT, &before, &now);
  EXPECT_GT(looks, 0);
  EXPECT_LE(taken, 1);  // it may be taken just before a look
  EXPECT_EQ(now.sa_handler, own.sa_handler);
  EXPECT_EQ(now.sa_flags & SA_RESTART, 0);
}

TEST(Interrupts, LeaveNvrtcBehindAndUsable) {
  if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  std::string source = "extern \"C\" __global__ void slow(double* x) { double y = *x;";
  for (int n = 0; n < 300; ++n) source += "y = sin(y) + " + std::to_string(n) + ";";
  {
    const core::InterruptScope scope(interrupt);
    EXPECT_THROW(runtime::gpu::compile(source + "*x = y; }", {}), Interrupt);
  }
  const core::InterruptScope scope([] {});
  EXPECT_FALSE(runtime::gpu::compile("__global__ void nothing() {}", {"--gpu-architecture=sm_90"}).empty());
  EXPECT_THROW(runtime::gpu::compile("nonsense", {}), CompileError);
}

}  // namespace
}  // namespace squall::test
