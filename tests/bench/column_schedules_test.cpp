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

void expect_interpreters_bits(const ColumnCase& test, Backend backend, const std::string& choices) {
  const ColumnWork wanted(test, use_backend(Backend::interpreter));
  wanted.make_runner().run({}, {});
  const ColumnWork work(test, use_backend(backend, schedule::parse_choices(choices)));
  program::hooks().observe = nullptr;  // other tests compile this program for GPUs
  work.make_runner().run({}, {});
  for (const auto& [name, array] : wanted.solution)
    EXPECT_TRUE(have_same_bits(work.solution.at(name).to("cpu"), array)) << name << " with " << choices;
}

TEST(ColumnSchedule, ChangesNoBitOnCpu) {
  expect_interpreters_bits(moist(21, 10), Backend::cpu, "staged=1 profiles=1 split_cost=2 sweeps_abreast=3 slot_cost=5 lanes=4");
}

using ColumnScheduleOnGpu = testing::TestWithParam<std::tuple<Int, const char*>>;

TEST_P(ColumnScheduleOnGpu, ChangesNoBit) {
  SQUALL_NEEDS_GPU();
  const auto [levels, choices] = GetParam();
  expect_interpreters_bits(moist(77, levels), Backend::gpu, choices);
}

INSTANTIATE_TEST_SUITE_P(Levels, ColumnScheduleOnGpu,
                         testing::Values(std::tuple(63, ""), std::tuple(2, ""), std::tuple(43, ""), std::tuple(64, ""),
                                         std::tuple(137, ""), std::tuple(700, ""), std::tuple(31, "generic=1"),
                                         std::tuple(10, "staged=0"), std::tuple(17, "locals_in_scratch=1"),
                                         std::tuple(21, "columns=8 warps=3 levels_adjacent=1 split_cost=1 sweeps_abreast=8")));

}  // namespace
}  // namespace squall::test
