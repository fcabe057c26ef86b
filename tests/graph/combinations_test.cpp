// Constructs that are simple alone, where they meet.
#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Combinations);

TEST_P(Combinations, AScanStartsFromOneOfItsLevelsWithLevelsFastest) {
  const Array u = random_array(DType::f64, {I.range(0, 37), K.range(0, 2)}, 0, device);
  EXPECT_TRUE(follows(jit([](Field f) { return scan(K, std::plus<>(), take(f, K, first(f, K)), f); })(u),
                      [](Int i, Int, Int k) { return 2 * noise(i, 0, 0) + (k == 1 ? noise(i, 0, 1) : 0); }));
}

TEST_P(Combinations, ARegionServesAsAFieldAndAsAShiftedMask) {
  const Array result = jit([](Field u) {
    Region diagonal = (I == 1) & (K == 1);
    for (int n = 2; n < 6; ++n) diagonal = diagonal | ((I == n) & (K == n));
    const Field mask = diagonal, running = scan(K, std::plus<>(), 0, where(mask, u, 2));
    return where(mask, running(K - 1), 0) + where(diagonal, u, 2 * u)(I + 1);
  })(random_array(DType::f64, {K.range(0, 9), I.range(0, 12)}, 0, device));
  const auto is_on = [](Int i, Int k) { return i == k && i >= 1 && i < 6; };
  EXPECT_TRUE(follows(result, [&](Int i, Int, Int k) {
    return (is_on(i, k) ? 2.0 * k : 0) + (is_on(i + 1, k) ? 1 : 2) * noise(i + 1, 0, k);
  }));
}

TEST_P(Combinations, ARegionInsideIterateNeedsEachBranchOnlyOnItsPart) {
  const Array result = jit([](Field u) {
    return iterate([&](Field s) { return where(I == first(u, I), s, s + u(I - 1)); }, u, [](Field) { return false; },
                   3);
  })(line<int>({1, 10, 100}, device));
  EXPECT_THAT(values_of(result), ElementsAre(1, 13, 130));
}

TEST_P(Combinations, IterateDoesNotRunWhereItIsNotNeeded) {
  // At index -1 the test is never met, and the three loops would take 2^93 steps.
  const auto count_down = [](Field u) {
    const auto is_zero = [](Field n) { return n == 0; };
    const auto loop = [&](auto body) { return [=](Field n) { return iterate(body, n, is_zero, Int{1} << 31); }; };
    const Field counted = loop(loop(loop([](Field n) { return n - 1; })))(index(I)[I.range(0, 40)]);
    return where(I == 0, 7, counted(I - 1)) + u;
  };
  EXPECT_TRUE(
      follows(jit(count_down)(line(std::vector<int>(41, 1), device)), [](Int i, Int, Int) { return i == 0 ? 8 : 1; }));
}

TEST_P(Combinations, ChainedLookUpsDoNotMultiplyTheCode) {
  const auto jump = jit([](Field next) {
    for (int n = 0; n < 12; ++n) next = take(next, I, next);
    return next;
  });
  const Array ring = tabulate(
      DType::i32, {I.range(0, 101)}, [](Int i, Int, Int) { return (i + 1) % 101; }, device);
  ASSERT_LT(jump.source(ring).size(), 100'000);
  EXPECT_TRUE(follows(jump(ring), [](Int i, Int, Int) { return (i + 4096) % 101; }));
}

TEST_P(Combinations, ARegionMayListManyPoints) {
  const Array result = jit([](Field u) {
    Region sources = I < 0;
    for (int n = 0; n < 40; ++n) sources = sources | ((I == n) & (J == n * 7 % 41) & (K == n * 3 % 43));
    return where(sources, -1, u);
  })(random_array(DType::f32, {K.range(0, 43), J.range(0, 41), I.range(0, 42)}, 0, device));
  EXPECT_TRUE(follows(
      result, [](Int i, Int j, Int k) { return i < 40 && j == i * 7 % 41 && k == i * 3 % 43 ? -1 : noise(i, j, k); }));
}

TEST_P(Combinations, ACarryKnowsItsDimensions) {
  std::vector<Dim> seen;
  (void)jit([&](Field u, Field v) {
    return scan(
        K, [&](Field carry, Field x) { return seen = carry.dims(), carry + x * v; }, 0, u);
  })(random_array(DType::f32, {K.range(0, 2), I.range(0, 3)}, 0, device),
     random_array(DType::f32, {J.range(0, 2)}, 1, device));
  EXPECT_TRUE(seen == (std::vector{I, J}));
}

TEST_P(Combinations, RegionsRangesAndReferencesPassThroughPrograms) {
  const auto choose = jit([](const Region& region, Field u) { return where(region, u, u(I - 1)); });
  const auto outer = jit([&](Field u, Range part, const Dims& dims) { return sum(choose(I == 0, u[part]), dims); });
  EXPECT_EQ(outer(line<int>({1, 10, 100}, device), I.range(0, 2), Dims(I)).item<Int>(), 12);
  EXPECT_EQ(outer(line<int>({1, 10, 100}, device), I.range(0, 3), Dims(I)).item<Int>(), 112);

  using Fields = std::vector<Field>;
  const auto [second, first] = jit([](const Fields& a, const Fields& b) { return std::tie(b, a); })(
      std::vector{line<int>({1}, device)}, std::vector{line<int>({2}, device)});
  EXPECT_EQ(std::pair(first[0].item<int>(), second[0].item<int>()), std::pair(1, 2));
  const auto named = jit([](Field u, const std::string&) { return u; });
  EXPECT_THAT(message_of<ArgumentError>([&] { named(1, static_cast<const char*>(nullptr)); }),
              HasSubstr("null pointer"));
}

}  // namespace
}  // namespace squall::test
