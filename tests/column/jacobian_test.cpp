#include <random>

#include "support/support.hpp"

namespace squall::test {
namespace {

using column::BlockMatrix;
using column::State;
using column::Tendency;

SQUALL_TEST_ON_EACH_BACKEND(Jacobians);

constexpr Int base = 3;

/// Centres, faces and a surface. The columns along i are equal.
std::map<std::string, Array> make_state(Int levels, Device device) {
  const auto array = [&](std::vector<Range> ranges, int seed) {
    ranges.insert(ranges.end(), {J.range(0, 3), I.range(0, 2 * levels + 2)});
    return tabulate(
        DType::f64, ranges, [&](Int, Int j, Int k) { return 0.1 + 0.8 * noise(0, j, k, seed); }, device);
  };
  return {{"c", array({K.range(base, base + levels)}, 1)},
          {"f", array({K.range(base, base + levels + 1)}, 2)},
          {"s", array({}, 3)}};
}

/// Column i moves unknown i alone, so this has every entry of the dense matrix. It is relative to entries beyond 1.
auto distance_from_differences(const Tendency& tendency) {
  return jit([tendency](const State& state) {
    const Field levels = size(state.at("c"), K), probe = index(I), level = index(K) - base;
    const State unit{{"c", cast<double>(probe == level)},
                     {"f", cast<double>(probe == level + levels)},
                     {"s", cast<double>(probe == 2 * levels + 1)}};
    const auto moved = [&](double step) {
      State at = state;
      for (auto& [name, x] : at) x += step * unit.at(name);
      return tendency(at);
    };
    State direction = state;
    for (auto& [name, x] : direction) x = x * 0 + unit.at(name);
    const State product = column::jacobian(tendency, state, K)(direction), up = moved(1e-6), down = moved(-1e-6);
    Field worst = 0;
    for (const auto& [name, value] : up) {
      const Field difference = (value - down.at(name)) / 2e-6;
      worst = max(worst, max(abs(product.at(name) - difference) / max(abs(difference), 1)));
    }
    return worst;
  });
}

void expect_exact(const Tendency& tendency, Device device, std::initializer_list<Int> heights = {5}) {
  const auto program = distance_from_differences(tendency);
  for (const Int levels : heights) EXPECT_LT(values_of(program(make_state(levels, device)))[0], 2e-7) << levels;
}

/// As "c,f:0..1", for each block.
std::string structure_of(const Tendency& tendency, const std::vector<column::BlockName>& dropped = {}) {
  std::string text;
  jit([&](const State& state) {
    const BlockMatrix matrix = column::jacobian(tendency, state, K, dropped);
    for (const auto& [name, band] : matrix.blocks()) {
      const auto diagonals = band.diagonals();
      text += (text.empty() ? "" : " ") + name.row + "," + name.column + ":" +
              std::to_string(diagonals.begin()->first) + ".." + std::to_string(diagonals.rbegin()->first);
    }
    return state.at("s");
  })(make_state(20, {}));
  return text;
}

Tendency of_centres(const std::function<Field(Field c, Field f, Field s)>& function) {
  return [function](const State& x) { return State{{"c", function(x.at("c"), x.at("f"), x.at("s"))}}; };
}

TEST_P(Jacobians, EveryFunctionHasItsDerivative) {
  expect_exact(of_centres([](Field a, Field b, Field) {
                 Field total = a / b - 1 / a + a * a + fma(a, b, a) + pow(a, b) + pow(a, 3) + pow(2, b) + atan2(a, b) +
                               hypot(a, b) + (7 * a) % b + min(a, b) + max(a, 0.5) + copysign(a, b - 0.5) +
                               abs(a - 0.5) + floor(9 * a) * b + acosh(1 + a) + real(exp(make_complex(a, b)));
                 for (const auto function : {sqrt, cbrt, exp,  exp2, expm1, log,  log2,  log10, log1p, sin,  cos, tan,
                                             asin, acos, atan, sinh, cosh,  tanh, asinh, atanh, erf,   erfc, sign}) {
                   total += function(a) * b;
                 }
                 return total;
               }),
               device);
}

TEST_P(Jacobians, UntakenBranchesAndZeroTangentsGiveNoNan) {
  expect_exact(of_centres([](Field a, Field b, Field) {
                 const Field q = a - 0.5, root = sqrt(q) * b, zero = frozen(b) * 0;
                 return sqrt(max(q, 0)) + where(q > 0, root, b) + where(q > 0.1, root * a, 0) + sqrt(zero * a) +
                        exp(1.5 * log(max(q, 0))) + 1 / (1 / (zero * a) + 1 / b) + hypot(zero * a, zero);
               }),
               device);
}

TEST_P(Jacobians, AreFiniteWhereAnIntermediateOverflows) {
  const std::vector<double> amounts{0, 1e-44, 1e-30, 1e-20, 1e-15, 1e-12, 1e-3, 0.8};
  const Array q = tabulate(
      DType::f32, {K.range(0, 8)}, [&](Int, Int, Int k) { return amounts[k]; }, device);
  const auto slopes = jit([](Field given) {
    const auto slope_of = [&](const std::function<Field(Field)>& function) {
      const Tendency tendency = [&](const State& y) { return State{{"q", function(y.at("q"))}}; };
      return column::jacobian(tendency, {{"q", given}}, K).block("q", "q")[0];
    };
    return std::vector{slope_of([](Field x) { return x * 30 * pow(2.5e10 / x, -0.125); }),
                       slope_of([](Field x) { return 1 / (1 + exp(200 - 250 * x)); }),
                       slope_of([](Field x) { return x + exp(-(1 / x) * (1 + x)); }),
                       slope_of([](Field x) { return x + tanh(cosh(200 - x) * (1 + x)); })};
  })(q);
  for (std::size_t k = 0; k < amounts.size(); ++k) {
    const double x = amounts[k], fall = 30 * 1.125 * std::pow(x / 2.5e10, 0.125);
    // An eighth of the flux's slope is lost below 1e-14, where that of the quotient overflows.
    EXPECT_NEAR(values_of(slopes[0])[k], fall, x > 1e-14 ? 1e-5 * fall : fall / 8 + 1e-3) << x;
    EXPECT_NEAR(values_of(slopes[1])[k], x == 0.8 ? 62.5 : 0, 1e-4) << x;
    EXPECT_NEAR(values_of(slopes[2])[k], 1 + (x == 0 ? 0 : std::exp(-1 - 1 / x) / x / x), 1e-6) << x;
    EXPECT_EQ(values_of(slopes[3])[k], 1) << x;
  }
}

TEST_P(Jacobians, ATermMayHaveAGapBetweenItsRows) {
  expect_exact(of_centres([](Field c, Field, Field) { return clamp(max(c, 0.9 * clamp(c, K)(K - 2)), K)(K + 2); }),
               device, {7});
}

TEST_P(Jacobians, ASurfaceIsCoupledBothWays) {
  const Tendency tendency = [](const State& x) {
    const Field c = x.at("c"), f = x.at("f"), s = x.at("s");
    const Field exchange = s * s - take(c * f, K, first(c, K));
    const Field flux = where(K == first(f, K), exchange, where(K == last(f, K), 0, c - c(K - 1)));
    return State{{"c", flux(K + 1) - flux}, {"s", take(clamp(c, K)(K + 1), K, last(c, K)) - exchange}};
  };
  expect_exact(tendency, device, {1, 2, 6});
  EXPECT_EQ(structure_of(tendency), "c,c:-1..1 c,f:0..0 c,s:0..0 s,c:-1..0 s,f:0..0 s,s:0..0");
}

TEST_P(Jacobians, GoThroughLoopsAtAPoint) {
  expect_exact(of_centres([](Field c, Field f, Field s) {
                 using Pair = std::pair<Field, Field>;
                 const auto step = [&](const Pair& x) {
                   const Field inner =
                       iterate([&](Field y) { return y * 0.5 + x.first * s; }, c, [](Field) { return false; }, 3);
                   return Pair{cos(x.first) * f(K + 1), x.second + inner};
                 };
                 return iterate(
                            step, Pair{c * c, 0}, [](const Pair& x) { return x.second > 2; }, 6)
                     .second;
               }),
               device);
}

TEST(JacobianStructure, IsAsNarrowAsTheTendency) {
  const auto mean = [](const State& x) {
    return State{{"f", clamp(x.at("c"), K)(K - 1) + clamp(x.at("c"), K)}, {"c", clamp(x.at("c"), K)(K + 1)}};
  };
  EXPECT_EQ(structure_of(mean), "c,c:0..1 f,c:-1..0");
  EXPECT_EQ(structure_of(mean, {{"f", "c"}}), "c,c:0..1");
  EXPECT_EQ(structure_of(of_centres([](Field c, Field f, Field s) {
              return frozen(sum(c, K)) * f(K + 1) + floor(s) + where(K < first(c, K), c(K + 3), 0);
            })),
            "c,f:1..1");
  EXPECT_EQ(structure_of(of_centres([](Field c, Field f, Field) {
              return custom_derivative(sum(c, K) * c, {{f, c}});
            })),
            "c,f:0..0");
}

TEST(JacobianStructure, CapturedFieldsAreConstantsAndGivenSlopesCount) {
  const Array u = random_array(DType::f32, {K.range(0, 4)}, 1);
  const auto [captured, given] = jit([](Field x) {
    const auto slope = [&](const Tendency& tendency) {
      return column::jacobian(tendency, {{"u", x}}, K).block("u", "u")[0];
    };
    return std::pair(slope([&](const State& at) {
                       return State{{"u", x * at.at("u")}};
                     }),
                     slope([](const State& at) {
                       return State{{"u", custom_derivative(floor(at.at("u")), {{3 * at.at("u"), 0.5}})}};
                     }));
  })(u);
  EXPECT_TRUE(have_same_bits(captured, u));
  EXPECT_EQ(given.dtype(), DType::f32);
  EXPECT_THAT(values_of(given), testing::Each(1.5));
}

TEST(JacobianErrors, NameTheBlock) {
  const auto message = [](const std::function<Field(Field, Field, Field)>& function) {
    return message_of<Error>([&] { structure_of(of_centres(function)); });
  };
  EXPECT_THAT(message([](Field c, Field f, Field) { return c + periodic(f, I)(I + 1); }),
              HasSubstr("the block (c, f) of the Jacobian couples columns: it is shifted along i"));
  EXPECT_THAT(message([](Field c, Field f, Field) { return sum(c * f, K) + c; }),
              HasSubstr("the blocks (c, c), (c, f) of the Jacobian is dense along k: it is reduced"));
  EXPECT_THAT(message([](Field c, Field, Field) { return scan(K, std::plus(), 0, c); }), HasSubstr("through a scan"));
  EXPECT_THAT(message([](Field c, Field, Field) { return c * take(c, K, first(c, K)); }), HasSubstr("takes one level"));
  EXPECT_THAT(message([](Field c, Field, Field) { return take(c, K, cast<int>(9 * c)); }),
              HasSubstr("computed indices"));
  EXPECT_THAT(message([](Field c, Field, Field) { return periodic(c, K)(K + 1); }), HasSubstr("is periodic"));
  EXPECT_THAT(message([](Field c, Field, Field) { return c(K + 1); }),
              HasSubstr("the tendency of 'c': it reads a variable beyond its levels"));
  EXPECT_THAT(message([](Field c, Field, Field) { return (c * c)[K.range(base, base + 2)]; }),
              HasSubstr("the tendency of 'c': it reads a restricted field beyond its range along k"));
  EXPECT_THAT(message_of<ArgumentError>([] {
                structure_of(std::identity(), {{"c", "u"}});
              }),
              HasSubstr("no variable 'u'"));
}

TEST(JacobianTraces, ServeManyHeightsButNotAnotherStaggering) {
  use_backend(Backend::interpreter);
  int traces = 0;
  const auto program = jit([&](Field a, Field b) {
    ++traces;
    const auto tendency = [](const State& x) { return State{{"b", clamp(x.at("a"), K) * 2}}; };
    return column::jacobian(tendency, {{"a", a}, {"b", b}}, K).block("b", "a")[-1];
  });
  const auto top = [&](Int of_a, Int of_b) {
    return values_of(program(random_array(DType::f64, {K.range(0, of_a)}, 1),
                             random_array(DType::f64, {K.range(0, of_b)}, 2)))
        .back();
  };
  for (const Int levels : {10, 11, 40}) EXPECT_EQ(top(levels, levels + 1), 2);
  EXPECT_EQ(traces, 1);
  for (const Int levels : {10, 12}) EXPECT_EQ(top(levels, levels), 0);
  EXPECT_EQ(top(10, 11), 2);
  EXPECT_EQ(traces, 2);
}

/// Smooth expressions with shifts, edge rules and regions.
class RandomTendency {
 public:
  RandomTendency(const State& state, unsigned seed) : state_(state), random_(seed) {}

