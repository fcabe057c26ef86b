// Each dtype against NumPy 2, 128-bit integers, and std::complex in long double.
#include <complex>
#include <limits>

#include "core/dtypes.hpp"
#include "graph/op.hpp"
#include "graph/specials.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Dtypes);

using enum DType;
using namespace std::complex_literals;
using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;
using Whole = __int128_t;
using Exact = std::complex<long double>;
using C64 = std::complex<float>;
using C128 = std::complex<double>;

constexpr std::array integers{i8, i16, i32, i64, u8, u16, u32, u64};

/// Traces `function` on a field of each dtype, then on a number of each kind.
void with_each_dtype(const std::function<void(const std::vector<Field>&, const std::vector<Field>&)>& function) {
  use_backend(Backend::interpreter);
  std::vector<Array> arrays;
  for (int n = 0; n <= static_cast<int>(c128); ++n) arrays.push_back(empty(static_cast<DType>(n), {I.range(0, 1)}));
  jit([&](const std::vector<Field>& fields, Field flag, Field whole, Field fraction, Field z) {
    function(fields, {flag, whole, fraction, z});
    return Field(0);
  })(arrays, true, std::uint8_t{1}, 1.0F, C64(0, 1));
}

/// The dtypes that `function` gives for the fields, with a dash for each that it refuses.
std::string dtypes_of(const std::vector<Field>& fields, const std::function<Field(Field)>& function) {
  std::string names;
  for (const Field& field : fields) {
    if (!names.empty()) names += ' ';
    try {
      names += name_of(function(field).dtype());
    } catch (const TraceError&) {
      names += '-';
    }
  }
  return names;
}

TEST(Promotion, TheWholeTableIsNumPys) {
  // From NumPy 2.4: an array of the row's dtype plus one of each dtype, then plus True, 1, 1.0 and 1j.
  const std::array table{
      "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 c64 c128 bool i64 f64 c128",
      "i8 i8 i16 i32 i64 i16 i32 i64 f64 f16 f32 f64 c64 c128 i8 i8 f64 c128",
      "i16 i16 i16 i32 i64 i16 i32 i64 f64 f32 f32 f64 c64 c128 i16 i16 f64 c128",
      "i32 i32 i32 i32 i64 i32 i32 i64 f64 f64 f64 f64 c128 c128 i32 i32 f64 c128",
      "i64 i64 i64 i64 i64 i64 i64 i64 f64 f64 f64 f64 c128 c128 i64 i64 f64 c128",
      "u8 i16 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 c64 c128 u8 u8 f64 c128",
      "u16 i32 i32 i32 i64 u16 u16 u32 u64 f32 f32 f64 c64 c128 u16 u16 f64 c128",
      "u32 i64 i64 i64 i64 u32 u32 u32 u64 f64 f64 f64 c128 c128 u32 u32 f64 c128",
      "u64 f64 f64 f64 f64 u64 u64 u64 u64 f64 f64 f64 c128 c128 u64 u64 f64 c128",
      "f16 f16 f32 f64 f64 f16 f32 f64 f64 f16 f32 f64 c64 c128 f16 f16 f16 c64",
      "f32 f32 f32 f64 f64 f32 f32 f64 f64 f32 f32 f64 c64 c128 f32 f32 f32 c64",
      "f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 c128 c128 f64 f64 f64 c128",
      "c64 c64 c64 c128 c128 c64 c64 c128 c128 c64 c64 c128 c64 c128 c64 c64 c64 c64",
      "c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128",
  };
  with_each_dtype([&](const std::vector<Field>& fields, const std::vector<Field>& numbers) {
    for (const std::vector<Field>& weak : {numbers, std::vector<Field>{true, 1, 1.0, 1i}}) {
      std::vector<Field> others = fields;
      others.insert(others.end(), weak.begin(), weak.end());
      for (std::size_t row = 0; row < table.size(); ++row) {
        const Field a = fields[row];
        EXPECT_EQ(dtypes_of(others, [&](Field b) { return where(fields[0], a, b); }), table[row]);
        EXPECT_EQ(dtypes_of(others, [&](Field b) { return where(fields[0], b, a); }), table[row]);
        // A sum in f16 is refused.
        std::string sums = table[row];
        while (sums.find("f16") != std::string::npos) sums.replace(sums.find("f16"), 3, "-");
        EXPECT_EQ(dtypes_of(others, [&](Field b) { return a + b; }), sums);
      }
    }
  });
}

