// take, rename, iterate, and ranges that numbers in the call decide, against plain loops.
#include <limits>

#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Lookup);

using enum DType;
using Pair = std::pair<Field, Field>;

/// A whole number in [low, high).
Formula whole(Int low, Int high, int seed) {
  return [=](Int i, Int j, Int k) { return low + static_cast<Int>(noise(i, j, k, seed) * (high - low)); };
}

Int clamped(double index, Range range) { return std::clamp(static_cast<Int>(index), range.begin, range.end - 1); }

TEST_P(Lookup, TakeClampsIndicesOfAnyDimensions) {
  const Range i = I.range(-3, 34), j = J.range(1, 6), k = K.range(-2, 9);
  const Formula p = whole(-6, 13, 1), q = whole(-8, 40, 2);
  const auto results = jit([](Field u, Field table, Field a, Field b, Field level) {
    return std::array{take(u, K, a),
                      take(table, K, a),
                      take(table, {K, I}, {a, b}),
                      take(table, I, b),
                      take(u, K, first(u, K)) - take(u, K, level),
                      take(table(K + 1) * 2, K, a)(I - 1),
                      take(table[K.range(0, 4)], K, a),
                      take(table, {I, K}, {index(K), index(I)[I.range(0, 5)]})[K.range(0, 7)]};
  })(random_array(f32, {j, k, i}, 0, device), random_array(f32, {i, k}, 0, device), tabulate(i8, {j, i}, p, device),
     tabulate(i64, {k, j}, q, device), 99);
  const std::array<Formula, 8> wanted{
      [&](Int x, Int y, Int) { return noise(x, y, clamped(p(x, y, 0), k)); },
      [&](Int x, Int y, Int) { return noise(x, 0, clamped(p(x, y, 0), k)); },
      [&](Int x, Int y, Int z) { return noise(clamped(q(0, y, z), i), 0, clamped(p(x, y, 0), k)); },
      [&](Int, Int y, Int z) { return noise(clamped(q(0, y, z), i), 0, z); },
      [&](Int x, Int y, Int) { return noise(x, y, -2) - noise(x, y, 8); },
      [&](Int x, Int y, Int) { return 2 * noise(x - 1, 0, clamped(p(x - 1, y, 0) + 1, k)); },
      [&](Int x, Int y, Int) { return noise(x, 0, clamped(p(x, y, 0), K.range(0, 4))); },
      [&](Int x, Int, Int z) { return noise(z, 0, x); }};
  for (std::size_t n = 0; n < wanted.size(); ++n) EXPECT_TRUE(follows(results[n], wanted[n])) << n;
  EXPECT_THAT(ranges_of(results[0]), ElementsAre(j, i));
  EXPECT_THAT(ranges_of(results[2]), ElementsAre(j, k, i));
  EXPECT_THAT(ranges_of(results[3]), ElementsAre(j, k));
}

TEST_P(Lookup, IndicesOfSixtyFourBitsDoNotWrap) {
  using Limits = std::numeric_limits<Int>;
  const auto [with_sign, without] = jit([](Field table, Field n) {
    return Pair{take(table, K, n), take(table, K, cast<std::uint64_t>(n))};
  })(
      tabulate(
          i16, {K.range(-2, 5)}, [](Int, Int, Int k) { return 10 * k; }, device),
      line<Int>({Limits::min(), Limits::max(), (Int{1} << 32) + 1, 1 - (Int{1} << 32), -1, 3}, device));
  EXPECT_THAT(values_of(with_sign), ElementsAre(-20, 40, 40, -20, -10, 30));
  EXPECT_THAT(values_of(without), ElementsAre(40, 40, 40, 40, 40, 30));
}