  Field on(const std::string& name, int depth) {
    const Field like = state_.at(name);
    const FieldRange levels = K.range(first(like, K), last(like, K) + 1);
    if (depth == 0) return pick(5) == 0 ? like * state_.at("s") : like;
    const int kind = pick(7);
    const Field a = on(kind < 3 && pick(2) == 0 ? (name == "c" ? "f" : "c") : name, depth - 1);
    if (kind < 3) return extended(a)(K + (pick(5) - 2))[levels];
    const Field b = on(name, depth - 1);
    if (kind == 3) return sin(a) * b + a;
    if (kind == 4) return where(index(K) % 2 == pick(2), a / (2 + b * b), a - b);
    if (kind == 5) return where(K == levels.begin, take(b, K, levels.begin + 1), a)[levels];
    return where(region(like, 2), a * b, b)[levels];
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % count); }

  Field extended(const Field& x) {
    const int rule = pick(4);
    if (rule < 2) return rule == 0 ? clamp(x, K) : pad(x, K, exp(state_.at("s")));
    return mirror(x, K, rule == 2 ? About::cell : About::face, pick(2) == 0 ? Parity::even : Parity::odd);
  }

  Region region(const Field& like, int depth) {
    const int kind = pick(depth == 0 ? 4 : 7), n = pick(3);
    if (kind < 2) return kind == 0 ? K <= first(like, K) + n : K == last(like, K) - n;
    if (kind < 4) return kind == 2 ? J == n : K < base + 3 * n;
    const Region a = region(like, depth - 1), b = region(like, depth - 1);
    return kind == 4 ? a & b : kind == 5 ? a | b : a & !b;
  }

  const State& state_;
  std::mt19937 random_;
};

TEST_P(Jacobians, OfRandomTendenciesAgreeWithDifferences) {
  const bool is_quick = GetParam() == Backend::interpreter;
  for (unsigned seed = 0; seed < (is_quick ? 40 : 3); ++seed) {
    SCOPED_TRACE(seed);
    const Tendency tendency = [seed](const State& state) {
      RandomTendency random(state, seed);
      const Field c = random.on("c", 4), f = random.on("f", 3), s = random.on("c", 3);
      return State{{"c", c}, {"f", f}, {"s", take(s, K, seed % 2 == 0 ? first(s, K) : last(s, K))}};
    };
    if (is_quick) expect_exact(tendency, device, {12, 1, 2, 13, 3, 5});
    if (!is_quick) expect_exact(tendency, device, {7});
  }
}

}  // namespace
}  // namespace squall::test
