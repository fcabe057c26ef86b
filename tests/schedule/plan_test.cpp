// Plans for an H100, made without one.
#include "schedule/schedule.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

using schedule::Plan;

Field laplacian(Field u) { return 4 * u - (u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1)); }

/// Addresses are all that planning needs, so the memory is never touched.
Array large(int halo = 0, Int levels = 80) {
  return empty(DType::f32, {K.range(0, levels), J.range(-halo, 512 + halo), I.range(-halo, 512 + halo)}, {},
               Padding::aligned_rows);
}

template <class Function, class... Arguments>
Plan plan_of(Function function, const Array& out, const Arguments&... arguments) {
  Plan plan;
  use_backend(Backend::interpreter);
  program::hooks().observe = [&](std::string_view, const graph::Problem& problem, const schedule::Choices&) {
    plan = schedule::make_plan(problem, {});
  };
  (void)jit(function).explain_into(out, arguments...);
  return plan;
}

TEST(Plan, FusesAShallowStencilIntoOneKernelWithWideAccesses) {
  const Plan plan = plan_of([](Field u) { return laplacian(laplacian(u)); }, large(), large(2));
  ASSERT_EQ(plan.kernels.size(), 1);
  EXPECT_EQ(plan.scratch_bytes, 0);
  EXPECT_EQ(plan.kernels[0].tile[plan.kernels[0].order[0]], 4);
}

TEST(Plan, TurnsColumnsOnACpuOnlyIfThatSavesMovingLanes) {
  const auto is_turned = [](DType dtype, int reach) {
    const Array x = empty(dtype, {I.range(0, 4096), K.range(0, 81)}), out = empty(dtype, {x.range(I), K.range(0, 80)});
    Plan plan;
    use_backend(Backend::interpreter);
    program::hooks().observe = [&](std::string_view, const graph::Problem& problem, const schedule::Choices&) {
      plan = schedule::make_plan(problem, {.is_gpu = false, .vector_bytes = 32, .l2_bytes = 512 << 10});
    };
    (void)jit([=](Field a) { return scan(K, std::plus<>(), 0, a * a(K + reach)); }).explain_into(out, x);
    return !plan.kernels.at(0).columns.value_or(schedule::Columns{}).patches.empty();
  };
  EXPECT_TRUE(is_turned(DType::f32, 0));
  EXPECT_TRUE(is_turned(DType::f64, 1));
  EXPECT_FALSE(is_turned(DType::f64, 0));
}

Array on(Dim element, Int count) { return empty(DType::f32, {K.range(0, 80), element.range(0, count)}); }

TEST(Plan, FusesAnEdgeStageAndKeepsItsIndicesOverTheLevels) {
  const mesh::Mesh m = mesh::lattice(200, 200);
  const Array p = on(mesh::Vertex, m.num_vertices);
  const auto nabla = [](Field x, Field s, const Connectivity& e2v, const Connectivity& v2e) {
    return sum((sum(x(e2v), e2v.slot) / 2 * s)(v2e), v2e.slot);
  };
  const Plan plan = plan_of(nabla, empty_like(p), p, on(mesh::Edge, m.num_edges), m.e2v, m.v2e);
  ASSERT_EQ(plan.kernels.size(), 1);
  EXPECT_EQ(plan.scratch_bytes, 0);
  EXPECT_EQ(plan.reversals.size(), 1);
  EXPECT_GT(plan.kernels[0].march.value_or(schedule::March{}).steps, 1);
}

TEST(Plan, StoresOnlyTheCellsBetweenTwoLaplacians) {
  const mesh::Mesh m = mesh::icosahedral(60);
  const Array u = on(mesh::Cell, m.num_cells);
  const Plan plan = plan_of([](Field x, const mesh::Fields& f) { return mesh::laplacian(mesh::laplacian(x, f), f); },
                            empty_like(u), u, m);
  EXPECT_EQ(plan.kernels.size(), 2);
  EXPECT_EQ(plan.scratch_bytes, u.size() * 4);
}