TEST(Promotion, FunctionsFollowNumPyButComputeNothingInF16) {
  with_each_dtype([](const std::vector<Field>& fields, const std::vector<Field>& numbers) {
    const auto of = [&](const std::function<Field(Field)>& function) { return dtypes_of(fields, function); };
    EXPECT_EQ(of([](Field x) { return sqrt(x); }), "f32 f32 f32 f64 f64 f32 f32 f64 f64 - f32 f64 c64 c128");
    EXPECT_EQ(of([&](Field x) { return hypot(x, fields[6]); }), "f32 f32 f32 f64 f64 f32 f32 f64 f64 f32 f32 f64 - -");
    EXPECT_EQ(of([](Field x) { return hypot(x, 300); }), "f64 f32 f32 f64 f64 f32 f32 f64 f64 - f32 f64 - -");
    EXPECT_EQ(of([](Field x) { return x / 300; }), "f64 f64 f64 f64 f64 f64 f64 f64 f64 - f32 f64 c64 c128");
    EXPECT_EQ(of([](Field x) { return abs(x); }), "bool i8 i16 i32 i64 u8 u16 u32 u64 - f32 f64 f32 f64");
    EXPECT_EQ(of([](Field x) { return floor(x); }), "bool i8 i16 i32 i64 u8 u16 u32 u64 - f32 f64 - -");
    EXPECT_EQ(of([](Field x) { return imag(x); }), "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 f32 f64");
    EXPECT_EQ(of([](Field x) { return x << x; }), "i8 i8 i16 i32 i64 u8 u16 u32 u64 - - - - -");
    EXPECT_EQ(of([](Field x) { return sum(x); }), "i64 i64 i64 i64 i64 u64 u64 u64 u64 f32 f32 f64 c64 c128");
    EXPECT_EQ(of([](Field x) { return prod(x); }), "i64 i64 i64 i64 i64 u64 u64 u64 u64 f32 f32 f64 c64 c128");
    EXPECT_EQ(of([](Field x) { return max(x); }), "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 - -");

    // What is computed from numbers alone stays weak.
    const Field z = numbers[3], x = numbers[2];
    for (const Field& weak : {z * z, 1 / z, sqrt(z), exp(z), exp2(z), log(z), log2(z), tan(z), cosh(z), pow(z, x),
                              pow(z, -3), pow(z, 0), sign(z), conj(z), make_complex(x, 2), where(numbers[0], z, x)}) {
      EXPECT_EQ((weak * fields[10]).dtype(), c64);
    }
  });
}

int bits_of(DType dtype) { return 8 * size_of(dtype); }
Whole lowest(DType dtype) { return core::is_signed(dtype) ? -(Whole{1} << (bits_of(dtype) - 1)) : 0; }
Whole highest(DType dtype) { return lowest(dtype) + (Whole{1} << bits_of(dtype)) - 1; }
Whole wrapped(DType dtype, Whole value) {
  return ((value - lowest(dtype)) & (highest(dtype) - lowest(dtype))) + lowest(dtype);
}

constexpr Int edge_count = 15;

/// The values at which arithmetic, shifts and comparisons go wrong.
Whole edge(DType dtype, Int n) {
  const Whole low = lowest(dtype), high = highest(dtype), bits = bits_of(dtype);
  const std::array<Whole, edge_count> values{0,    1,        2,   7,       -1,   -2,       -7,          bits - 1,
                                             bits, bits + 1, low, low + 1, high, high / 3, high / 2 + 1};
  return wrapped(dtype, values[n % edge_count]);
}

/// Arrays with `step` 1 and `edge_count` together hold every pair of edges.
Array edges(DType dtype, Int step, Device device) {
  const Array array = empty(dtype, {I.range(0, edge_count * edge_count)});
  graph::with_type(dtype, [&]<class T>(T) {
    for (Int n = 0; n < array.size(); ++n) array.at<T>({n}) = static_cast<T>(edge(dtype, n / step));
  });
  return array.to(device);
}

