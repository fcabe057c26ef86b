// Reductions against a recursive binary tree over the indices.
#include <complex>
#include <limits>

#include "graph/specials.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Reduce);

using enum DType;

/// Splits at the index that is a multiple of the highest power of two, which is 0 if that lies inside.
template <class T = float, class Combine, class Leaf>
T tree(Int begin, Int end, const Combine& combine, const Leaf& leaf) {
  if (end - begin == 1) return leaf(begin);
  const auto middle = static_cast<Int>((end - 1) & -std::bit_floor(static_cast<std::uint64_t>(begin ^ (end - 1))));
  return combine(tree<T>(begin, middle, combine, leaf), tree<T>(middle, end, combine, leaf));
}

/// Reduces the ranges one after another, in f32.
template <class Combine = std::plus<float>>
Formula reduced(Formula formula, const std::vector<Range>& ranges, Combine combine = {}) {
  for (const Range& range : ranges) {
    formula = [=, inner = formula](Int i, Int j, Int k) {
      return tree(range.begin, range.end, combine,
                  [&](Int n) { return inner(range.dim == I ? n : i, range.dim == J ? n : j, range.dim == K ? n : k); });
    };
  }
  return formula;
}

/// Fills all 24 bits and has both signs, so that another order of additions shows.
double rough(Int i, Int j, Int k) { return static_cast<float>(std::tan(3 * noise(i, j, k) - 1.5)); }
double near_one(Int i, Int j, Int k) { return 1 + static_cast<float>(rough(i, j, k)) / 64; }

/// An array for each way to order three dimensions in memory, each with its dimensions listed in yet another order.
std::vector<Array> in_layouts(const std::vector<Range>& ranges, const std::vector<std::array<int, 3>>& orders,
                              Device device) {
  std::vector<Array> arrays;
  arrays.reserve(orders.size());
  for (const auto& [a, b, c] : orders) {
    arrays.push_back(tabulate(f32, {ranges[a], ranges[b], ranges[c]}, rough, device)
                         .transposed({ranges[b].dim, ranges[c].dim, ranges[a].dim}));
  }
  return arrays;
}

void expect_trees(const std::vector<std::array<int, 3>>& orders, Device device) {
  const Range i = I.range(-5, 38), j = J.range(3, 14), k = K.range(-24, -1);
  const auto results = jit([](const std::vector<Field>& fields) {
    std::vector<std::array<Field, 3>> sums;
    sums.reserve(fields.size());
    for (const Field& x : fields) sums.push_back({sum(x, I), sum(x, {K, J}), sum(x)});
    return sums;
  })(in_layouts({i, j, k}, orders, device));
  for (const auto& [one, two, three] : results) {
    EXPECT_TRUE(follows(one, reduced(rough, {i})));
    EXPECT_TRUE(follows(two, reduced(rough, {j, k})));
    EXPECT_TRUE(follows(three, reduced(rough, {i, j, k})));
    EXPECT_EQ(std::tuple(one.size(), ranges_of(two), three.rank()), std::tuple(j.size() * k.size(), std::vector{i}, 0));
  }
}

TEST_P(Reduce, SumsAreTreesWithIFastest) { expect_trees({{1, 2, 0}, {2, 1, 0}}, device); }
TEST_P(Reduce, SumsAreTreesWithJFastest) { expect_trees({{0, 2, 1}, {2, 0, 1}}, device); }
TEST_P(Reduce, SumsAreTreesWithKFastest) { expect_trees({{0, 1, 2}, {1, 0, 2}}, device); }

