#include "codegen/codegen.hpp"
#include "runtime/build.hpp"
#include "schedule/schedule.hpp"
#include "vortex/decode/gpu_reader.hpp"
#include "vortex/samples.hpp"
#include "vortex/types.hpp"

namespace squall::test {
namespace {

using namespace vortex;

/// One of each Op. It is never run.
std::vector<Job> every_step() {
  static std::array<std::byte, 32> memory;
  const auto leaf = [](Op op, int width, int misalignment = 0) {
    const SidePointer side = side_of({nullptr, &memory[misalignment], 1, width});
    return Step{op, width, 1, {}, 1, 0, misalignment, side, side};
  };
  const auto over = [&](Op op, int width, std::vector<Step> inputs) {
    Step step = leaf(op, width);
    step.inputs = std::move(inputs);
    return step;
  };
  const Step codes = over(Op::take_small, 2, {over(Op::delta, 2, {leaf(Op::unpack, 2, 1)})});
  const Step indices = steps::multiply_add(over(Op::rle_index, 8, {codes}), 1, leaf(Op::untranspose, 8));
  const Step valid = over(Op::check_codes, 1, {leaf(Op::bitmap, 1), leaf(Op::quotient, 8)});
  const Step reals = over(Op::alp, 4, {steps::convert(over(Op::take, 8, {indices}), 4, true)});
  return {whole(steps::choose(valid, reals, leaf(Op::runs, 4))),
          whole(steps::both(leaf(Op::pack_bits, 1), steps::between(leaf(Op::plain, 8, 1), 0, 1))),
          whole(over(Op::alp, 8, {leaf(Op::unpack, 8)}))};
}

TEST(VortexKernels, HaveSharedMemoryForStepsOfEveryWidth) {
  if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  for (const std::string_view input : {"Plain<{0}, true>", "Delta<{0}, Plain<{0}, true>>"}) {
    for (const auto& [out, width] : {std::pair{"u8", 1}, {"u32", 4}}) {
      std::string cascade = fmt::format("Runs<{}>", out);
      for (const char* type : {"u8", "u16", "u32", "u64"})
        cascade = fmt::format("MultiplyAdd<{0}, {1}, Convert<{0}, {2}>>", out, cascade,
                              fmt::format(fmt::runtime(input), type));
      EXPECT_TRUE(runtime::build_for_gpu(gpu::Shape{cascade, width}.source(), 90));
    }
  }
}

TEST(VortexKernels, CompileForEachArchitecture) {
  if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  const gpu::Plan plan = gpu::make_plan({}, {every_step()});
  ASSERT_EQ(plan.outputs[0].size(), 3);
  for (const int architecture : {75, 90, 120}) {
    for (const gpu::Launch& launch :
         {plan.preparation.at(0), plan.outputs[0][0], plan.outputs[0][1], plan.outputs[0][2]})
      EXPECT_TRUE(runtime::build_for_gpu(launch.shape.source(), architecture));
  }
}

/// The CUDA source of a program whose one argument of `dtype` comes from `reader`.
std::string source_with(const core::FeedReader& reader, DType dtype) {
  std::string source;
  program::hooks() = {.interpret = true};
  program::hooks().observe = [&](std::string_view name, graph::Problem problem, const schedule::Choices& choices) {
    problem.feeds[0] = reader;
    source = codegen::write_cuda(name, problem, schedule::make_plan(problem, {}, choices)).text;
  };
  jit([](Field x) {
    return std::tuple(x + 1.0, sum(x > 0), sum(cast(x, DType::f32)), sum(cast(x, DType::f64)));
  }).explain(empty(dtype, {I.range(0, 100'000)}));
  return source;
}

TEST(VortexKernels, CompileInsidePrograms) {
  if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  std::vector<Job> jobs = every_step();
  for (const int architecture : {75, 90, 120}) {
    Job job = std::move(jobs.back());
    jobs.pop_back();
    job.begin = 1, job.end = 2;
    const core::FeedReader reader = gpu::plan_reading(gpu::make_plan({}, {{job}}), 0, 0, 0).reader;
    const std::string source = source_with(reader, unsigned_of(job.step.width));
    EXPECT_THAT(source, HasSubstr("feed0.read"));
    EXPECT_TRUE(runtime::build_for_gpu(source, architecture));
  }
}

TEST(VortexKernels, LeaveProgramsSharedMemoryBesideStepsOfEveryWidth) {
  if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  static std::array<std::byte, 32> memory;
  for (const auto& [has_delta, begin] : {std::pair(false, 0), {false, 1}, {true, 1}}) {
    Step all = steps::constant(0, 8, 2);
    for (const int width : {1, 2, 4, 8}) {
      const SidePointer side = side_of({nullptr, memory.data(), 2, width});
      Step own = steps::multiply_add(steps::plain(side), 1, {Op::runs, width, 2, {}, 1, 0, 0, side, side});
      if (has_delta) own = steps::unary(Op::delta, width, own);
      all = steps::multiply_add(all, 1, steps::convert(own, 8, false));
    }
    const core::FeedReader reader = gpu::plan_reading(gpu::make_plan({}, {{{all, begin, 2}}}), 0, 0, 0).reader;
    EXPECT_TRUE(runtime::build_for_gpu(source_with(reader, DType::u64), 90));
  }
}

}  // namespace
}  // namespace squall::test
