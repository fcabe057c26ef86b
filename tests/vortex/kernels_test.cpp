#include "runtime/build.hpp"
#include "vortex/decode/gpu_plan.hpp"
#include "vortex/samples.hpp"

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

}  // namespace
}  // namespace squall::test