TEST_P(Reduce, TheTreeFollowsIndicesAndNotMemory) {
  const Range i = I.range(-19, 52), j = J.range(1, 8);
  const Array memory = tabulate(
      f32, {I.range(0, 7 * 71 * 2)}, [](Int n, Int, Int) { return rough(51 - n % 142 / 2, 1 + n / 142, 0); }, device);
  const Array backward = asarray(memory.data<float>() + 140, {j, i}, {{142, -2}, device});
  const auto results = jit([](Field x) {
    const Dim a{"a"}, z{"z"};
    return std::array{sum(x, I), sum(x(I + 3), I), sum(rename(x, J, a)), sum(rename(x, J, z)), prod(1 + x / 64)};
  })(backward);
  EXPECT_TRUE(follows(results[0], reduced(rough, {i})));
  EXPECT_TRUE(follows(results[1], reduced([](Int x, Int y, Int) { return rough(x + 3, y, 0); }, {I.range(-22, 49)})));
  EXPECT_TRUE(follows(results[2], reduced(rough, {j, i})));
  EXPECT_TRUE(follows(results[3], reduced(rough, {i, j})));
  EXPECT_TRUE(follows(results[4], reduced(near_one, {i, j}, std::multiplies<float>())));
}

/// Sums views of one array along i, which is the fastest dimension or the slowest.
void expect_sizes(Range whole, Int width, const std::vector<std::pair<Int, Int>>& ranges, Device device) {
  // A prime period is quick to make, and no tree repeats with it.
  std::vector<float> period(10'007), values(whole.size() * width);
  for (int n = 0; n < std::ssize(period); ++n) period[n] = static_cast<float>(rough(n, 0, 0));
  for (std::size_t n = 0; n < values.size(); ++n) values[n] = period[n % period.size()];
  const Array all = (width == 1 ? asarray(values, {whole}) : asarray(values, {whole, J.range(0, width)})).to(device);
  const auto total = jit([](Field x) { return sum(x, I); });
  for (const auto& [begin, end] : ranges) {
    EXPECT_TRUE(follows(total(all[I.range(begin, end)]),
                        [&, from = begin, to = end](Int, Int j, Int) {
                          return tree(from, to, std::plus<float>(),
                                      [&](Int i) { return values[(i - whole.begin) * width + j]; });
                        }))
        << begin << " to " << end;
  }
}

TEST_P(Reduce, SmallSizes) {
  std::vector<std::pair<Int, Int>> ranges;
  for (const Int size : {1, 2, 3, 5, 8, 17, 31, 64, 129, 1000, 2049}) {
    for (const Int begin : {Int{0}, Int{7}, Int{-1}, -size, 2047 - size / 2}) ranges.emplace_back(begin, begin + size);
  }
  for (const Int width : {1, 3}) expect_sizes(I.range(-2049, 3100), width, ranges, device);
}

TEST_P(Reduce, LargeSizes) {
  if (GetParam() == Backend::interpreter) GTEST_SKIP() << "too slow to interpret";
  expect_sizes(I.range(-700'001, 1'500'003), 1, {{-700'001, 1'500'003}, {65'535, 262'145}}, device);
  expect_sizes(I.range(-33'001, 70'002), 5, {{-33'001, 70'002}}, device);
  const Int far = (Int{1} << 40) - 100'001;
  expect_sizes(I.range(far, far + 200'000), 1, {{far, far + 200'000}}, device);
}

