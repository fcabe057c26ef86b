// The moist solve has enough sweeps and maps to reach every part of the scheduler of heavy column kernels.
#include "column/cases.hpp"
#include "schedule/choices.hpp"
#include "schedule/schedule.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

using bench::ColumnCase;
using bench::ColumnWork;
using schedule::Buffer;
using schedule::Phase;
using schedule::Plan;

/// For an H100.
Plan plan_of(const ColumnCase& test, const std::string& choices = "") {
  use_backend(Backend::interpreter);
  const ColumnWork work(test, Device::cpu());
  Plan plan;
  program::hooks().observe = [&](std::string_view, const graph::Problem& problem, const schedule::Choices&) {
    plan = schedule::make_plan(problem, {}, schedule::parse_choices(choices));
  };
  (void)work.make_runner().explain({}, {});
  return plan;
}

ColumnCase moist(Int columns, Int levels, DType dtype = DType::f32) {
  return {"moist", true, dtype, false, columns, levels};
}

TEST(ColumnPlan, KeepsTheJacobianOnTheChip) {
  for (ColumnCase test : bench::column_cases()) {
    test.columns = 64;
    const Plan plan = plan_of(test);
    EXPECT_EQ(plan.kernels.size(), 1) << test.name;
    EXPECT_EQ(plan.scratch_bytes, 0) << test.name;
  }
}

TEST(ColumnPlan, SweepsAbreastShareNoSlotThatOneWrites) {
  const Plan plan = plan_of(moist(64, 63), "sweeps_abreast=8");
  std::set<Int> read, written;
  int abreast = 0;
  for (const Phase& phase : plan.kernels.at(0).phases) {
    abreast += phase.is_abreast ? 1 : 0;
    if (!phase.is_abreast) read = written = {};
    std::set<Int> own;
    for (const auto& [number, reach] : phase.reads) {
      if (plan.buffers[number].role == Buffer::Role::local) own.insert(plan.buffers[number].place);
    }
    for (const Int slot : own) EXPECT_FALSE(written.contains(slot));
    for (const schedule::Store& store : phase.stores) {
      const Buffer& buffer = plan.buffers[store.buffer];
      if (buffer.role != Buffer::Role::local) continue;
      EXPECT_FALSE(read.contains(buffer.place));
      EXPECT_TRUE(written.insert(buffer.place).second);
    }
    read.merge(own);
  }
  // Three more condensates beside the first, and the two winds up and down beside the energy.
  EXPECT_EQ(abreast, 7);
}

/// The other schedule is on the same device, since devices differ in `exp` and `log`.
void expect_plain_schedules_bits(const ColumnCase& test, Backend backend, const std::string& choices) {
  const ColumnWork wanted(test, use_backend(backend, schedule::parse_choices("heavy=0 staged=0")));
  program::hooks().observe = nullptr;  // other tests compile this program for GPUs
  wanted.make_runner().run({}, {});
  const ColumnWork work(test, use_backend(backend, schedule::parse_choices(choices)));
  program::hooks().observe = nullptr;
  work.make_runner().run({}, {});
  for (const auto& [name, array] : wanted.solution)
    EXPECT_TRUE(have_same_bits(work.solution.at(name), array)) << name << " with " << choices;
}

TEST(ColumnSchedule, ChangesNoBitOnCpu) {
  expect_plain_schedules_bits(moist(21, 10), Backend::cpu,
                              "staged=1 profiles=1 split_cost=2 sweeps_abreast=3 slot_cost=5 lanes=4");
}

/// Sweeps of heavy kernels find reciprocals in a way of their own, which must round as division does.
TEST(ColumnSchedule, KeepsEveryReciprocalOnGpu) {
  SQUALL_NEEDS_GPU();
  constexpr Int columns = 1 << 18, levels = 35;
  // Every significand comes first, with varying exponents and signs. Some columns end in extremes.
  const std::vector<double> extremes{0, -0.0, 1e-45, 1e-39, 1.2e-38, 0x1p-120, 0x1p120, 9e37, -3.4e38, INFINITY, NAN};
  const Array x = tabulate(DType::f32, {K.range(0, levels), I.range(0, columns)}, [&](Int i, Int, Int k) {
    if (k >= 32) return i % 5 == k % 5 ? extremes[i % extremes.size()] : 3.0;
    const double significand = 1 + static_cast<double>(k * columns + i) * 0x1p-23;
    return std::ldexp(i % 3 == 0 ? -significand : significand, static_cast<int>(i % 239) - 119);
  });
  const auto reciprocals = [](Field a) {
    return scan(
        K, [](Field before, Field now) { return 1 / where(before == 7, -now, now); }, 0, a);
  };
  use_backend(Backend::cpu);
  const Array wanted = jit(reciprocals)(x);
  const Device gpu = use_backend(Backend::gpu, schedule::parse_choices("heavy=1"));
  const auto program = jit(reciprocals);
  EXPECT_THAT(program.source(x.to(gpu)), HasSubstr("= usual_reciprocal("));
  EXPECT_TRUE(have_same_bits(program(x.to(gpu)).to("cpu"), wanted));
}

TEST(ColumnSchedule, ChangesNoBitOnGpuWhenBlocksTakeSeveralGroups) {
  SQUALL_NEEDS_GPU();
  ASSERT_LT(
      plan_of(moist(7001, 63)).kernels.at(0).columns.value_or(schedule::Columns{.looping_blocks = 7001}).looping_blocks,
      7001 / 8 / 2);
  expect_plain_schedules_bits(moist(7001, 63), Backend::gpu, "");
}

using ColumnScheduleOnGpu = testing::TestWithParam<std::tuple<Int, std::string>>;

TEST_P(ColumnScheduleOnGpu, ChangesNoBit) {
  SQUALL_NEEDS_GPU();
  const auto [levels, choices] = GetParam();
  expect_plain_schedules_bits(moist(77, levels), Backend::gpu, choices);
}

INSTANTIATE_TEST_SUITE_P(
    Levels, ColumnScheduleOnGpu,
    testing::Values(std::tuple(63, ""), std::tuple(2, ""), std::tuple(43, ""), std::tuple(64, ""), std::tuple(137, ""),
                    std::tuple(700, ""), std::tuple(31, "generic=1"), std::tuple(10, "staged=0"),
                    std::tuple(17, "locals_in_scratch=1"),
                    std::tuple(21, "columns=8 warps=3 levels_adjacent=1 split_cost=1 sweeps_abreast=8")));

}  // namespace
}  // namespace squall::test
