#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Scan);

const auto add = [](Field sum, Field x) { return sum + x; };

/// The sum of `noise` over the levels [begin, end). Its 20-bit terms add exactly in f64.
double column_sum(Int i, Int j, Int begin, Int end) {
  double sum = 0;
  for (Int k = begin; k < end; ++k) sum += noise(i, j, k);
  return sum;
}

TEST_P(Scan, RunsBothWaysOverTheWholeRangeWhateverIsAskedFor) {
  const Array u = random_array(DType::f64, {K.range(-3, 40), J.range(0, 11), I.range(0, 23)}, 0, device);
  const Array up = empty(DType::f64, {K.range(5, 9), J.range(0, 11), I.range(0, 23)}, device),
              down = empty(DType::f64, ranges_of(u), device);
  jit([](Field x) { return std::pair{scan(K, add, 0, x), scan(downward(K), add, 0, x)}; }).into({up, down}, u);
  EXPECT_TRUE(follows(up, [](Int i, Int j, Int k) { return column_sum(i, j, -3, k + 1); }));
  EXPECT_TRUE(follows(down, [](Int i, Int j, Int k) { return column_sum(i, j, k, 40); }));
}

TEST_P(Scan, TakesColumnsWithLevelsFastestOfAnySizeAndLeavesTheirSurroundings) {
  const auto program = jit([](Field x, Field y) {
    const Field flipped = take(x, K, last(x, K) + first(x, K) - index(K) + cast<Int>(x));
    return std::pair{scan(K, add, 0, x), cast<float>(scan(downward(K), add, 0, flipped)) + y(I + 1) * 0};
  });
  // The later shapes share kernels.
  for (const auto& [columns, levels] : {std::pair{37, 13}, {5, 3}, {70, 1}, {33, 34}, {67, 7}, {131, 2}}) {
    const std::vector<Range> ranges{J.range(0, 2), I.range(1, columns + 1), K.range(-2, levels - 2)};
    const Array x = random_array(DType::f64, ranges, 0, device);
    const Array y = random_array(DType::f64, {ranges[0], I.range(1, columns + 2), ranges[2]}, 0, device);
    const Array whole = empty(DType::f64, {ranges[0], I.range(0, columns + 2), K.range(-3, levels)}, device);
    fill(whole, -1);
    program.into({x, whole[ranges[1]][ranges[2]]}, x, y);
    const Int end = levels - 2, last_column = columns;
    EXPECT_TRUE(follows(x, [](Int i, Int j, Int k) { return column_sum(i, j, -2, k + 1); }));
    EXPECT_TRUE(follows(whole, [=](Int i, Int j, Int k) -> double {
      return i < 1 || i > last_column || k < -2 || k >= end ? -1
                                                            : static_cast<float>(column_sum(i, j, -2, end - 2 - k));
    }));
  }
}

TEST(TallColumns, AreNotCopiedOnTheirWayThroughACpu) {
  const Array series = empty(DType::f32, {I.range(0, 16), K.range(0, 1'000'000)}, use_backend(Backend::cpu));
  EXPECT_LT(jit([](Field x) { return scan(K, add, 0, x); }).explain(series).kernels.at(0).local_bytes, 4096);
}

TEST_P(Scan, CarriesTuplesOfMixedDtypes) {
  const auto [most, where_most, count] = jit([](Field u) {
    using Carry = std::tuple<Field, Field, Field>;
    const auto body = [](const Carry& carry, Field x) {
      const auto& [best, at, n] = carry;
      return Carry{max(best, x), where(x > best, index(I), at), n + 1};
    };
    return scan(I, body, std::tuple{0, -1, 0}, u);
  })(line<float>({3, 1, 4, 1, 5}, device));
  EXPECT_EQ(most.dtype(), DType::f32);
  EXPECT_EQ(count.dtype(), DType::i64);
  EXPECT_THAT(values_of(most), ElementsAre(3, 3, 4, 4, 5));
  EXPECT_THAT(values_of(where_most), ElementsAre(0, 0, 2, 2, 4));
  EXPECT_THAT(values_of(count), ElementsAre(1, 2, 3, 4, 5));
}

TEST_P(Scan, StartsFromAFieldAndFeedsAStencilAndAScanAlongAnotherDimension) {
  const Array u = random_array(DType::f64, {K.range(0, 13), I.range(0, 37)}, 0, device);
  const Array surface = random_array(DType::f64, {I.range(0, 37)}, 1, device);
  const Array result = jit([](Field x, Field start) {
    const Field pressure = scan(K, add, start, x);
    return scan(I, add, 0, pressure(I + 1) - pressure);
  })(u, surface);
  const auto pressure = [](Int i, Int k) { return noise(i, 0, 0, 1) + column_sum(i, 0, 0, k + 1); };
  EXPECT_TRUE(follows(result, [&](Int i, Int, Int k) { return pressure(i + 1, k) - pressure(0, k); }));
}

TEST_P(Scan, MasksDoNotWidenACarryThatStartsAsALiteral) {
  const auto results = jit([](Field u) {
    return std::array{scan(
                          I, [](Field c, Field x) { return where(x > 0, c, 0) + x; }, 0, u),
                      scan(
                          I, [](Field c, Field x) { return where(I == 2, 0, c) * 1.0 + x; }, 0, u),
                      scan(
                          I, [](Field c, Field x) { return c * (x > 0) + x; }, 0, u)};
  })(line<float>({1, 2, -1, 4}, device));
  for (const Array& result : results) EXPECT_TRUE(have_same_bits(result, line<float>({1, 3, -1, 3})));
}

TEST_P(Scan, HandlesColumnsTooTallForSharedMemory) {
  const Int levels = 9001;
  const Array u = random_array(DType::f64, {I.range(0, 35), K.range(0, levels)}, 0, device);
  const Array result = jit([](Field x) { return scan(downward(K), add, 0, scan(K, add, 0, x)); })(u);
  for (const Int i : {0, 34}) {
    double wanted = 0;
    for (Int k = 0; k < levels; ++k) wanted += noise(i, 0, k) * static_cast<double>(levels - k);
    EXPECT_THAT(values_of(result[I.range(i, i + 1)][K.range(0, 1)]), ElementsAre(wanted));
  }
}

}  // namespace
}  // namespace squall::test
