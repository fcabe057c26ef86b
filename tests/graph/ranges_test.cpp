#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Ranges);

TEST_P(Ranges, ShiftsShrinkTheResultAndOutputsSetIt) {
  const Array u = random_array(DType::f64, {J.range(0, 11), I.range(-2, 25)}, 0, device);
  const auto program = jit([](Field f) { return f(I + 2) - f(I - 1, J + 1); });
  const Formula wanted = [](Int i, Int j, Int) { return noise(i + 2, j, 0) - noise(i - 1, j + 1, 0); };
  const Array result = program(u);
  EXPECT_THAT(ranges_of(result), ElementsAre(J.range(0, 10), I.range(-1, 23)));
  EXPECT_TRUE(follows(result, wanted));

  fill(result, 9);
  program.into(result[I.range(3, 20)], u);
  EXPECT_TRUE(follows(result, [&](Int i, Int j, Int) { return i >= 3 && i < 20 ? wanted(i, j, 0) : 9; }));
}

TEST_P(Ranges, DimensionsMatchByNameAndTheResultFollowsTheLargestArgument) {
  const Array profile = random_array(DType::f64, {K.range(0, 3)}, 1, device);
  const Array u = random_array(DType::f64, {I.range(0, 5), J.range(0, 7)}, 2, device).transposed({J, I});
  const Array result = jit([](Field p, Field f) { return p(I + 5) * f; })(profile, u);
  EXPECT_THAT(ranges_of(result), ElementsAre(J.range(0, 7), I.range(0, 5), K.range(0, 3)));
  EXPECT_EQ(result.stride(J), 1);
  EXPECT_TRUE(follows(result, [](Int i, Int j, Int k) { return noise(0, 0, k, 1) * noise(i, j, 0, 2); }));
}

TEST_P(Ranges, EdgeRulesContinueAField) {
  const auto rules = jit([](Field u) {
    return std::array{periodic(u, I),
                      clamp(u, I),
                      pad(u, I, -9),
                      mirror(u, I, About::cell),
                      mirror(u, I, About::face),
                      mirror(u, I, About::cell, Parity::odd),
                      mirror(u, I, About::face, Parity::odd)};
  });
  std::array<Array, 7> wide;
  for (Array& array : wide) array = empty(DType::i32, {I.range(-4, 7)}, device);
  rules.into(wide, line<int>({1, 2, 3}, device));
  EXPECT_THAT(values_of(wide[0]), ElementsAre(3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1));
  EXPECT_THAT(values_of(wide[1]), ElementsAre(1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3));
  EXPECT_THAT(values_of(wide[2]), ElementsAre(-9, -9, -9, -9, 1, 2, 3, -9, -9, -9, -9));
  EXPECT_THAT(values_of(wide[3]), ElementsAre(1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3));
  EXPECT_THAT(values_of(wide[4]), ElementsAre(3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1));
  EXPECT_THAT(values_of(wide[5]), ElementsAre(1, 2, -3, -2, 1, 2, 3, -2, -1, 2, 3));
  EXPECT_THAT(values_of(wide[6]), ElementsAre(3, -3, -2, -1, 1, 2, 3, -3, -2, -1, 1));
}

TEST_P(Ranges, AnExtendedFieldBoundsTheResultOnlyIfNothingElseDoes) {
  const Array u = line<int>({1, 2, 3, 4}, device), wide = line<int>({0, 0, 0, 0, 0, 0}, device);
  const auto [alone, beside, inner] = jit([](Field f, Field g) {
    const Field inside = f[I.range(first(f, I) + 1, size(f, I))];
    return std::tuple{periodic(f, I)(I + 1), periodic(f, I)(I + 1) + g, periodic(inside, I)(I - 1)};
  })(u, wide);
  EXPECT_THAT(values_of(alone), ElementsAre(2, 3, 4, 1));
  EXPECT_THAT(values_of(beside), ElementsAre(2, 3, 4, 1, 2, 3));
  EXPECT_EQ(inner.range(I), I.range(1, 4));
  EXPECT_THAT(values_of(inner), ElementsAre(4, 2, 3));
}

TEST_P(Ranges, ARegionNeedsEachBranchOnlyOnItsOwnPart) {
  const auto [faces, below, named, sponge] = jit([](Field u) {
    return std::tuple{where(I == 0, u, where(I == size(u, I), u(I - 1), u + u(I - 1))), where(I < 2, 0, u),
                      where(I > 0, u(I - 1), -1), where(I >= 50, 0, u)};
  })(line<int>({1, 2, 4, 8}, device));
  EXPECT_THAT(values_of(faces), ElementsAre(1, 3, 6, 12, 8));
  EXPECT_THAT(values_of(below), ElementsAre(0, 0, 4, 8));
  EXPECT_THAT(values_of(named), ElementsAre(-1, 1, 2, 4, 8));
  EXPECT_THAT(values_of(sponge), ElementsAre(1, 2, 4, 8));
}

