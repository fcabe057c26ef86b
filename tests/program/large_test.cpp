// Programs that are deep or large.
#include "codegen/codegen.hpp"
#include "schedule/schedule.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

/// Traces, plans for both devices and interprets. Compiling a program of this size is left to the benchmark.
Array run_without_compiling(const std::function<Field(Field)>& function, const Array& argument) {
  use_backend(Backend::interpreter);
  program::hooks().observe = [](std::string_view name, const graph::Problem& problem, const schedule::Choices&) {
    const schedule::Plan plan = schedule::make_plan(problem, {});
    EXPECT_EQ(codegen::write_cuda(name, problem, plan).entries.size(), plan.kernels.size());
  };
  return jit(function)(argument);
}

TEST(DeepChain, OfArithmeticOverflowsNoStack) {
  const auto chain = [](auto x) {
    for (int n = 0; n < 50'000; ++n) x = x * 3 + 1;
    return x;
  };
  EXPECT_THAT(values_of(run_without_compiling(chain, line<unsigned>({4, 5}))), ElementsAre(chain(4U), chain(5U)));
}

TEST(DeepChain, OfEdgeRulesAndShiftsOverflowsNoStack) {
  const auto chain = [](Field x) {
    for (int n = 0; n < 25'000; ++n) x = mirror(periodic(x, I)(I + 1), I, About::face)(I + 10);
    return x;
  };
  EXPECT_THAT(values_of(run_without_compiling(chain, line<int>({0, 1, 2, 3, 4}))), ElementsAre(0, 1, 2, 3, 4));
}

TEST(DeepChain, OfLookUpsInLoopsOverflowsNoStack) {
  const auto chain = [](Field table) {
    const Field start = table;
    for (int n = 0; n < 2000; ++n)
      table = iterate([&](Field x) { return take(table, I, x); }, start, [](Field) { return false; }, 1);
    return table;
  };
  EXPECT_THAT(values_of(run_without_compiling(chain, line<int>({1, 2, 3, 4, 5, 6, 0}))),
              ElementsAre(6, 0, 1, 2, 3, 4, 5));
}

SQUALL_TEST_ON_EACH_BACKEND(LargePrograms);

TEST_P(LargePrograms, AreCutIntoKernelsAndCompiledInParts) {
  program::hooks().observe = nullptr;
  const auto chain = [](auto x) {
    for (int n = 0; n < 2200; ++n) x = x * 3 + 1;
    return x;
  };
  const auto program = jit(chain);
  const Array x = line<unsigned>({4, 5, 6}, device);
  EXPECT_THAT(values_of(program(x)), ElementsAre(chain(4U), chain(5U), chain(6U)));
  EXPECT_EQ(program.explain(x).kernels.size(), 3);
}

TEST(LargeProgram, BeyondTheLimitIsRefusedWhileItIsTraced) {
  const auto endless = jit([](Field x) {
    for (;;) x = -x;
    return x;
  });
  EXPECT_THAT(message_of<TraceError>([&] { endless(line<float>({1})); }), HasSubstr("at most 1000000 operations"));
}

}  // namespace
}  // namespace squall::test
