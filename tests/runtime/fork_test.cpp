#include "core/fork.hpp"

#include <latch>

#include "runtime/children.hpp"
#include "runtime/cpu.hpp"
#include "runtime/gpu.hpp"

namespace squall::test {
namespace {

using Fork = WithOwnCache;

/// Large enough to run on several threads.
constexpr Int large = 100'000;

TEST_F(Fork, AChildFindsMutexesFreeAndTheirDataWhole) {
  core::Mutex outer, inner;
  std::atomic<int> first = 0, second = 0, started = 0;
  const auto change = [&](const std::stop_token& stop) {
    for (++started; !stop.stop_requested();) {
      const std::lock_guard lock(outer);
      ++first;
      std::this_thread::yield();
      const std::lock_guard nested(inner);
      ++second;
    }
  };
  const std::jthread one(change), other(change);
  while (started < 2) std::this_thread::yield();
  const auto child = [&] {
    const std::lock_guard lock(outer), nested(inner);
    EXPECT_EQ(first, second);
  };
  for (int n = 0; n < 30; ++n) ASSERT_EQ(run_child(child), 0);
}

TEST_F(Fork, ALongMutexExcludesOtherThreads) {
  core::LongMutex mutex;
  int count = 0;
  on_threads(4, [&](int) {
    for (int n = 0; n < 2000; ++n) {
      const std::lock_guard lock(mutex);
      const int seen = count;
      { const std::lock_guard again(mutex); }
      if (n % 100 == 0) std::this_thread::yield();
      count = seen + 1;
    }
  });
  EXPECT_EQ(count, 8000);
}

TEST_F(Fork, AChildKeepsOnlyTheLongMutexesOfItsOwnThread) {
  core::LongMutex theirs, mine;
  std::latch held(1), forked(1);
  const std::jthread holder([&] {
    const std::lock_guard lock(theirs);
    held.count_down();
    forked.wait();
  });
  held.wait();
  const std::lock_guard lock(mine);
  const auto child = [&] {
    const std::lock_guard taken(theirs);
    std::atomic<bool> has_entered = false;
    const std::jthread rival([&] {
      const std::lock_guard waiting(mine);
      has_entered = true;
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(has_entered);
    mine.unlock();
  };
  EXPECT_EQ(run_child(child), 0);
  forked.count_down();
}

TEST_F(Fork, ChildrenRunAndCompileAfterThreadsHaveRun) {
  runtime::cpu::run_tasks([](const Int*, Int, Int, std::byte*) {}, nullptr, 4, 4, nullptr, 0);
  const auto program = scale_and_shift();
  const Array u = shift_input(0, {}, large);
  EXPECT_TRUE(is_shifted(program(u)));
  const auto child = [&] {
    EXPECT_TRUE(is_shifted(program(u)));
    EXPECT_TRUE(is_shifted(scale_and_shift(3)(u), 3));
    EXPECT_EQ(run_child([&] { EXPECT_TRUE(is_shifted(program(u))); }), 0);
  };
  EXPECT_EQ(run_child(child), 0);
  EXPECT_TRUE(is_shifted(program(u)));
}

TEST_F(Fork, AChildCompilesWhatAnotherThreadWasCompiling) {
  std::latch tracing(1), forked(1);
  const auto program = jit([&, parent = getpid()](Field u) {
    if (getpid() == parent) {
      tracing.count_down();
      forked.wait();
    }
    return store(u * 2)(I + 1);
  });
  const auto run = [&] { EXPECT_TRUE(is_shifted(program(shift_input()))); };
  const std::jthread compiler(run);
  tracing.wait();
  EXPECT_EQ(run_child(run), 0);
  forked.count_down();
}

TEST_F(Fork, ChildrenWorkWhileOtherThreadsCallLoadAndCompile) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer's own locks do not survive a fork among busy threads";
#endif
  const auto program = scale_and_shift();
  const Array u = shift_input(0, {}, large);
  EXPECT_TRUE(is_shifted(program(u)) && new_program_works());
  const std::jthread caller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) (void)program(u);
  });
  const std::jthread loader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(new_program_works());
  });
  const std::jthread compiler([&](const std::stop_token& stop) {
    for (Int size = 1; !stop.stop_requested(); ++size) EXPECT_TRUE(is_shifted(program(shift_input(0, {}, size))));
  });
  for (int n = 0; n < 20; ++n) {
    const auto child = [&] {
      EXPECT_EQ(Dim("new").name(), "new");
      EXPECT_TRUE(is_shifted(program(u)) && new_program_works());
      EXPECT_TRUE(is_shifted(program(shift_input(0, {}, 500 + n / 10))));
    };
    ASSERT_EQ(run_child(child), 0);
  }
}

TEST_F(Fork, AChildIsRefusedWhatItInheritedOnGpu) {
  SQUALL_NEEDS_GPU();
  const Device gpu = Device::gpu();
  struct Inherited {
    Stream stream;
    StreamScope scope;
    decltype(scale_and_shift()) program;
    Array u, out;
  };
  const Stream stream(gpu);
  std::unique_ptr<Inherited> kept(
      new Inherited{Stream(gpu), StreamScope(Stream(gpu)), scale_and_shift(), shift_input(0, gpu), shift_output(gpu)});
  kept->program.into(kept->out, kept->u);
  const auto child = [&] {
    EXPECT_EQ(gpu_count(), 0);
    EXPECT_EQ(best_device(), Device::cpu());
    const std::vector<std::function<void()>> uses{
        [&] { (void)shift_output(gpu); },  [&] { kept->program.into(kept->out, kept->u); },
        [&] { (void)kept->u.to("cpu"); },  [&] { (void)scale_and_shift(3)(kept->u); },
        [&] { copy(kept->out, kept->u); }, [&] { const Stream another(gpu); },
        [&] { stream.synchronize(); }};
    for (const auto& use : uses) EXPECT_THAT(message_of<DeviceError>(use), HasSubstr("forked after CUDA had started"));
    EXPECT_TRUE(is_shifted(kept->program(shift_input())));
    kept.reset();
  };
  EXPECT_EQ(run_child(child), 0);
  EXPECT_TRUE(is_shifted(kept->out));
}

TEST(ForkDeathTest, AChildForkedBeforeCudaStartedRunsOnGpu) {
  // This style starts a new process, in which no earlier test has started CUDA.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  program::hooks() = {};
  const auto child = [] {
    EXPECT_THAT(runtime::gpu::why_unavailable(), testing::Not(HasSubstr("forked")));
    EXPECT_TRUE(is_shifted(scale_and_shift()(shift_input(0, best_device()))));
  };
  const auto parent = [&] { return is_shifted(scale_and_shift()(shift_input())) && run_child(child) == 0; };
  EXPECT_EXIT(_exit(parent() ? 0 : 1), testing::ExitedWithCode(0), "");
  SQUALL_NEEDS_GPU();
}

}  // namespace
}  // namespace squall::test