TEST_P(Ranges, RegionsCombineIntoEdgesAndCorners) {
  const Array u = random_array(DType::f32, {J.range(0, 11), I.range(0, 43)}, 0, device);
  const Array result = jit([](Field f) {
    const Region edge = (I == 0) | (I == last(f, I)) | (J == 0) | (J == last(f, J));
    return where((I == 0) & !(J > 0), 5, where(edge, -1, f(I + 1) + f(I - 1) + f(J + 1) + f(J - 1)));
  })(u);
  EXPECT_EQ(ranges_of(result), ranges_of(u));
  EXPECT_TRUE(follows(result, [](Int i, Int j, Int) {
    if (i % 42 == 0 || j % 10 == 0) return i + j == 0 ? 5.0 : -1.0;
    return noise(i + 1, j, 0) + noise(i - 1, j, 0) + noise(i, j + 1, 0) + noise(i, j - 1, 0);
  }));
}

TEST(Regions, HaveOneRangeHoweverTheyAreSpelled) {
  use_backend(Backend::interpreter);
  const auto spellings = jit([](Field u) {
    const Field slope = u(I + 2) - u(I - 2), end = last(u, I);
    return std::array{where(I < size(u, I), u, 0), where(I <= end, u, 0), where((I < 2) | (I > end - 2), 0, slope),
                      where((I <= 1) | (I >= end - 1), 0, slope), where((I > 1) & (I < end - 1), slope, 0)};
  });
  for (const Int n : {0, 1, 2, 4, 7}) {
    for (const Array& result : spellings(random_array(DType::f32, {I.range(0, n)}, 0)))
      EXPECT_EQ(result.range(I), I.range(0, n));
  }
  EXPECT_EQ(jit([](Field u) { return where(I == first(u, I), 0, u); })(line<int>({})).size(), 0);
}

TEST_P(Ranges, AGapThatIsNotReadIsNoError) {
  const Array u = random_array(DType::f64, {J.range(-2, 10), I.range(-2, 10)}, 0, device);
  const Array out = empty(DType::f64, {J.range(0, 8), I.range(0, 8)}, device);
  jit([](Field f) { return where((I == 0) | (J == 7) | (I == 50), f, f(I - 1, J + 1)); }).into(out, u);
  EXPECT_TRUE(
      follows(out, [](Int i, Int j, Int) { return i == 0 || j == 7 ? noise(i, j, 0) : noise(i - 1, j + 1, 0); }));
}

template <class T>
concept CanShiftBy = requires(T offset) {
  I + offset;
};
static_assert(CanShiftBy<int> && !CanShiftBy<double>);

TEST_P(Ranges, IndexIsAFieldWithoutBounds) {
  const Array out = empty(DType::i64, {K.range(0, 2), J.range(-3, 2), I.range(5, 40)}, device);
  jit([] { return index(I) * 100 + index(J); }).into(out);
  EXPECT_TRUE(follows(out, [](Int i, Int j, Int) { return 100 * i + j; }));
}

TEST_P(Ranges, EmptyArraysGiveEmptyResults) {
  const auto program = jit([](Field u) {
    const Field lap = u(I + 1) + periodic(u, J)(J - 1) + where(K == last(u, K), 0, u(K + 1));
    return column::solve_tridiagonal(1, 4, 1, lap, K);
  });
  for (const std::array<Int, 3> sizes : {std::array<Int, 3>{0, 3, 4}, {3, 0, 4}, {3, 4, 0}, {0, 0, 0}}) {
    const Array u = empty(DType::f32, {K.range(0, sizes[0]), J.range(0, sizes[1]), I.range(0, sizes[2])}, device);
    EXPECT_EQ(program(u).size(), 0);
    EXPECT_EQ(u.to("cpu").size(), 0);
    program.into(u, u);
  }
  const Array padded = empty(DType::i32, {I.range(0, 2)}, device);
  jit([](Field u) { return pad(u, I, 7); }).into(padded, line<int>({}, device));
  EXPECT_THAT(values_of(padded), ElementsAre(7, 7));
}

TEST_P(Ranges, ArraysOfNoDimensionsAreOneValue) {
  const Array one = tabulate(
      DType::f32, {}, [](Int, Int, Int) { return 2.5; }, device);
  EXPECT_THAT(values_of(jit([](Field a, Field b) { return a * b; })(one, 3)), ElementsAre(7.5));
}

}  // namespace
}  // namespace squall::test
