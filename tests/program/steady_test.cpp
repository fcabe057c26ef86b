// Repeated calls, and the memory that they keep.
#include <cstdlib>

#include <numeric>
#include <thread>

#include "foreign/arguments.hpp"
#include "runtime/gpu.hpp"
#include "support/support.hpp"

namespace {
thread_local std::int64_t allocations = 0;
}

// AddressSanitizer has an allocator of its own, so there nothing is counted.
#ifndef __SANITIZE_ADDRESS__
void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
#endif

namespace squall::test {
namespace {

using Steady = OnEachBackend;
INSTANTIATE_TEST_SUITE_P(On, Steady, testing::Values(Backend::cpu, Backend::gpu), backend_name);

using State = std::map<std::string, Array>;

/// Needs scratch memory, a scan and a reduction.
auto make_step() {
  return jit([](const std::map<std::string, Field>& state, Field dt, const std::string& scheme) {
    const Field u = state.at("a rather long name");
    const Field next =
        scan(K, std::plus<>(), 0, periodic(u, I)(I + 1)) - sum(u) * (scheme == "long enough for the heap" ? dt : 0);
    return std::map<std::string, Field>{{"a rather long name", next}};
  });
}

Formula stepped(Int ni, Int nk, int seed, double dt) {
  double total = 0;
  for (Int n = 0; n < ni * nk; ++n) total += noise(n % ni, 0, n / ni, seed);
  return [=](Int i, Int, Int k) {
    double running = 0;
    for (Int below = 0; below <= k; ++below) running += noise((i + 1) % ni, 0, below, seed);
    return running - total * dt;
  };
}

State state_of(Int ni, int seed, Device device) {
  return {{"a rather long name", random_array(DType::f64, {K.range(0, 7), I.range(0, ni)}, seed, device)}};
}

TEST_P(Steady, ARepeatedCallAllocatesNothing) {
  const auto step = make_step();
  std::vector<State> states;
  for (Int ni = 40; ni < 46; ++ni) states.push_back(state_of(ni, 0, device));  // the last are shape-generic
  const auto count_allocations = [&](double dt) {
    const Int before = allocations;
    for (const State& state : states) step.into(state, state, dt, "long enough for the heap");
    return allocations - before;
  };
  if (count_allocations(0.5) == 0) GTEST_SKIP() << "allocations are not counted in this build";
  EXPECT_EQ(count_allocations(0.25), 0);
}

TEST_P(Steady, ARepeatedCallFromCAllocatesNothing) {
  static squall_programs* const programs = [](foreign::Registry& registry) {
    registry.add("a rather long name", {"u", "dt"}, [](Field u, Field dt) { return u + dt; });
  };
  ASSERT_EQ(squall_load(programs), SQUALL_OK);
  const Stream stream(device);
  const Array u = line<double>({1, 2}, device);
  const double dt = 0.25;
  const std::array arguments{view_of(u, "a_rather_long_dimension"), scalar_at(&dt, SQUALL_F64)};
  const auto count_allocations = [&] {
    const Int before = allocations;
    (void)squall_call("a rather long name", arguments.data(), 1, arguments.data(), 2, device.index(), stream.handle());
    return allocations - before;
  };
  if (count_allocations() == 0) GTEST_SKIP() << "allocations are not counted in this build";
  EXPECT_EQ(count_allocations(), 0);
  stream.synchronize();
  EXPECT_THAT(values_of(u), ElementsAre(1.5, 2.5));
}

TEST_P(Steady, ARepeatedCallOnAMeshAllocatesNothingAndCanBeTunedAndCaptured) {
  const StreamScope scope{Stream(device)};
  const mesh::Mesh squares = mesh::lattice(6, 5, {.quads = true}).to(device);
  const Array counts = empty(DType::i64, {mesh::Cell.range(0, 20)}, device), sides = empty_like(counts);
  fill(counts, 1);
  const auto count = jit([](Field ones, const mesh::Fields& m) { return sum(ones(m.c2c), m.c2c.slot); });
  const auto call = [&] { count.into(sides, counts, squares); };
  const auto total = [&] {
    const std::vector<double> values = values_of(sides);
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  if (device.is_gpu()) count.tune_into(sides, counts, squares);
  call();
  const Int before = allocations;
  call();
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(total(), 62);
  if (!device.is_gpu()) return;
  const auto replay = runtime::gpu::capture(device, call);
  fill(counts, 3);
  replay();
  EXPECT_EQ(total(), 3 * 62);
}

TEST_P(Steady, ScratchMemoryCanBeSizedReleasedAndSupplied) {
  const auto step = make_step();
  const State in = state_of(1001, 0, device);
  const Int needed = step.explain_into(in, in, 0.5, "").scratch_bytes;
  EXPECT_GE(needed, 7 * 1001 * 8);
  EXPECT_EQ(step.scratch_bytes(), 0);
  step.into(in, in, 0.5, "");
  EXPECT_GE(step.scratch_bytes(), needed);
  step.release_scratch();
  EXPECT_EQ(step.scratch_bytes(), 0);

  std::weak_ptr<void> supplied;
  set_scratch_allocator([&](Int bytes, const Stream& stream) {
    const auto owner = std::make_shared<Array>(empty(DType::u8, {I.range(0, bytes)}, stream.device()));
    std::shared_ptr<void> memory(owner, owner->data<std::uint8_t>());
    supplied = memory;
    return memory;
  });
  const State again = state_of(1001, 1, device);
  step.into(again, again, 0.5, "");
  set_scratch_allocator({});
  EXPECT_TRUE(follows(again.begin()->second, stepped(1001, 7, 1, 0)));
  EXPECT_FALSE(supplied.expired());
  step.release_scratch();
  EXPECT_TRUE(supplied.expired());
}

TEST_P(Steady, ThreadsWithStreamsAndShapesOfTheirOwnShareAProgram) {
  const auto step = make_step();
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int seed = 0; seed < 8; ++seed) {
    threads.emplace_back([&, seed] {
      const StreamScope scope(seed % 4 != 0 ? Stream(device) : current_stream(device));
      for (Int call = 0; call < 30; ++call) {
        const Int ni = 50 + (seed * 5 + call * 11) % 23;
        const State state = state_of(ni, seed, device);
        step.into(state, state, 0.25, "long enough for the heap");
        if (seed == 1) step.release_scratch();
        EXPECT_TRUE(follows(state.begin()->second, stepped(ni, 7, seed, 0.25)));
      }
    });
  }
}

TEST(CapturedScratch, AGraphOutlivesTheGrowthOfShapeGenericScratchOnGpu) {
  SQUALL_NEEDS_GPU();
  const Device device = use_backend(Backend::gpu, {.generic = true});
  const StreamScope scope{Stream(device)};
  const auto step = make_step();
  const State small = state_of(101, 0, device), large = state_of(4001, 1, device);
  const auto replay = runtime::gpu::capture(device, [&] { step.into(small, small, 0.5, "long enough for the heap"); });
  step.into(large, large, 0.25, "long enough for the heap");
  for (const int seed : {2, 3}) {
    copy(small.begin()->second, state_of(101, seed, device).begin()->second);
    replay();
    EXPECT_TRUE(follows(small.begin()->second, stepped(101, 7, seed, 0.5)));
  }
  EXPECT_TRUE(follows(large.begin()->second, stepped(4001, 7, 1, 0.25)));
}

}  // namespace
}  // namespace squall::test