/// Compares through long double, which holds every integer of 64 bits.
AssertionResult holds(const Array& array, DType dtype, const std::function<Whole(Int)>& formula) {
  if (array.dtype() != dtype) return AssertionFailure() << name_of(array.dtype()) << " is not " << name_of(dtype);
  const auto values = graph::with_type(dtype, [&]<class T>(T) {
    const std::vector<T> elements = array.to_vector<T>();
    return std::vector<long double>(elements.begin(), elements.end());
  });
  for (Int n = 0; n < array.size(); ++n) {
    const auto wanted = static_cast<long double>(wrapped(dtype, formula(n)));
    if (values[n] != wanted)
      return AssertionFailure() << name_of(dtype) << ": " << values[n] << " is not " << wanted << " at " << n;
  }
  return AssertionSuccess();
}

std::vector<Whole> integer_arithmetic(Whole a, Whole b, int bits) {
  const Whole remainder = b == 0 ? 0 : (a % b + b) % b;
  const auto product = [](Whole x, Whole y) { return static_cast<std::uint64_t>(x) * static_cast<std::uint64_t>(y); };
  Whole power = 1;
  for (int n = 0; n < (b & 7); ++n) power = product(power, a);
  const bool shifts_out = b < 0 || b >= bits;
  return {a + b,
          a - b,
          product(a, b),
          b == 0 ? 0 : (a - remainder) / b,
          remainder,
          shifts_out ? 0 : a << b,
          a >> (shifts_out ? bits : b),
          -a,
          a < 0 ? -a : a,
          (a > 0) - (a < 0),
          std::min(a, b),
          std::max(a, b),
          ~a ^ b,
          power};
}

TEST_P(Dtypes, IntegersOfEveryWidthWrapShiftAndDivide) {
  std::vector<std::pair<Array, Array>> operands;
  operands.reserve(integers.size());
  for (const DType dtype : integers) operands.emplace_back(edges(dtype, 1, device), edges(dtype, edge_count, device));
  const auto results = jit([](const std::vector<std::pair<Field, Field>>& pairs) {
    std::vector<std::vector<Field>> all;
    all.reserve(pairs.size());
    for (const auto& [a, b] : pairs) {
      all.push_back({a + b, a - b, a * b, floor_divide(a, b), a % b, a << b, a >> b, -a, abs(a), sign(a), min(a, b),
                     max(a, b), ~a ^ b, pow(a, b & 7)});
    }
    return all;
  })(operands);
  for (std::size_t type = 0; type < integers.size(); ++type) {
    const DType dtype = integers[type];
    for (std::size_t op = 0; op < results[type].size(); ++op) {
      EXPECT_TRUE(holds(
          results[type][op], dtype,
          [&](Int n) { return integer_arithmetic(edge(dtype, n), edge(dtype, n / edge_count), bits_of(dtype))[op]; }))
          << "operation " << op;
    }
  }
}