Field chain(Field u, int count, Field (*hint)(const Field&) = operator+) {
  for (int n = 0; n < count; ++n) u = hint(laplacian(u));
  return u;
}

TEST(Plan, StoresInADeepChainAndReusesScratchMemory) {
  const Plan plan = plan_of([](Field u) { return chain(u, 40); }, large(), large(40));
  EXPECT_EQ(plan.kernels.size(), 10);
  EXPECT_LT(plan.scratch_bytes, 2.2 * large(40).size() * 4);
}

TEST(Plan, NestedEdgeRulesDoNotMultiply) {
  const auto smooth = [](Field u) {
    for (int n = 0; n < 30; ++n) u = laplacian(clamp(clamp(u, I), J));
    return u;
  };
  EXPECT_GE(plan_of(smooth, large(), large()).kernels.size(), 8);
}

TEST(Plan, StoreAndRecomputeOverrideTheScheduler) {
  EXPECT_EQ(plan_of([](Field u) { return laplacian(store(laplacian(u))); }, large(), large(2)).kernels.size(), 2);
  EXPECT_EQ(plan_of([](Field u) { return chain(u, 6); }, large(), large(6)).kernels.size(), 2);
  EXPECT_EQ(plan_of([](Field u) { return chain(u, 6, recompute); }, large(), large(6)).kernels.size(), 1);
}

TEST(Plan, StoresACostlyValueThatIsReadOftenButNotACheapOne) {
  const auto star = [](Field u) {
    Field sum = u;
    for (int d = 1; d <= 4; ++d) sum += u(I + d) + u(I - d) + u(J + d) + u(J - d);
    return sum;
  };
  EXPECT_EQ(plan_of([&](Field u) { return star(2 * u); }, large(), large(4)).kernels.size(), 1);
  EXPECT_EQ(plan_of([&](Field u) { return star(exp(sin(u))); }, large(), large(4)).kernels.size(), 2);
}

Field solve(Field a, Field b, Field c, Field d) { return column::solve_tridiagonal(a, b, c, d, K); }

TEST(Plan, ASolveIsOneKernelWithTwoSlotsOfSharedMemory) {
  const Plan plan = plan_of(solve, large(), large(), large(), large(), large());
  ASSERT_EQ(plan.kernels.size(), 1);
  EXPECT_EQ(plan.scratch_bytes, 0);
  EXPECT_EQ(plan.kernels[0].columns->slots.size(), 2);
}

TEST(Plan, StagesTheFewestFieldsThatASolveNeeds) {
  const auto diffuse = [](Field nu, Field u) {
    return solve(-nu, 1 + nu + clamp(nu, K)(K + 1), -clamp(nu, K)(K + 1), u);
  };
  const auto levels_fastest = [] { return empty(DType::f32, {I.range(0, 5000), K.range(0, 80)}); };
  const Plan plan = plan_of(diffuse, levels_fastest(), levels_fastest(), levels_fastest());
  EXPECT_TRUE(plan.kernels[0].columns->staged);
  EXPECT_EQ(plan.kernels[0].phases[0].stores.size(), 2);
}

TEST(Plan, OnlyColumnsTooTallForSharedMemoryUseScratch) {
  const auto tall = [] { return empty(DType::f32, {K.range(0, 5000), I.range(0, 64)}); };
  const Plan plan = plan_of(solve, tall(), tall(), tall(), tall(), tall());
  EXPECT_GT(plan.scratch_bytes, 0);
  EXPECT_EQ(plan.kernels[0].local_bytes, 0);
}

TEST(Plan, RunsInPlaceWhereOnlyThePointOrTheColumnIsRead) {
  const Array u = large();
  EXPECT_EQ(plan_of([](Field f) { return periodic(f, I) * f; }, u, u).scratch_bytes, 0);
  EXPECT_EQ(plan_of([](Field f) { return solve(1, 4, 1, f) + clamp(f, K)(K + 1); }, u, u).scratch_bytes, 0);
  EXPECT_GT(plan_of([](Field f) { return periodic(f, I)(I + 1); }, u, u).scratch_bytes, 0);
}

}  // namespace
}  // namespace squall::test