TEST_P(Lookup, IndicesComeFromACarry) {
  const Range i = I.range(0, 37), k = K.range(-1, 10);
  const Formula link = whole(-3, 12, 3);
  const auto [scanned, iterated] = jit([](Field next) {
    const auto hop = [&](Field at) { return take(next, K, at); };
    return Pair{scan(
                    K, [&](Field at, Field x) { return hop(at + x % 2); }, 0, next),
                iterate(
                    hop, next, [](Field at) { return at < 0; }, 5)};
  })(tabulate(i32, {k, i}, link, device));
  EXPECT_TRUE(follows(scanned, [&](Int x, Int, Int z) {
    double at = 0;
    for (Int level = k.begin; level <= z; ++level)
      at = link(x, 0, clamped(at + std::abs(std::fmod(link(x, 0, level), 2)), k));
    return at;
  }));
  EXPECT_TRUE(follows(iterated, [&](Int x, Int, Int z) {
    double at = link(x, 0, z);
    for (int step = 0; step < 5 && at >= 0; ++step) at = link(x, 0, clamped(at, k));
    return at;
  }));
}

TEST_P(Lookup, TakeInPlaceReadsTheOldValues) {
  const Array u = random_array(f32, {K.range(0, 11), I.range(0, 37)}, 0, device);
  jit([](Field x) { return take(x, K, last(x, K) - index(K)) + take(x, I, 0); }).into(u, u);
  EXPECT_TRUE(follows(u, [](Int i, Int, Int k) { return noise(i, 0, 10 - k) + noise(0, 0, k); }));
}

TEST_P(Lookup, RenameMultipliesMatrices) {
  const Formula a = whole(-9, 9, 1), b = whole(-9, 9, 2);
  const Array product = jit([](Field x, Field y) { return sum(rename(x, J, K) * rename(y, I, K), K); })(
      tabulate(f32, {I.range(-1, 10), J.range(2, 21)}, a, device),
      tabulate(f32, {I.range(0, 19), J.range(3, 40)}, b, device));
  EXPECT_THAT(ranges_of(product), ElementsAre(I.range(-1, 10), J.range(3, 40)));
  EXPECT_TRUE(follows(product, [&](Int i, Int j, Int) {
    double total = 0;
    for (Int k = 2; k < 19; ++k) total += a(i, k, 0) * b(k, j, 0);
    return total;
  }));
}

TEST_P(Lookup, RenameTransposesInPlace) {
  const Array u = random_array(f32, {J.range(-2, 35), I.range(-2, 35)}, 0, device);
  jit([](Field x) { return rename(rename(rename(periodic(x, I)(I + 1), I, K), J, I), K, J); }).into(u, u);
  EXPECT_TRUE(follows(u, [](Int i, Int j, Int) { return noise(j == 34 ? -2 : j + 1, i, 0); }));
}

TEST_P(Lookup, EachPointIteratesAsLongAsItNeeds) {
  const std::vector ranges{J.range(-1, 4), I.range(1, 38)};
  const Formula start = whole(1, 60, 1), limit = whole(-3, 40, 2);
  using State = std::map<std::string, Field>;
  const auto [collatz, unmoved, root] = jit([](Field n, Field most, Field x, Field none) {
    const auto step = [](const State& s) {
      const Field at = s.at("at");
      return State{{"at", where(at % 2 == 0, at >> 1, 3 * at + 1)}, {"steps", s.at("steps") + 1}};
    };
    return std::tuple{iterate(
                          step, State{{"at", n}, {"steps", 0}}, [](const State& s) { return s.at("at") == 1; }, most),
                      iterate([](Field y) { return y + 1; }, x, [](Field) { return false; }, none),
                      iterate([&](Field y) { return 0.5 * (y + x / y); }, 1.0,
                              [&](Field y) { return abs(y * y - x) < 1e-3; }, Int{1} << 40)};
  })(tabulate(i32, ranges, start, device), tabulate(i64, ranges, limit, device), random_array(f32, ranges, 0, device),
     0);
  const auto walk = [&](Int i, Int j) {
    auto at = static_cast<Int>(start(i, j, 0));
    int steps = 0;
    for (; at != 1 && steps < limit(i, j, 0); ++steps) at = at % 2 == 0 ? at / 2 : 3 * at + 1;
    return std::pair{at, steps};
  };
  EXPECT_TRUE(follows(collatz.at("at"), [&](Int i, Int j, Int) { return walk(i, j).first; }));
  EXPECT_TRUE(follows(collatz.at("steps"), [&](Int i, Int j, Int) { return walk(i, j).second; }));
  EXPECT_TRUE(have_same_bits(unmoved, random_array(f32, ranges, 0)));
  EXPECT_EQ(root.dtype(), f32);
  EXPECT_TRUE(follows(root, [](Int i, Int j, Int) {
    const auto x = static_cast<float>(noise(i, j, 0));
    float y = 1;
    while (std::abs(y * y - x) >= 1e-3F) y = 0.5F * (y + x / y);
    return y;
  }));
}