TEST_P(Reduce, AccumulatorsWidenOrWrap) {
  const Range i = I.range(-3, 298);
  const auto byte = [](Int n, Int, Int) { return 100 + (n + 3) * 7 % 156; };
  const auto results = jit([](Field x, Field b) {
    return std::array{sum(x, f64),
                      sum(b),
                      sum(b, u8),
                      sum(cast<std::int8_t>(b), I, i16),
                      sum(b > 200),
                      sum(cast<Half>(b)),
                      prod(b | 1),
                      min(b),
                      max(cast<std::int8_t>(b)),
                      max(cast<Half>(b)),
                      max(~cast<std::uint64_t>(b))};
  })(
      tabulate(
          f32, {i}, [](Int n, Int, Int) { return n == 0 ? 0x1p24 : noise(n, 0, 0); }, device),
      tabulate(u8, {i}, byte, device));
  double precise = 0x1p24 - noise(0, 0, 0);
  std::uint64_t total = 0, product = 1;
  int with_sign = 0, count = 0;
  for (Int n = i.begin; n < i.end; ++n) {
    const Int b = byte(n, 0, 0);
    precise += noise(n, 0, 0);
    total += b;
    product *= b | 1;
    with_sign += b < 128 ? b : b - 256;
    count += b > 200 ? 1 : 0;
  }
  EXPECT_THAT(results[0].to_vector<double>(), ElementsAre(precise));
  EXPECT_THAT(results[1].to_vector<std::uint64_t>(), ElementsAre(total));
  EXPECT_THAT(results[2].to_vector<std::uint8_t>(), ElementsAre(total % 256));
  EXPECT_THAT(results[3].to_vector<std::int16_t>(), ElementsAre(with_sign));
  EXPECT_THAT(results[4].to_vector<Int>(), ElementsAre(count));
  EXPECT_THAT(results[5].to_vector<float>(), ElementsAre(total));
  EXPECT_THAT(results[6].to_vector<std::uint64_t>(), ElementsAre(product));
  EXPECT_THAT(results[7].to_vector<std::uint8_t>(), ElementsAre(100));
  EXPECT_THAT(results[8].to_vector<std::int8_t>(), ElementsAre(127));
  EXPECT_EQ(results[9].to_vector<Half>().front(), 255);
  EXPECT_THAT(results[10].to_vector<std::uint64_t>(), ElementsAre(~std::uint64_t{100}));
}

TEST_P(Reduce, OneSpecialValueCountsWhereverItIs) {
  // Row j has the special value at i = j, and the last row has none.
  const Range i = I.range(-2, 35), j = J.range(-2, 36);
  const auto but_last = [](double usual, double in_last) -> Formula {
    return [=](Int, Int row, Int) { return row < 35 ? usual : in_last; };
  };
  const auto program = jit([](Field x) {
    const Field is_special = index(I) == index(J), zero = -0.0 * abs(x), bad = where(is_special, nan, zero - 2);
    return std::array{min(bad, I),
                      max(bad, I),
                      sum(bad, I),
                      any(where(is_special, nan, zero), I),
                      all(where(is_special, zero, 0.5), I),
                      1 / sum(where(is_special, 0, zero), I),
                      max(where(is_special, zero - 1, -inf), I)};
  });
  for (const std::vector<Range>& ranges : {std::vector{j, i}, {i, j}}) {
    const auto results = program(random_array(f64, ranges, 0, device));
    const std::array wanted{but_last(nan, -2), but_last(nan, -2),   but_last(nan, -74), but_last(1, 0),
                            but_last(0, 1),    but_last(inf, -inf), but_last(-1, -inf)};
    for (std::size_t n = 0; n < wanted.size(); ++n) EXPECT_TRUE(follows(results[n], wanted[n])) << n;
  }
}

TEST_P(Reduce, ExtremaAndTruthsOverSeveralDimensions) {
  const Range i = I.range(-1, 6), j = J.range(3, 8), k = K.range(1, 20);
  const auto results = jit([](Field x) {
    return std::array{min(x, {I, J}), max(x), any(x > 10, {J, I}), all(x < 10, {I, J}), min(x < 10, {I, J})};
  })(tabulate(f32, {j, k, i}, rough, device));
  const Formula least = reduced(rough, {i, j}, std::ranges::min), most = reduced(rough, {i, j}, std::ranges::max);
  const Formula is_low = [&](Int, Int, Int level) { return most(0, 0, level) < 10; };
  EXPECT_TRUE(follows(results[0], least));
  EXPECT_TRUE(follows(results[1], reduced(most, {k}, std::ranges::max)));
  EXPECT_TRUE(follows(results[2], [&](Int, Int, Int level) { return 1 - is_low(0, 0, level); }));
  EXPECT_TRUE(follows(results[3], is_low));
  EXPECT_TRUE(have_same_bits(results[4], results[3]));
}

