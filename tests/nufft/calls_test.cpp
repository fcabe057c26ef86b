#include <omp.h>

#include <thread>

#include "nufft/gpu/code.hpp"
#include "nufft/sums.hpp"
#include "runtime/build.hpp"
#include "runtime/gpu.hpp"

namespace squall::test {
namespace {

using enum DType;
using nufft::Plan;

SQUALL_TEST_ON_PATHS(NufftCalls, Path::cpu, Path::gpu);

Problem small_problem(int type = 1, int vectors = 1) {
  return {type, {12, 7}, uniform_points(2, 50, c128), {.n_trans = vectors, .eps = 1e-9}};
}

TEST_P(NufftCalls, OneShotCallsTakeTheirSizesFromTheArrays) {
  const Positions points = uniform_points(3, 30, c64), frequencies = uniform_points(3, 20, c64, -4, 4, 9);
  const auto x = arrays_of(points, c64, device), s = arrays_of(frequencies, c64, device);
  const Values strengths = random_values(60), modes = random_values(60);
  const Array c = array_of(strengths, {2, 30}, c64, device);
  const auto first = [](const Positions& all, int dims) { return Positions(all.begin(), all.begin() + dims); };
  const auto check = [](const Array& got, const Values& wanted) {
    EXPECT_LE(relative_error(complex_values(got), wanted), 2e-6);
  };
  check(nufft::nufft1d1(x[0], c, 9), direct_sum(first(points, 1), strengths, modes_of({9}), 1));
  check(nufft::nufft2d1(x[0], x[1], c, {3, 4}), direct_sum(first(points, 2), strengths, modes_of({3, 4}), 1));
  check(nufft::nufft3d1(x[0], x[1], x[2], c, {3, 4, 5}), direct_sum(points, strengths, modes_of({3, 4, 5}), 1));
  check(nufft::nufft1d2(x[0], array_of(modes, {60}, c64, device)),
        direct_sum(modes_of({60}), modes, first(points, 1), -1));
  const Array f = array_of(modes, {3, 4, 5}, c64, device);
  check(nufft::nufft2d2(x[0], x[1], f), direct_sum(modes_of({4, 5}), modes, first(points, 2), -1));
  check(nufft::nufft3d2(x[0], x[1], x[2], f), direct_sum(modes_of({3, 4, 5}), modes, points, -1));
  check(nufft::nufft1d3(x[0], c, s[0]), direct_sum(first(points, 1), strengths, first(frequencies, 1), 1));
  check(nufft::nufft2d3(x[0], x[1], c, s[0], s[1]), direct_sum(first(points, 2), strengths, first(frequencies, 2), 1));
  check(nufft::nufft3d3(x[0], x[1], x[2], c, s[0], s[1], s[2], {.isign = -1}),
        direct_sum(points, strengths, frequencies, -1));
}

TEST_P(NufftCalls, ResultsNameTheirDimensions) {
  const Problem problem = small_problem(1, 2);
  const Plan plan = problem.plan(device);
  const Array modes = plan.execute(problem.random_data(device));
  EXPECT_THAT(ranges_of(modes), ElementsAre(Dim("axis0").range(0, 2), Dim("x").range(0, 12), Dim("y").range(0, 7)));
  EXPECT_THAT(ranges_of(plan.execute_adjoint(modes)), ElementsAre(Dim("axis0").range(0, 2), I.range(0, 50)));
}

TEST_P(NufftCalls, RealStridedAndOverlappingArrays) {
  const Problem problem{2, {6, 5}, uniform_points(2, 30, c128), {.eps = 1e-9}};
  std::vector<double> interleaved;
  for (int point = 29; point >= 0; --point)
    interleaved.insert(interleaved.end(), {problem.points[0][point], problem.points[1][point]});
  const Array stored = line(interleaved, device);
  const auto column = [&](int axis) {
    return asarray(stored.data<double>() + 58 + axis, {I.range(0, 30)}, {.strides = {-2}, .device = device});
  };
  Plan plan(2, problem.modes, problem.options);
  plan.setpts(column(0), column(1));

  const Array image = random_array(f64, {K.range(0, 5), J.range(0, 6)}, 1);
  const std::vector<double> reals = values_of(image.transposed({J, K}));
  const Values values(reals.begin(), reals.end()), wanted = direct_sum(modes_of({6, 5}), values, problem.points, -1);
  EXPECT_LE(relative_error(complex_values(plan.execute(image.to(device).transposed({J, K}))), wanted), 2e-9);

  const Array both = array_of(values, {6, 5}, c128, device);
  plan.execute(both,
               asarray(both.data<std::complex<double>>() + 29, {I.range(0, 30)}, {.strides = {-1}, .device = device}));
  EXPECT_LE(relative_error(complex_values(both), {wanted.rbegin(), wanted.rend()}), 2e-9);
}

TEST_P(NufftCalls, NoPointsOrNoModes) {
  const Problem none{1, {4, 3}, Positions(2)};
  const Plan plan = none.plan(device);
  EXPECT_EQ(complex_values(plan.execute(none.random_data(device))), Values(12));
  EXPECT_EQ(plan.execute_adjoint(none.random_data(device, true)).size(), 0);
  const Problem no_modes{2, {0, 3}, uniform_points(2, 5, c128)}, no_sources{3, {}, Positions(1), {}, {{1, 2}}};
  EXPECT_EQ(complex_values(no_modes.plan(device).execute(no_modes.random_data(device))), Values(5));
  EXPECT_EQ(complex_values(no_sources.plan(device).execute(no_sources.random_data(device))), Values(2));
}

TEST_P(NufftCalls, NewPointsReplaceTheOldAndTheirMemory) {
  Problem problem = small_problem();
  Plan plan = problem.plan(device);
  const Int held = plan.details().held_bytes;
  for (const Int count : {5000, 3, 700, 50}) {
    problem.points = uniform_points(2, count, c128);
    const auto x = arrays_of(problem.points, c128, device);
    plan.setpts(x[0], x[1]);
    const Array strengths = problem.random_data(device);
    EXPECT_LE(relative_error(complex_values(plan.execute(strengths)),
                             direct_sum(problem.points, complex_values(strengths), modes_of(problem.modes), 1)),
              2e-9);
  }
  EXPECT_EQ(plan.details().held_bytes, held);
}

TEST_P(NufftCalls, EveryRunGivesTheSameBits) {
  for (const Shape& modes : {Shape{40'000}, Shape{150, 200}, Shape{40, 30, 50}}) {
    Problem problem{1, modes, uniform_points(modes.size(), 60'000, c64), {.eps = 1e-5, .dtype = c64}};
    for (std::vector<double>& axis : problem.points)
      std::for_each(axis.begin(), axis.begin() + 40'000, [](double& x) { x /= 64; });
    const Array strengths = problem.random_data(device), first = problem.plan(device).execute(strengths);
    const int usual = omp_get_max_threads();
    for (const int threads : {1, 5}) {
      omp_set_num_threads(threads);
      EXPECT_EQ(complex_values(problem.plan(device).execute(strengths)), complex_values(first));
    }
    omp_set_num_threads(usual);
  }
}

TEST_P(NufftCalls, ThreadsShareAPlan) {
  const Problem problem = small_problem();
  Plan plan = problem.plan(device);
  const std::vector<Array> points = arrays_of(problem.points, c128, device);
  const Array strengths = problem.random_data(device);
  const Values wanted = complex_values(plan.execute(strengths));
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const StreamScope scope{Stream(device)};
      for (int call = 0; call < 40; ++call) {
        if (call % 4 == 3) plan.setpts(points[0], points[1]);
        EXPECT_EQ(complex_values(plan.execute(strengths)), wanted);
      }
    });
  }
}

TEST_P(NufftCalls, RepeatedCallsTakeNoNewScratchMemory) {
  const Problem problem = small_problem();
  const Plan plan = problem.plan(device);
  const Array strengths = problem.random_data(device), out = plan.execute(strengths);
  int allocations = 0;
  set_scratch_allocator([&](Int bytes, const Stream& stream) {
    ++allocations;
    const auto block = std::make_shared<Array>(empty(u8, {I.range(0, bytes)}, stream.device()));
    return std::shared_ptr<void>(block, block->data<std::uint8_t>());
  });
  plan.release_scratch();
  for (int call = 0; call < 3; ++call) plan.execute(strengths, out);
  set_scratch_allocator({});
  EXPECT_EQ(allocations, 1);
}

TEST_P(NufftCalls, ACoordinateThatIsNotFiniteIsNamed) {
  for (const double bad : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    Problem problem = small_problem();
    Plan plan = problem.plan(device);
    problem.points[1][17] = bad;
    const auto x = arrays_of(problem.points, c128, device);
    EXPECT_THAT(message_of<ArgumentError>([&] { plan.setpts(x[0], x[1]); }),
                testing::MatchesRegex("setpts: y.17. is -?(nan|inf), but coordinates must be finite"));
    EXPECT_THAT(message_of<ArgumentError>([&] { plan.execute(problem.random_data(device)); }),
                HasSubstr("has no points"));
    EXPECT_THAT(message_of<ArgumentError>([&] { Plan(3).setpts(x[0], {}, {}, x[1]); }), HasSubstr("s[17] is"));
    plan.setpts(x[0], x[0]);
    EXPECT_EQ(plan.execute(problem.random_data(device)).size(), 84);
  }
}

TEST_P(NufftCalls, AbsurdGridsAreRefusedBeforeAnythingIsAllocated) {
  const auto x = arrays_of({{-1e6, 1e6}}, c128, device);
  EXPECT_THAT(message_of<MemoryError>([&] {
                Plan(1, {20'000, 20'000, 20'000}).setpts(x[0], x[0], x[0]);
              }),
              HasSubstr("needs a grid of"));
  EXPECT_THAT(message_of<MemoryError>([&] { Plan(2, {Int{1} << 33}).setpts(x[0]); }), HasSubstr("needs a grid of"));
  EXPECT_THAT(message_of<MemoryError>([&] { Plan(3).setpts(x[0], {}, {}, x[0]); }), HasSubstr("split or narrow them"));
  const auto huge = arrays_of({{-1e300, 1e300}}, c128, device);
  EXPECT_THAT(message_of<MemoryError>([&] { Plan(3).setpts(huge[0], {}, {}, huge[0]); }),
              HasSubstr("split or narrow them"));
  EXPECT_THAT(message_of<MemoryError>([&] { Plan(1, {Int{1} << 40, Int{1} << 40}); }), HasSubstr("fit in no memory"));
}

TEST(NufftArguments, WrongOnesAreNamed) {
  const auto refusal = message_of<ArgumentError>;
  EXPECT_THAT(refusal([] { Plan(4, {8}); }), HasSubstr("type must be 1, 2 or 3"));
  EXPECT_THAT(refusal([] { Plan(1); }), HasSubstr("1, 2 or 3 sizes"));
  EXPECT_THAT(refusal([] { Plan(3, {8}); }), HasSubstr("type 3 has no modes"));
  EXPECT_THAT(refusal([] { Plan(1, {8, -1}); }), HasSubstr("negative"));
  EXPECT_THAT(refusal([] { Plan(1, {8}, {.n_trans = 0}); }), HasSubstr("n_trans"));
  EXPECT_THAT(refusal([] { Plan(1, {8}, {.dtype = f32}); }), HasSubstr("c64 or c128"));
  EXPECT_THAT(refusal([] { Plan(1, {8}, {.upsampfac = 1.1}); }), HasSubstr("from 1.25 to 2"));
  EXPECT_THAT(refusal([] { Plan(1, {8}, {.eps = std::nan("")}); }), HasSubstr("eps is nan"));
  EXPECT_THAT(refusal([] { Plan(1, {8}, {.eps = 1e-9, .dtype = c64}); }), HasSubstr("meets tolerances down to 1e-06"));

  const Problem problem = small_problem();
  Plan plan = problem.plan({});
  const Array x = line<double>({1, 2}), strengths = problem.random_data({});
  EXPECT_EQ(refusal([&] { plan.setpts(x); }), "setpts: y is missing, but the transform is 2-D");
  EXPECT_EQ(refusal([&] { plan.setpts(x, line<double>({1})); }), "setpts: y has 1 points, but x has 2");
  EXPECT_EQ(refusal([&] {
              plan.setpts(x, line<float>({1, 2}));
            }),
            "setpts: y holds f32, but a plan for c128 takes f64");
  EXPECT_THAT(refusal([&] { plan.setpts(x, x, {}, x); }), HasSubstr("for type 3"));
  EXPECT_EQ(refusal([&] { plan.execute(x); }), "execute: data has the shape (2,), but the plan takes (50,)");
  EXPECT_EQ(refusal([&] { plan.execute(line<int>({1})); }), "execute: data holds i32, but the plan takes c128 or f64");
  EXPECT_EQ(refusal([&] {
              plan.execute(strengths, array_of(Values(84), {7, 12}, c128, {}));
            }),
            "execute: out has the shape (7, 12), but the plan takes (12, 7)");
}

TEST(NufftOnGpu, CallsCanBeCapturedInAGraph) {
  SQUALL_NEEDS_GPU();
  const Device gpu = Device::gpu();
  const StreamScope scope{Stream(gpu)};
  for (const Shape& modes : {Shape{12, 7}, Shape{3000}}) {
    const Problem problem{1, modes, uniform_points(modes.size(), 50, c128)};
    const Plan plan = problem.plan(gpu);
    const Array strengths = problem.random_data(gpu), wanted = plan.execute(strengths),
                out = problem.random_data(gpu, true);
    runtime::gpu::capture(gpu, [&] { plan.execute(strengths, out); })();
    EXPECT_EQ(complex_values(out), complex_values(wanted));
  }
}

TEST(NufftOnGpu, PlansOfOtherSizesCompileNothing) {
  SQUALL_NEEDS_GPU();
  const auto run = [](const Shape& modes, Int points) {
    return Problem{1, modes, uniform_points(2, points, c128)}.error(Device::gpu());
  };
  run({12, 7}, 50);
  const Int loaded = nufft::modules_loaded;
  EXPECT_LE(run({179, 90}, 20), 2e-6);
  EXPECT_LE(run({3, 1000}, 300), 2e-6);
  EXPECT_EQ(nufft::modules_loaded, loaded);
}

TEST(NufftOnGpu, LargeGridsAndBatchesPass2To31Elements) {
  SQUALL_NEEDS_GPU();
  const Device gpu = Device::gpu();
  if (runtime::gpu::properties(gpu).memory_bytes < Int{60} << 30) GTEST_SKIP() << "needs 60 GiB";
  using Case = std::pair<Shape, int>;
  for (const auto& [modes, vectors] : {Case{{700, 640, 640}, 1}, Case{{512, 512}, 8200}}) {
    const Problem problem{2,
                          modes,
                          uniform_points(modes.size(), 40, c64),
                          {.n_trans = vectors, .eps = 1e-4, .dtype = c64, .upsampfac = 2}};
    const Plan plan = problem.plan(gpu);
    Values last(vectors * 40);
    last.back() = 1;
    const Array waves = plan.execute_adjoint(array_of(last, problem.shape(true), c64, gpu));
    // A plane wave meets its own point in phase.
    EXPECT_NEAR(std::abs(complex_values(plan.execute(waves)).back() / static_cast<double>(count_of(modes)) - 1.0), 0,
                2e-4);
  }
}

TEST(NufftLayouts, NoAxisIsRoundedUpPastWhatKernelsIndex) {
  const nufft::Machine large{true, true, true, 132, 227 << 10, 50 << 20, Int{80} << 30};
  for (const Int modes : {900'000'000, 1'200'000'000, 1'400'000'000}) {
    const nufft::Request request(2, {modes}, {.eps = 1e-3, .dtype = c64});
    EXPECT_LT(nufft::choose_layout(request, large, 1000).grid.size[0], Int{1} << 31);
  }
}

TEST(NufftKernels, CompileForOtherGpus) {
  if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  using nufft::gpu::Kind;
  using enum Kind::Job;
  for (const int architecture : {75, 80, 90, 120}) {
    const bool is_hopper = architecture == 90;
    for (const Kind& kind : {Kind{general, !is_hopper}, Kind{fft, is_hopper},
                             Kind{spread, !is_hopper, 3, 6, 2, architecture == 80 || is_hopper},
                             Kind{spread, !is_hopper, architecture % 2 + 1, 7, 1, architecture == 80 || is_hopper},
                             Kind{interpolate, false, 3, 11, 1, is_hopper, architecture == 120},
                             Kind{interpolate, true, 2, 6, 4, false, true}}) {
      EXPECT_FALSE(runtime::build_for_gpu(nufft::gpu::source_of(kind), architecture, true).value_or("").empty());
    }
  }
}

}  // namespace
}  // namespace squall::test
