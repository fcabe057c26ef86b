#include <limits>

#include "graph/specials.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Numbers);

constexpr int int_min = std::numeric_limits<int>::min(), int_max = std::numeric_limits<int>::max();

/// The values, repeated so that they fall in vector lanes as well as in a loop's tail.
template <class T>
Array repeated(const std::vector<T>& values, Device device) {
  std::vector<T> many(37 * values.size());
  for (std::size_t n = 0; n < many.size(); ++n) many[n] = values[n % values.size()];
  return line(many, device);
}

Formula cycle(const std::vector<double>& values) {
  return [values](Int i, Int, Int) { return values[i % values.size()]; };
}

TEST(Promotion, FollowsNumPy2) {
  use_backend(Backend::interpreter);
  const auto of = [](DType dtype) { return random_array(dtype, {I.range(0, 1)}, 0); };
  std::vector<DType> found;
  (void)jit([&](Field b, Field i, Field l, Field f, Field d, Field real, Field whole) {
    for (const Field& x :
         {f * 0.1, f * real, f * exp(real), f + whole, f + b, where(b, f, 0.5), f + d, f + i, f + l, i * real, i / l,
          sqrt(i), where(b, 1.0, 0.0), i + whole, i + b, i + l, b + 1, b + b, f < d}) {
      found.push_back(x.dtype());
    }
    return f;
  })(of(DType::boolean), of(DType::i32), of(DType::i64), of(DType::f32), of(DType::f64), 0.5F, 2);
  using enum DType;
  EXPECT_THAT(found, ElementsAre(f32, f32, f32, f32, f32, f32, f64, f64, f64, f64, f64, f64, f64, i32, i32, i64, i64,
                                 boolean, boolean));
}

TEST_P(Numbers, NumbersComputeInF64AndRoundOnce) {
  const auto program = jit([](Field u, Field a) { return u * ((a + 1e-9) - 1); });
  EXPECT_THAT(values_of(program(line<float>({1}, device), 1.0)), ElementsAre(static_cast<float>((1 + 1e-9) - 1)));
}

TEST_P(Numbers, NothingIsContractedAndSubnormalsAreKept) {
  const float x = 1 + 0x1p-12F;
  const auto [plain, fused, tiny] = jit([](Field a) {
    return std::tuple{a * a - (1 + 0x1p-11), fma(a, a, -(1 + 0x1p-11)), (a - 1) * 0x1p-130};
  })(repeated<float>({x}, device));
  EXPECT_TRUE(follows(plain, cycle({0})));
  EXPECT_TRUE(follows(fused, cycle({0x1p-24})));
  EXPECT_TRUE(follows(tiny, cycle({0x1p-142})));
}

TEST_P(Numbers, IntegersWrapAndDivideLikePython) {
  const auto results = jit([](Field a, Field b) {
    return std::array{floor_divide(a, b), a % b, a * b, abs(a), pow(b, a)};
  })(repeated<int>({7, -7, 7, 5, int_min, int_max}, device), repeated<int>({2, 2, -2, 0, -1, 2}, device));
  EXPECT_TRUE(follows(results[0], cycle({3, -4, -4, 0, int_min, 1073741823})));
  EXPECT_TRUE(follows(results[1], cycle({1, 1, -1, 0, 0, 1})));
  EXPECT_TRUE(follows(results[2], cycle({14, -14, -14, 0, int_min, -2})));
  EXPECT_TRUE(follows(results[3], cycle({7, 7, 7, 5, int_min, int_max})));
  EXPECT_TRUE(follows(results[4], cycle({128, 0, -128, 0, 1, 0})));
}

TEST_P(Numbers, RealsDivideLikePython) {
  const auto [quotient, remainder] = jit([](Field a, Field b) {
    return std::pair{floor_divide(a, b), a % b};
  })(repeated<double>({7.5, -7.5, 1, 1, -1}, device), repeated<double>({2, 2, 0.1, 0, inf}, device));
  EXPECT_TRUE(follows(quotient, cycle({3, -4, 9, inf, -1})));
  EXPECT_TRUE(follows(remainder, cycle({1.5, 0.5, 0.09999999999999995, nan, inf})));
}