TEST_P(Reduce, ComplexSumsAndProducts) {
  using Z = std::complex<double>;
  std::vector<Z> values;
  Z total = 0, product = 1;
  for (int n = 0; n < 3 * 7; ++n) {
    total += values.emplace_back(n % 4 - 1, n % 3 + 1);
    product *= values.back();
  }
  const auto [added, multiplied] = jit([](Field z) {
    return std::pair{sum(z), prod(z)};
  })(asarray(values, {J.range(-1, 2), I.range(3, 10)}).to(device));
  EXPECT_THAT(added.to_vector<Z>(), ElementsAre(total));
  EXPECT_THAT(multiplied.to_vector<Z>(), ElementsAre(product));
}

TEST_P(Reduce, AComplexProductFollowsTheTreeToo) {
  using Z = std::complex<float>;
  const auto factor = [](Int i) {
    return Z(static_cast<float>(near_one(i, 0, 0)), static_cast<float>(rough(i, 1, 0) / 64));
  };
  for (const Range& range : {I.range(-21, 150), I.range(7, 8), I.range(-9, -2)}) {
    std::vector<Z> values;
    for (Int i = range.begin; i < range.end; ++i) values.push_back(factor(i));
    EXPECT_EQ(jit([](Field z) { return prod(z); })(asarray(values, {range}).to(device)).item<Z>(),
              tree<Z>(range.begin, range.end, std::multiplies<>(), factor));
  }
}

TEST_P(Reduce, EmptyRangesGiveIdentities) {
  const auto results = jit([](Field x) {
    return std::array{1 / sum(x, I), prod(x, I), any(x, I), all(x, I), sum(x), real(prod(make_complex(x, x), I)),
                      max(x, J)};
  })(empty(f32, {J.range(0, 3), I.range(5, 5)}, device));
  EXPECT_THAT(values_of(results[0]), ElementsAre(inf, inf, inf));
  EXPECT_THAT(values_of(results[1]), ElementsAre(1, 1, 1));
  EXPECT_THAT(values_of(results[2]), ElementsAre(0, 0, 0));
  EXPECT_THAT(values_of(results[3]), ElementsAre(1, 1, 1));
  EXPECT_THAT(values_of(results[4]), ElementsAre(0));
  EXPECT_THAT(values_of(results[5]), ElementsAre(1, 1, 1));
  EXPECT_EQ(results[6].size(), 0);
}

TEST_P(Reduce, AResultFeedsBackIntoItsArgumentInPlace) {
  const Range i = I.range(-3, 40), j = J.range(1, 12);
  const Array u = tabulate(f32, {j, i}, rough, device);
  jit([](Field x) { return x - sum(x, I) / size(x, I); }).into(u, u);
  const Formula total = reduced(rough, {i});
  EXPECT_TRUE(follows(u, [&](Int x, Int y, Int) {
    return static_cast<float>(rough(x, y, 0)) - static_cast<float>(total(0, y, 0)) / 43;
  }));
}

TEST_P(Reduce, FusesWithWhatFeedsIt) {
  if (GetParam() == Backend::interpreter) GTEST_SKIP() << "has no kernels";
  const Array u = empty(f32, {J.range(0, 1001), I.range(0, 1003)}, device);
  const Explanation plan = jit([](Field x) { return sqrt(sum(pow(x(I + 1) - x(J - 1), 2))); }).explain(u);
  Int written = 0;
  for (const Explanation::Kernel& kernel : plan.kernels) written += kernel.bytes_written;
  EXPECT_FALSE(plan.kernels.empty());
  EXPECT_LT(std::max(written, plan.scratch_bytes), u.size() / 4) << plan;
}

}  // namespace
}  // namespace squall::test
