#include "runtime/scratch.hpp"

#include <cstring>

#include "runtime/allocate.hpp"
#include "runtime/children.hpp"
#include "runtime/gpu.hpp"

namespace squall::test {
namespace {

using runtime::Lease;
using runtime::ScratchPool;

class Scratch : public testing::Test {
 protected:
  void SetUp() override { program::hooks() = {}; }
  void TearDown() override { set_scratch_allocator({}); }

  /// Installs an allocator that counts its blocks, and gives odd addresses.
  void count_blocks() {
    set_scratch_allocator([this](Int bytes, const Stream& stream) {
      const StreamScope scope(stream);
      const core::Allocation allocation = runtime::allocate(stream.device(), bytes + 1);
      ++made;
      ++living;
      return std::shared_ptr<void>(allocation.data + 1, [this, allocation, stream](void*) { --living; });
    });
  }

  /// Threads share a program, and with `shared` also a stream.
  static void run_many_threads(Device device, const std::optional<Stream>& shared) {
    const auto program = scale_and_shift();
    on_threads(8, [&](int seed) {
      const StreamScope scope(shared ? *shared : Stream(device));
      const Array u = shift_input(seed, device), out = shift_output(device);
      for (int n = 0; n < 200; ++n) {
        program.into(out, u);
        if (n % 10 == 9) {
          ASSERT_TRUE(is_shifted(out, 2, seed));
        }
      }
    });
  }

  std::atomic<int> made = 0, living = 0;
};

TEST_F(Scratch, NoBytesNeedNoBlockOrDevice) {
  ScratchPool pool(Device::gpu(99));
  EXPECT_EQ(pool.take(0).data(), nullptr);
  EXPECT_EQ(pool.bytes(), 0);
}

TEST_F(Scratch, ThereAreAsManyBlocksAsLeasesAtOnce) {
  count_blocks();
  ScratchPool pool(Device::cpu());
  for (int round = 0; round < 3; ++round) {
    Lease first = pool.take(100);
    const Lease second = pool.take(100);
    EXPECT_NE(first.data(), second.data());
    first = {};
    const Lease third = pool.take(100);
    EXPECT_NE(third.data(), second.data());
  }
  EXPECT_EQ(made, 2);
  EXPECT_EQ(pool.bytes(), 200);
}

TEST_F(Scratch, ABlockGrowsToTheLargestCallAndIsAligned) {
  count_blocks();
  ScratchPool pool(Device::cpu());
  for (const Int bytes : {10, 5000, 300, 9000, 9000, 1}) {
    const Lease lease = pool.take(bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(lease.data()) % runtime::allocation_alignment, 0);
    std::memset(lease.data(), 1, bytes);
    EXPECT_EQ(living, 1);
  }
  EXPECT_EQ(made, 3);
  EXPECT_EQ(pool.bytes(), 9000);
}

TEST_F(Scratch, ReleaseSparesALeasedBlockUntilItsCallEnds) {
  count_blocks();
  ScratchPool pool(Device::cpu());
  Lease lease = pool.take(100);
  (void)pool.take(100);
  pool.release();
  EXPECT_EQ(living, 1);
  lease = {};
  EXPECT_EQ(living, 0);
  EXPECT_EQ(pool.bytes(), 0);
}

TEST_F(Scratch, ReleaseIsSafeWhileThreadsHoldLeases) {
  ScratchPool pool(Device::cpu());
  on_threads(4, [&](int number) {
    for (int n = 1; n < 1000; ++n) {
      const Lease lease = pool.take(n);
      std::memset(lease.data(), number, n);
      if (n % 7 == number) pool.release();
      std::this_thread::yield();
      ASSERT_EQ(std::count(lease.data(), lease.data() + n, std::byte(number)), n);
    }
  });
}

TEST_F(Scratch, ProgramsUseTheAllocatorAndSurviveItsFailure) {
  {
    const auto program = scale_and_shift();
    set_scratch_allocator([](Int, const Stream&) { return nullptr; });
    EXPECT_THAT(message_of<MemoryError>([&] { program(shift_input()); }), HasSubstr("scratch allocator"));
    count_blocks();
    for (int seed = 0; seed < 3; ++seed) EXPECT_TRUE(is_shifted(program(shift_input(seed)), 2, seed));
    set_scratch_allocator({});
    EXPECT_TRUE(new_program_works());
    EXPECT_EQ(made, 1);
  }
  EXPECT_EQ(living, 0);
}

TEST_F(Scratch, ThreadsShareAProgram) { run_many_threads(Device::cpu(), std::nullopt); }

TEST_F(Scratch, ThreadsShareAProgramAndStreamsOnGpu) {
  SQUALL_NEEDS_GPU();
  run_many_threads(Device::gpu(), std::nullopt);
  run_many_threads(Device::gpu(), Stream(Device::gpu()));
  count_blocks();
  run_many_threads(Device::gpu(), std::nullopt);
  EXPECT_EQ(living, 0);
}

TEST_F(Scratch, ALeaseDoesNotHoldUpOtherStreamsOnGpu) {
  SQUALL_NEEDS_GPU();
  ScratchPool pool(Device::gpu());
  const Lease held = pool.take(100);
  on_threads(1, [&](int) {
    const StreamScope scope{Stream(Device::gpu())};
    EXPECT_NE(pool.take(100).data(), held.data());
  });
}

TEST_F(Scratch, AStreamPerTaskDoesNotLeakOnGpu) {
  SQUALL_NEEDS_GPU();
  count_blocks();
  const auto program = scale_and_shift();
  const Array u = shift_input(0, Device::gpu());
  std::vector<Array> results;  // they keep their queues alive
  for (int task = 0; task < 20; ++task) {
    const StreamScope scope{Stream(Device::gpu())};
    results.push_back(program(u));
    EXPECT_EQ(living, 1);
  }
  for (const Array& result : results) EXPECT_TRUE(is_shifted(result));
}

TEST_F(Scratch, ACapturedBlockStaysUntilReleaseOnGpu) {
  SQUALL_NEEDS_GPU();
  count_blocks();
  ScratchPool pool(Device::gpu());
  {
    const StreamScope scope{Stream(Device::gpu())};
    (void)pool.take(10);
    (void)runtime::gpu::capture(Device::gpu(), [&] { (void)pool.take(100); });
    (void)pool.take(1000);
    (void)pool.take(2000);
  }
  (void)pool.take(1);
  EXPECT_EQ(pool.bytes(), 2101);
  EXPECT_EQ(living, 3);
  pool.release();
  EXPECT_EQ(living, 0);
}

}  // namespace
}  // namespace squall::test
