#include <sstream>
#include <thread>

#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Calls);

TEST_P(Calls, NewNumbersAndArraysCompileNothing) {
  int traces = 0, compilations = 0;
  const auto observe = program::hooks().observe;
  program::hooks().observe = [&](std::string_view name, const graph::Problem& problem,
                                 const schedule::Choices& choices) {
    ++compilations;
    if (observe) observe(name, problem, choices);
  };
  const auto scale = jit([&](Field u, Field c) { return ++traces, u * c; });
  EXPECT_THAT(values_of(scale(line<float>({1, 2}, device), 2.0)), ElementsAre(2, 4));
  EXPECT_THAT(values_of(scale(line<float>({3, 4}, device), 0.5)), ElementsAre(1.5, 2));
  EXPECT_EQ(std::pair(traces, compilations), std::pair(1, 1));
  EXPECT_THAT(values_of(scale(line<float>({5}, device), 3.0)), ElementsAre(15));
  EXPECT_EQ(std::pair(traces, compilations), std::pair(1, 2));
}

TEST_P(Calls, AProgramIsInlinedInAnother) {
  const auto inner = jit([](Field u, Field c) { return (u(I + 1) - u) * c; });
  EXPECT_THAT(values_of(jit([&](Field u) { return inner(inner(u, 2), 5); })(line<int>({1, 2, 6}, device))),
              ElementsAre(30));
}

TEST_P(Calls, InputsAreReadAsTheyWereBeforeTheCall) {
  const std::vector ranges{K.range(0, 23), I.range(0, 301)};
  const Array a = random_array(DType::f32, ranges, 1, device), b = random_array(DType::f32, ranges, 2, device);
  jit([](Field x, Field y) { return std::pair{y, periodic(x, I)(I - 1)}; }).into(std::tie(a, b), a, b);
  EXPECT_TRUE(follows(a, [](Int i, Int, Int k) { return noise(i, 0, k, 2); }));
  EXPECT_TRUE(follows(b, [](Int i, Int, Int k) { return noise((i + 300) % 301, 0, k, 1); }));

  const auto latest = [](Field, Field x) { return x; };
  jit([&](Field x) { return scan(K, latest, 0, x) - clamp(x, K)(K - 1); }).into(a, a);
  EXPECT_TRUE(
      follows(a, [](Int i, Int, Int k) { return noise(i, 0, k, 2) - noise(i, 0, std::max<Int>(k - 1, 0), 2); }));
}

TEST_P(Calls, HalosAreFilledFromTheInteriorInOneCall) {
  const Array u = random_array(DType::f64, {J.range(0, 5), I.range(-2, 11)}, 0, device);
  const auto wrap = jit([](Field f) {
    return std::pair{periodic(f[I.range(0, 9)], I), periodic(f[I.range(0, 9)], I)};
  });
  wrap.into({u[I.range(-2, 0)], u[I.range(9, 11)]}, u);
  EXPECT_TRUE(follows(u, [](Int i, Int j, Int) { return noise((i + 9) % 9, j, 0); }));
}

TEST_P(Calls, AHaloFillWritesOnlyTheHaloHoweverItIsWritten) {
  const Range x = I.range(0, 37), y = J.range(0, 5);
  const auto expect_halo_only = [&](const auto& program, bool passes_interior, Int written, const Formula& formula) {
    const Array u = random_array(DType::f32, {J.range(-1, 6), I.range(-2, 40)}, 0, device);
    const Explanation explanation = program.explain_into(u, passes_interior ? u[x][y] : u);
    for (const Explanation::Kernel& kernel : explanation.kernels) written -= kernel.bytes_written / 4;
    EXPECT_EQ(std::pair(written, explanation.scratch_bytes), (std::pair<Int, Int>(0, 0)));
    program.into(u, passes_interior ? u[x][y] : u);
    EXPECT_TRUE(follows(u, formula));
  };
  const auto extend = [&](Field f) { return periodic(mirror(f[x][y], J, About::face, Parity::odd), I); };
  const auto extended = [](Int i, Int j, Int) {
    return (j < 0 || j > 4 ? -1 : 1) * noise((i + 37) % 37, std::clamp<Int>(j, 0, 4), 0);
  };
  for (const bool passes_interior : {false, true})
    expect_halo_only(jit(extend), passes_interior, 7 * 42 - 5 * 37, extended);
  expect_halo_only(jit([](Field f) { return where(I < 0, f(I + 37), f); }), false, 2 * 7,
                   [](Int i, Int j, Int) { return noise(i < 0 ? i + 37 : i, j, 0); });
}