/// All six comparisons, a bit each.
template <class T>
auto order(const T& a, const T& b) {
  return (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * (a >= b) + 32 * (a > b);
}

TEST_P(Dtypes, IntegersCompareByTheirValues) {
  const std::vector<std::pair<DType, DType>> dtypes{{u64, i64}, {i8, u64}, {u32, i32}, {i8, u8}, {u16, i64}};
  constexpr std::uint64_t huge = (std::uint64_t{1} << 63) + 1;
  std::vector<std::pair<Array, Array>> operands;
  operands.reserve(dtypes.size());
  for (const auto& [a, b] : dtypes) operands.emplace_back(edges(a, 1, device), edges(b, edge_count, device));
  const auto results = jit([&](const std::vector<std::pair<Field, Field>>& pairs, Field negative, Field large) {
    std::vector<std::vector<Field>> all;
    all.reserve(pairs.size());
    for (const auto& [a, b] : pairs) {
      all.push_back({order(a, b), order(a, negative), order(a, large), order<Field>(a, -1), order<Field>(a, huge),
                     order<Field>(a, 256), order(large, b), order(negative, large) + 0 * cast<Int>(a)});
    }
    return all;
  })(operands, -1, huge);
  for (std::size_t type = 0; type < dtypes.size(); ++type) {
    for (std::size_t op = 0; op < results[type].size(); ++op) {
      EXPECT_TRUE(holds(results[type][op], i64,
                        [&](Int n) {
                          const Whole a = edge(dtypes[type].first, n), b = edge(dtypes[type].second, n / edge_count);
                          const std::array<Whole, 8> left{a, a, a, a, a, a, huge, -1},
                              right{b, -1, huge, -1, huge, 256, b, huge};
                          return order(left.at(op), right.at(op));
                        }))
          << "pair " << type << ", comparison " << op;
    }
  }
}

template <class T>
std::vector<T> reals_near_limits() {
  std::vector<T> values{NAN, INFINITY, -INFINITY, -0.0, 0.9F, -0.9F, 1.5, -1.5, 1e30F};
  for (const int bits : {7, 8, 15, 16, 31, 32, 63, 64}) {
    for (const T limit : {std::ldexp(T{1}, bits), -std::ldexp(T{1}, bits)})
      values.insert(values.end(),
                    {limit, limit - 1, limit + 1, std::nextafter(limit, T{0}), std::nextafter(limit, 2 * limit)});
  }
  return values;
}

TEST_P(Dtypes, CastsToIntegersSaturateFromRealsAndWrapFromIntegers) {
  const std::vector<Array> sources{line(reals_near_limits<float>(), device), line(reals_near_limits<double>(), device),
                                   edges(i8, 1, device), edges(u64, 1, device)};
  const auto results = jit([](const std::vector<Field>& fields) {
    std::vector<Field> all;
    for (const Field& x : fields) {
      for (const DType dtype : integers) all.push_back(cast(x, dtype));
    }
    all.insert(all.end(), {cast<float>(fields[3]), cast<double>(fields[3])});
    return all;
  })(sources);
  auto result = results.begin();
  for (const Array& source : sources) {
    const std::vector<double> values = values_of(source);
    for (const DType dtype : integers) {
      EXPECT_TRUE(holds(*result++, dtype,
                        [&](Int n) {
                          if (core::is_integer(source.dtype())) return edge(source.dtype(), n);
                          const auto whole =
                              static_cast<Whole>(std::isnan(values[n]) ? 0 : std::clamp(values[n], -1e30, 1e30));
                          return std::clamp(whole, lowest(dtype), highest(dtype));
                        }))
          << "from " << name_of(source.dtype());
    }
  }
  EXPECT_TRUE(follows(result[0], [](Int i, Int, Int) { return static_cast<float>(edge(u64, i)); }));
  EXPECT_TRUE(follows(result[1], [](Int i, Int, Int) { return static_cast<double>(edge(u64, i)); }));
}

/// IEEE's definition, with the pattern of infinity read as the next power of two.
double half_size(int bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
}

Half half_of(int bits) { return std::bit_cast<Half>(static_cast<std::uint16_t>(bits)); }

TEST_P(Dtypes, EveryHalfWidensExactly) {
  std::vector<Half> halves;
  std::vector<float> wanted;
  for (int bits = 0; bits < 0x10000; ++bits) {
    const int magnitude = bits & 0x7fff;
    const double value = magnitude < 0x7c00 ? half_size(bits) : magnitude == 0x7c00 ? inf : nan;
    halves.push_back(half_of(bits));
    wanted.push_back(static_cast<float>(bits == magnitude ? value : -value));
  }
  const auto [widened, moved] = jit([](Field x) { return std::pair{cast<float>(x), x}; })(line(halves, device));
  EXPECT_TRUE(have_same_bits(widened, line(wanted)));
  EXPECT_TRUE(have_same_bits(moved, line(halves)));
  EXPECT_TRUE(have_same_bits(line(std::vector<float>(halves.begin(), halves.end())), line(wanted)));
}

/// Halves, the ties between them and the nearest values on each side of those, with the half that each rounds to.
template <class T>
std::pair<Array, Array> roundings(Device device) {
  std::vector<T> values{NAN, INFINITY, -1e30F, 65536, std::numeric_limits<T>::denorm_min()};
  std::vector<Half> wanted{half_of(0x7e00), half_of(0x7c00), half_of(0xfc00), half_of(0x7c00), half_of(0)};
  for (int bits = 0; bits < 0x7c00; ++bits) {
    if ((bits + 3) % 1024 > 6 && bits % 37 != 0) continue;  // keeps both ends of each binade
    const auto exact = static_cast<T>(half_size(bits)), tie = static_cast<T>((exact + half_size(bits + 1)) / 2);
    for (const auto& [value, rounded] : {std::pair{exact, bits},
                                         {std::nextafter(tie, T{0}), bits},
                                         {tie, bits + bits % 2},
                                         {std::nextafter(tie, 2 * tie), bits + 1}}) {
      values.insert(values.end(), {value, -value});
      wanted.insert(wanted.end(), {half_of(rounded), half_of(rounded | 0x8000)});
    }
  }
  EXPECT_TRUE(have_same_bits(line(std::vector<Half>(values.begin(), values.end())), line(wanted)));
  return {line(values, device), line(wanted)};
}

TEST_P(Dtypes, HalvesRoundOnceWithTiesToEven) {
  const auto [singles, from_singles] = roundings<float>(device);
  const auto [doubles, from_doubles] = roundings<double>(device);
  const auto results = jit([](Field x, Field y, Field n) {
    return std::array{cast<Half>(x), cast<Half>(y), cast<Half>(n), cast<std::int8_t>(cast<Half>(n))};
  })(singles, doubles, line<Int>({2049, 2051, -3, 65519, 65520, -(Int{1} << 40)}, device));
  EXPECT_TRUE(have_same_bits(results[0], from_singles));
  EXPECT_TRUE(have_same_bits(results[1], from_doubles));
  EXPECT_THAT(values_of(results[2]), ElementsAre(2048, 2052, -3, 65504, inf, -inf));
  EXPECT_THAT(values_of(results[3]), ElementsAre(127, 127, -3, 127, 127, -128));
}

std::vector<Exact> complex_values(const Array& array) {
  const auto widened = [](const auto& values) { return std::vector<Exact>(values.begin(), values.end()); };
  return array.dtype() == c64 ? widened(array.to_vector<C64>()) : widened(array.to_vector<C128>());
}

/// Each part is within some roundings of the larger finite part, or is the infinity or NaN that it rounds to in `T`.
template <class T>
AssertionResult is_near(Exact got, Exact wanted, int roundings) {
  const auto finite_size = [](long double x) { return std::isfinite(static_cast<T>(x)) ? std::abs(x) : 0; };
  const long double scale = std::max(finite_size(wanted.real()), finite_size(wanted.imag()));
  const auto agree = [&](long double x, long double y) {
    using Limits = std::numeric_limits<T>;
    return x == static_cast<T>(y) || (std::isnan(x) && std::isnan(y)) ||
           std::abs(x - y) <= roundings * (scale * Limits::epsilon() + Limits::denorm_min());
  };
  if (agree(got.real(), wanted.real()) && agree(got.imag(), wanted.imag())) return AssertionSuccess();
  return AssertionFailure() << got << " is not " << wanted;
}

Exact exp2(Exact z) { return std::exp(z * std::log(2.0L)); }
Exact log2(Exact z) { return std::log(z) / std::log(2.0L); }
Exact sign(Exact z) { return z == 0.0L ? 0 : z / std::abs(z); }

template <class Z>
std::vector<Z> of_any_size(const Z& z) {
  return {sqrt(z), log(z), log2(z), log10(z), exp(z), exp2(z), sinh(z), cosh(z), tanh(z), sign(z), conj(z), -z};
}

template <class Z>
std::vector<Z> of_moderate_size(const Z& a, const Z& b) {
  return {a + b,     a - b,     a * b,      a / b,  sin(a), cos(a), tan(a),
          pow(a, b), pow(a, 5), pow(a, -3), abs(a), arg(a), imag(a)};
}

template <class T>
void expect_complex_functions(Device device) {
  using Z = std::complex<T>;
  using Limits = std::numeric_limits<T>;
  std::vector<Z> a, b, any_size;
  for (int n = 0; n < 101; ++n) {
    a.emplace_back(6 * noise(n, 0, 0) - 3, 6 * noise(n, 1, 0) - 3);
    b.emplace_back(2 * noise(n, 2, 0) - 1, 2 * noise(n, 3, 0) - 1);
  }
  any_size = a;
  // Just past the first, e^x overflows while e^x cos y does not. The zeros choose the side of a branch cut.
  const T overflow = std::log(Limits::max()), tiny = Limits::denorm_min();
  for (const T x : {overflow + T{0.25}, overflow + T{0.875}, Limits::max_exponent + T{0.25}, Limits::infinity(),
                    Limits::max(), T{0}, tiny, T{1}, T{49}}) {
    for (const T y : {T{0}, tiny, T{1}}) {
      if (y != tiny || x <= 1) any_size.insert(any_size.end(), {{x, y}, {-x, y}, {x, -y}, {-x, -y}});
    }
  }
  const auto [first, second] = jit([](Field z, Field x, Field y) {
    std::vector<Field> moderate = of_moderate_size(x, y);
    for (Field& result : moderate) result = cast<Z>(result);
    return std::pair{of_any_size(z), moderate};
  })(line(any_size, device), line(a, device), line(b, device));
  for (std::size_t op = 0; op < first.size(); ++op) {
    const std::vector<Exact> got = complex_values(first[op]);
    for (std::size_t n = 0; n < got.size(); ++n) {
      const Exact z = any_size[n];
      Exact wanted = of_any_size(z)[op];
      if (op == 9 && std::isinf(z.real())) wanted = std::copysign(1, z.real());  // NumPy's sign
      EXPECT_TRUE(is_near<T>(got[n], wanted, 8)) << "function " << op << " of " << z;
    }
  }
  for (std::size_t op = 0; op < second.size(); ++op) {
    const std::vector<Exact> got = complex_values(second[op]);
    for (std::size_t n = 0; n < got.size(); ++n)
      EXPECT_TRUE(is_near<T>(got[n], of_moderate_size<Exact>(a[n], b[n])[op], 16)) << "operation " << op << " at " << n;
  }
}

TEST_P(Dtypes, FunctionsOfC64) { expect_complex_functions<float>(device); }
TEST_P(Dtypes, FunctionsOfC128) { expect_complex_functions<double>(device); }

TEST_P(Dtypes, ComplexExtremesAreNumPys) {
  const std::vector<C128> values{{1.7e308, 1.7e308}, {nan, inf}, {inf, 1}, {1, -inf}, {0, 1}, {49, 0}, {10, 0}};
  const auto results = jit([](Field z, Field zero) {
    return std::array{log(z), sqrt(z), z / zero, sign(z), pow(z, 3), pow(z, -2), exp2(z), z / (0.5e308 + 0.5e308i)};
  })(line(values, device), 0i);
  const auto at = [&](int op, int n) { return complex_values(results[op])[n]; };
  EXPECT_TRUE(is_near<double>(at(0, 0), std::log(Exact(values[0])), 4));
  EXPECT_TRUE(is_near<double>(at(1, 0), std::sqrt(Exact(values[0])), 4));
  EXPECT_EQ(at(1, 1), Exact(inf, inf));
  EXPECT_EQ(at(1, 3), Exact(inf, -inf));
  EXPECT_EQ(at(2, 2), Exact(inf, inf));
  EXPECT_EQ(at(3, 3), Exact(0, -1));
  EXPECT_EQ(at(3, 5), Exact(1, 0));
  EXPECT_EQ(at(4, 4), Exact(0, -1));
  EXPECT_EQ(at(4, 5), Exact(117649, 0));
  EXPECT_EQ(at(5, 4), Exact(-1, 0));
  EXPECT_TRUE(is_near<double>(at(6, 6), 1024, 1));
  EXPECT_TRUE(is_near<double>(at(7, 5), Exact(49e-308L, -49e-308L), 8));
}

TEST_P(Dtypes, ComplexNumbersMeetRealFieldsAndStridedArraysRunInPlace) {
  // Small whole parts keep every product exact.
  std::vector<C64> before(2 * 5 * 37);
  for (int n = 0; n < std::ssize(before); ++n) before[n] = C64(n % 23 - 11, n % 17 - 5);
  const Array memory = line(before, device);
  const Array z = asarray(memory.data<C64>() + 2 * 36, {J.range(0, 5), I.range(-3, 34)}, {{2 * 37, -2}, device});
  const Array x = tabulate(
      f32, {I.range(-3, 34)}, [](Int i, Int, Int) { return i; }, device);
  const auto step = jit([](Field f, Field g, Field c) { return f * c + g * 2i + (f == C64(-11, -5)); });
  std::vector<C64> wanted = before;
  for (const C64 factor : {C64(2, -3), C64(0, 1)}) {
    step.into(z, z, x, factor);
    for (int n = 0; n < std::ssize(wanted); n += 2)
      wanted[n] = wanted[n] * factor + C64(wanted[n] == C64(-11, -5) ? 1 : 0, 2 * (33 - n / 2 % 37));
  }
  EXPECT_EQ(memory.to_vector<C64>(), wanted);

  // Each part of the result is the other part of the argument, from the next point.
  jit([](Field f) { return make_complex(imag(f), real(f))(I + 1); }).into(memory[I.range(0, 369)], memory);
  for (int n = 0; n < 369; ++n) wanted[n] = C64(wanted[n + 1].imag(), wanted[n + 1].real());
  EXPECT_EQ(memory.to_vector<C64>(), wanted);
}

TEST_P(Dtypes, ComplexFieldsPassThroughEdgesLookUpsAndLoops) {
  constexpr int count = 11;
  std::vector<C64> z(count);
  for (int n = 0; n < count; ++n) z[n] = C64(n % 3 - 1, 2 - n % 4);
  const auto results = jit([](Field f, Field c) {
    const auto has_escaped = [](Field w) { return real(w * conj(w)) > 9; };
    return std::array{pad(f, I, c)(I + 1),
                      pad(real(f), I, 2i)(I - 1),
                      mirror(f, I, About::face, Parity::odd)(I - 1),
                      where(I < 2, c, f(I - 2)),
                      take(f, I, cast<int>(3 * imag(f))),
                      scan(
                          I, [](Field total, Field x) { return total * 1i + x; }, 1, real(f)),
                      iterate([&](Field w) { return w * w + f; }, 0, has_escaped, 4)};
  })(line(z, device), C64(5, 7));
  C64 total = 1;
  for (int n = 0; n < count; ++n) {
    total = total * C64(0, 1) + z[n].real();
    C64 w = 0;
    for (int step = 0; step < 4 && std::norm(w) <= 9; ++step) w = w * w + z[n];
    const std::array wanted{n + 1 < count ? z[n + 1] : C64(5, 7),
                            n > 0 ? z[n - 1].real() : C64(0, 2),
                            n > 0 ? z[n - 1] : -z[0],
                            n < 2 ? C64(5, 7) : z[n - 2],
                            z[std::max(3 * static_cast<int>(z[n].imag()), 0)],
                            total,
                            w};
    for (std::size_t op = 0; op < wanted.size(); ++op) EXPECT_EQ(results[op].to_vector<C64>().at(n), wanted[op]) << op;
  }
}

TEST_P(Dtypes, FillAndCopyKeepEveryBit) {
  const Array z = empty(c128, {J.range(0, 2), I.range(0, 3)}, device),
              turned = empty(c128, {I.range(0, 3), J.range(0, 2)}, device);
  fill(z, 1.1);
  fill(z[I.range(1, 2)], 0.1 - 2i);
  fill(z[J.range(1, 2)][I.range(2, 3)], C64(3, 4));
  copy(turned, z);
  EXPECT_THAT(turned.to_vector<C128>(), ElementsAre(1.1, 1.1, 0.1 - 2i, 0.1 - 2i, 1.1, 3.0 + 4i));

  const auto filled = [&]<class T>(T, auto value) {
    const Array array = empty(dtype_of<T>, {I.range(0, 37)}, device);
    fill(array, value);
    return array.to_vector<T>().back();
  };
  EXPECT_EQ(filled(std::uint64_t{}, ~std::uint64_t{1}), ~std::uint64_t{1});
  EXPECT_EQ(filled(std::int8_t{}, -1e9), -128);
  EXPECT_EQ(filled(Half{}, 0.1).bits, 0x2e66);
}

}  // namespace
}  // namespace squall::test