TEST_P(Lookup, IterateNestsInScansAndInItself) {
  const auto program = jit([](Field u) {
    const auto halved = [](Field x, Field bound) {
      return iterate([](Field y) { return y * 0.5; }, x, [&](Field y) { return y < bound; }, 3);
    };
    const auto grow = [&](const Pair& s) { return Pair{s.first + halved(s.first + 1, u) * u, s.second + 1}; };
    return Pair{scan(
                    downward(K), [&](Field c, Field x) { return halved(c + x, x); }, 0.0, u),
                iterate(
                    grow, Pair{0.0, 0}, [&](const Pair& s) { return s.first > 3 * u; }, 6)
                    .first};
  });
  const auto value = [](Int i, Int k) { return static_cast<float>(noise(i, 0, k)); };
  const auto halved = [](float x, float bound) {
    for (int step = 0; step < 3 && x >= bound; ++step) x /= 2;
    return x;
  };
  const Range i = I.range(0, 37), k = K.range(-2, 9);
  for (const std::vector<Range>& ranges : {std::vector{k, i}, {i, k}}) {
    const auto [scanned, nested] = program(random_array(f32, ranges, 0, device));
    EXPECT_EQ(std::pair(scanned.dtype(), nested.dtype()), std::pair(f32, f32));
    EXPECT_TRUE(follows(scanned, [&](Int x, Int, Int z) {
      float c = 0;
      for (Int level = k.end - 1; level >= z; --level) c = halved(c + value(x, level), value(x, level));
      return c;
    }));
    EXPECT_TRUE(follows(nested, [&](Int x, Int, Int z) {
      float s = 0;
      for (int step = 0; step < 6 && s <= 3 * value(x, z); ++step) s += halved(s + 1, value(x, z)) * value(x, z);
      return s;
    }));
  }
}

TEST_P(Lookup, NumbersInTheCallSetRegionsAndRanges) {
  const Array u = random_array(f32, {K.range(-2, 11), I.range(0, 37)}, 0, device);
  const auto program = jit([](Field x, Field n) {
    // Neither branch covers the whole range.
    return std::array{where(K < n, x(K + 1), x(K - 1)), x[K.range(n, last(x, K))],
                      sum(x[K.range(floor_divide(n, 2), n + 2)], K)};
  });
  // More values than a program keeps kernels of their own for, and the first again.
  for (const Int n : {3, 0, 9, -1, 4, 7, 1, 3}) {
    const auto [split, upper, partial] = program(u, n);
    EXPECT_EQ(split.range(K), K.range(-3, 12));
    EXPECT_TRUE(follows(split, [&](Int i, Int, Int k) { return noise(i, 0, k < n ? k + 1 : k - 1); })) << n;
    EXPECT_TRUE(have_same_bits(upper, u[K.range(n, 10)])) << n;
    EXPECT_TRUE(follows(partial, [&](Int i, Int, Int) {
      double total = 0;
      for (Int k = n >> 1; k < n + 2; ++k) total += noise(i, 0, k);
      return total;
    })) << n;
  }
}

}  // namespace
}  // namespace squall::test