TEST_P(Calls, AnEdgeThatIsSetFromWhatItOverwritesGoesThroughScratchMemory) {
  const Array u = random_array(DType::f64, {J.range(0, 3), I.range(0, 301)}, 0, device);
  jit([](Field f) { return where(I < 200, f(I + 1), f); }).into(u, u);
  EXPECT_TRUE(follows(u, [](Int i, Int j, Int) { return noise(i < 200 ? i + 1 : i, j, 0); }));
}

TEST_P(Calls, ThreadsShareAProgramThatHasScratchMemory) {
  const auto program = jit([](Field u) { return store(u * 2)(I + 1) + 1; });
  (void)program(random_array(DType::f64, {I.range(0, 1000)}, 0, device));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      const StreamScope scope(seed < 2 ? Stream(device) : current_stream(device));
      const Array u = random_array(DType::f64, {I.range(0, 1000)}, seed, device);
      for (int call = 0; call < 20; ++call) {
        EXPECT_TRUE(follows(program(u), [&](Int i, Int, Int) { return 2 * noise(i + 1, 0, 0, seed) + 1; }));
      }
    });
  }
}

TEST(Explain, GivesKernelsTrafficAndReasons) {
  const auto program = jit("two", [](Field u) { return store(u * u)(I + 1) - u; });
  const Explanation explanation = program.explain(random_array(DType::f32, {I.range(0, 101)}, 0, best_device()));
  ASSERT_EQ(explanation.kernels.size(), 2);
  EXPECT_EQ(explanation.kernels[0].bytes_read, 400);
  EXPECT_EQ(explanation.kernels[1].bytes_read, 800);
  EXPECT_EQ(explanation.kernels[1].bytes_written, 400);
  EXPECT_EQ(explanation.kernels[1].registers > 0, gpu_count() > 0);
  std::ostringstream text;
  text << explanation;
  EXPECT_THAT(text.str(), HasSubstr("f32 on (i: [1, 101)): the program asks for it with store"));
}

void expect_large_arrays_work(Device device) {
  const Int width = 65'537, rows = 32'771;
  const Array marks = empty(DType::boolean, {J.range(0, rows), I.range(0, width)}, device);
  ASSERT_GT(marks.size(), Int{1} << 31);
  const Array along_i = tabulate(
      DType::boolean, {I.range(0, width)}, [](Int i, Int, Int) { return i % 3 == 0; }, device);
  const Array along_j = tabulate(
      DType::boolean, {J.range(0, rows)}, [](Int, Int j, Int) { return j % 5 == 0; }, device);
  jit([](Field a, Field b) { return a ^ b; }).into(marks, along_i, along_j);
  const auto marked = [](Int i, Int j) { return (i % 3 == 0) != (j % 5 == 0); };
  for (const Int j : {Int{0}, rows - 2})
    EXPECT_TRUE(follows(marks[J.range(j, j + 2)], [&](Int i, Int y, Int) { return marked(i, y); }));

  // The same memory as one long line, changed in place, and then scanned across all its rows.
  const Array flat = asarray(marks.data<bool>(), {I.range(0, marks.size())}, {.device = device});
  jit([](Field x) { return !x; }).into(flat, flat);
  const Range tail = I.range(marks.size() - 100, marks.size());
  EXPECT_TRUE(follows(flat[tail], [&](Int n, Int, Int) { return !marked(n % width, n / width); }));
  const Array counts = empty(DType::i64, {J.range(rows - 1, rows), I.range(0, 64)}, device);
  jit([](Field x) { return scan(J, std::plus<Field>(), 0, x); }).into(counts, marks);
  const Int fifths = (rows + 4) / 5;
  EXPECT_TRUE(follows(counts, [&](Int i, Int, Int) { return i % 3 == 0 ? fifths : rows - fifths; }));
}

/// Both are destroyed after main, when CUDA has shut down.
const auto global_program = jit([](Field u) { return store(u + 1) * 2; });
Array global_array;

TEST(Globals, MayOutliveMainOnGpu) {
  SQUALL_NEEDS_GPU();
  global_array = global_program(line<int>({1, 2}, "gpu"));
  EXPECT_THAT(values_of(global_array), ElementsAre(4, 6));
}

TEST(LargeArrays, OnCpu) { expect_large_arrays_work(Device::cpu()); }

TEST(LargeArrays, OnGpu) {
  SQUALL_NEEDS_GPU();
  expect_large_arrays_work(Device::gpu());
}

}  // namespace
}  // namespace squall::test