TEST_P(Numbers, CastsSaturateAndNaNIsPassedOn) {
  const auto results = jit([](Field x) {
    return std::array{cast<int>(x),
                      cast<Int>(x),
                      cast<bool>(x),
                      min(x, 1),
                      max(1, x),
                      round(x),
                      sign(x),
                      isfinite(x),
                      isinf(x),
                      cast<int>(x) < 1e10,
                      cast<int>(x) < Int{1} << 32};
  })(repeated<float>({-2.5, 3e9, -INFINITY, NAN, 0}, device));
  EXPECT_TRUE(follows(results[0], cycle({-2, int_max, int_min, 0, 0})));
  EXPECT_TRUE(follows(results[1], cycle({-2, 3e9, -0x1p63, 0, 0})));
  EXPECT_TRUE(follows(results[2], cycle({1, 1, 1, 1, 0})));
  EXPECT_TRUE(follows(results[3], cycle({-2.5, 1, -inf, nan, 0})));
  EXPECT_TRUE(follows(results[4], cycle({1, 3e9, 1, nan, 1})));
  EXPECT_TRUE(follows(results[5], cycle({-2, 3e9, -inf, nan, 0})));
  EXPECT_TRUE(follows(results[6], cycle({-1, 1, -1, nan, 0})));
  EXPECT_TRUE(follows(results[7], cycle({1, 1, 0, 0, 1})));
  EXPECT_TRUE(follows(results[8], cycle({0, 0, 1, 0, 0})));
  EXPECT_TRUE(follows(results[9], cycle({1})));
  EXPECT_TRUE(follows(results[10], cycle({1})));
}

TEST_P(Numbers, SpecialLiteralsSurvivePrinting) {
  const std::vector<double> literals{inf, -inf, nan, -0.0, 5e-324, 1e22, 0.1, -1.7976931348623157e308};
  const auto results = jit([&](Field u) {
    std::vector<Field> chosen;
    chosen.reserve(literals.size());
    for (const double literal : literals) chosen.push_back(where(u > 0, literal, u));
    return chosen;
  })(line<double>({1}, device));
  for (std::size_t n = 0; n < literals.size(); ++n)
    EXPECT_TRUE(have_same_bits(results[n], line<double>({literals[n]})));
}

template <class T>
std::vector<T> library_functions(const T& x) {
  using std::cbrt, std::exp, std::exp2, std::expm1, std::log, std::log2, std::log10, std::log1p, std::sin, std::cos,
      std::tan, std::asin, std::acos, std::atan, std::sinh, std::cosh, std::tanh, std::asinh, std::acosh, std::atanh,
      std::erf, std::erfc, std::pow, std::atan2, std::hypot, std::sqrt;
  return {cbrt(x),      exp(x),   exp2(x), expm1(x), log(x),    log2(x),         log10(x),        log1p(x), sin(x),
          cos(x),       tan(x),   asin(x), acos(x),  atan(x),   sinh(x),         cosh(x),         tanh(x),  asinh(x),
          acosh(x + 1), atanh(x), erf(x),  erfc(x),  pow(x, x), atan2(x, 1 - x), hypot(x, x + 2), sqrt(x)};
}

TEST_P(Numbers, LibraryFunctionsAreAccurateAndTheSameForLanesTailsAndConstants) {
  const std::vector<double> values{0.6875, 0.125, 0.40625};
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Array x = tabulate(dtype, {I.range(0, 37)}, cycle(values), device);
    const auto results = jit([&](Field f) {
      std::vector<Field> both = library_functions(f);
      for (const Field& constant : library_functions(cast(values[0], dtype)))
        both.push_back(constant + 0 * f[I.range(0, 1)]);
      return both;
    })(x);
    const std::size_t count = results.size() / 2;
    for (std::size_t n = 0; n < count; ++n) {
      const auto exact = [&](Int i, Int, Int) {
        return static_cast<double>(library_functions<long double>(values[i % 3])[n]);
      };
      EXPECT_TRUE(follows(results[n], exact, dtype == DType::f32 ? 1e-6 : 2e-15)) << n;
      const std::vector<double> found = values_of(results[n]);
      EXPECT_TRUE(follows(results[n], cycle({found[0], found[1], found[2]}))) << n;
      EXPECT_THAT(values_of(results[count + n]), ElementsAre(found[0])) << n;
    }
  }
}

TEST_P(Numbers, ALibraryFunctionDoesNotDependOnTheOtherLanes) {
  // Vector code takes other paths for huge, tiny and special values.
  const std::vector<double> awkward{1e30, nan, -inf, 1e-42, 0, -3e5, 88.5, 1, -1, 700};
  const auto usual = [](Int i, Int, Int) { return (noise(i, 0, 0) - 0.3) * std::pow(10, i % 5 - 1); };
  const auto mixed = [&](Int i, Int, Int) { return i % 3 == 0 ? awkward[i / 3 % awkward.size()] : usual(i, 0, 0); };
  const auto program = jit([](Field f) {
    std::vector<Field> results = library_functions(f);
    for (Field& result : results) result = where(cast<int>(index(I)) % 3 == 0, 0, result);
    return results;
  });
  for (const DType dtype : {DType::f32, DType::f64}) {
    const auto alone = program(tabulate(dtype, {I.range(0, 3001)}, usual, device));
    const auto among_others = program(tabulate(dtype, {I.range(0, 3001)}, mixed, device));
    for (std::size_t n = 0; n < alone.size(); ++n) EXPECT_TRUE(have_same_bits(among_others[n], alone[n])) << n;
  }
}

}  // namespace
}  // namespace squall::test
