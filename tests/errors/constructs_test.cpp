// Wrong uses of reductions, look-ups, loops, dtypes and structures, and what each is told.
#include <complex>
#include <map>

#include "support/support.hpp"

namespace squall::test {
namespace {

using enum DType;
using Fields = std::vector<Field>;
template <class T>
using Named = std::map<std::string, T>;

class WrongConstructs : public testing::Test {
 protected:
  void SetUp() override { use_backend(Backend::interpreter); }

  template <class Expected>
  static testing::AssertionResult throws(std::string_view part, const std::function<void()>& action) {
    const std::string message = message_of<Expected>(action);
    if (message.find(part) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << message;
  }

  /// Checks a program of `u`.
  template <class Expected>
  void refuses(std::string_view part, const std::function<Field(Field)>& function) {
    EXPECT_TRUE(throws<Expected>(part, [&] { jit("step", {"u"}, function)(u); })) << "wanted: " << part;
  }

  const Array u = random_array(f32, {J.range(0, 4), I.range(0, 9)}, 0);
};

Field never(Field) { return false; }
Field same(Field x) { return x; }
Field as_complex(Field x) { return cast(x, c64); }

TEST_F(WrongConstructs, Reductions) {
  refuses<ArgumentError>("step: cannot reduce along k: no argument has that dimension; 'u' has (j, i)",
                         [](Field f) { return sum(f, K); });
  EXPECT_THAT(message_of<ArgumentError>([] { jit([](Field z) { return z(K + 1); })(empty(c64, {I.range(0, 3)})); }),
              testing::EndsWith("no argument has that dimension; 1 has (i)"));
  refuses<ArgumentError>("a reduction along i needs a field with that dimension",
                         [](Field f) { return max(sum(f, I), I); });
  refuses<ArgumentError>("a reduction was given i twice", [](Field f) { return sum(f, {I, J, I}); });
  refuses<TraceError>("a sum cannot accumulate in f16", [](Field f) { return sum(f, f16); });
  refuses<TraceError>("a sum cannot accumulate in bool", [](Field f) { return sum(f, I, boolean); });
  refuses<TraceError>("min and max are not defined on c64", [](Field f) { return min(as_complex(f)); });
  refuses<TraceError>("from c64 to f64 would drop the imaginary part", [](Field f) { return sum(as_complex(f), f64); });
  refuses<RangeError>("a reduction needs a field with a range along k", [](Field f) { return sum(f * index(K)); });
  refuses<RangeError>("needs a field with a range along k", [](Field f) { return prod(as_complex(f) * index(K)); });
  refuses<RangeError>("cannot find the min or max of a field that is empty along i",
                      [](Field f) { return min(f[I.range(2, 2)]); });
}

TEST_F(WrongConstructs, TakeAndRename) {
  refuses<ArgumentError>("take needs one field of indices for each dimension: 2 in all, but got 1", [](Field f) {
    return take(f, {I, J}, Fields{0});
  });
  refuses<ArgumentError>("take was given j twice", [](Field f) { return take(f, {J, J}, {0, 1}); });
  refuses<ArgumentError>("cannot take along k: no argument has", [](Field f) { return take(f, K, 0); });
  refuses<TraceError>("take needs integers as indices along i, but got f32", [](Field f) { return take(f, I, f); });
  refuses<TraceError>("take needs integers as indices along i, but got bool",
                      [](Field f) { return take(f, I, f > 0); });
  refuses<RangeError>("take needs a field with a range along k", [](Field) { return take(index(K), K, 0); });
  refuses<RangeError>("cannot take from a field that is empty along i",
                      [](Field f) { return take(f[I.range(2, 2)], I, 0); });
  refuses<ArgumentError>("cannot rename i to j: the field has both already", [](Field f) { return rename(f, I, J); });
  refuses<ArgumentError>("cannot rename along k: no argument has", [](Field f) { return rename(f, K, I); });
  refuses<ArgumentError>("a dimension was used before it was given a name",
                         [](Field f) { return rename(f, I, Dim()); });
  refuses<RangeError>("argument 'u' is too small along i", [](Field f) { return rename(f, I, K)[K.range(0, 10)]; });
}

TEST_F(WrongConstructs, DimensionsAndRanges) {
  refuses<ArgumentError>("a field has at most 8 dimensions, but this one would have (j, i, 0, 1, 2, 3, 4, 5, 6)",
                         [](Field f) {
                           for (int n = 0; n < 7; ++n) f += index(Dim{std::to_string(n)});
                           return f;
                         });
  refuses<ArgumentError>("a program uses at most 64 dimensions", [](Field f) {
    for (int n = 0; n < 63; ++n) (void)index(Dim{std::to_string(n)});
    return f;
  });
  refuses<ArgumentError>("first, last and size need a field with the dimension i",
                         [](Field f) { return size(sum(f, I), I); });
  refuses<ArgumentError>("pad and odd mirrors need a field with the dimension i",
                         [](Field f) { return pad(sum(f, I), I, 0); });
  refuses<ArgumentError>("a scan along k needs an input with that dimension",
                         [](Field f) { return scan(K, std::plus<>(), 0, f); });
  refuses<RangeError>("first, last or size needs a field with a range along k",
                      [](Field) { return last(index(K), K); });
  refuses<RangeError>("a scan needs a field with a range along k",
                      [](Field) { return scan(K, std::plus<>(), 0, index(K)); });
  refuses<RangeError>("cannot extend a field that is empty along i",
                      [](Field f) { return f + clamp(f[I.range(2, 2)], I); });
  refuses<TraceError>("a range needs an integer made of literals",
                      [](Field f) { return f[I.range(0, size(f, I) / 2)]; });
  refuses<TraceError>("a region needs an integer made of literals",
                      [](Field f) { return where(I < sum(f > 0), f, 0); });
}

TEST_F(WrongConstructs, Loops) {
  refuses<TraceError>("iterate needs an integer as max_steps, but got f64",
                      [](Field f) { return iterate(same, f, never, 1e3); });
  refuses<TraceError>(
      "the body of iterate must return what it carries: the number of fields is 1 in the carry, but 2 in the result",
      [](Field f) {
        return iterate([](Field x) { return Fields{x, x}; }, f, never, 1);
      });
  refuses<TraceError>("the lengths or keys of its result differ", [](Field f) {
    const auto body = [](const Named<Field>& state) { return Named<Field>{{"b", state.at("a")}}; };
    return iterate(
               body, Named<Field>{{"a", f}}, [](const auto&) { return false; }, 1)
        .at("a");
  });
  refuses<TraceError>("a scan inside the body of another loop cannot depend on the outer carry", [](Field f) {
    return iterate(
        [&](Field outer) {
          return scan(
              J, [&](Field c, Field x) { return c + x * outer; }, 0, f);
        },
        f, never, 1);
  });
  const std::map<std::string, std::function<Field(Field)>> misuses{
      {"reduce", [](Field x) { return sum(x, I); }},
      {"take from", [](Field x) { return take(x, I, 0); }},
      {"rename a dimension of", [](Field x) { return rename(x, I, K); }},
      {"restrict", [](Field x) { return x[I.range(0, 1)]; }},
      {"apply an edge rule to", [](Field x) { return clamp(x, I); }},
      {"ask for the range of", [](Field x) { return first(x, I); }},
      {"store", [](Field x) { return store(x); }},
      {"scan", [](Field x) { return scan(J, std::plus<>(), 0, x); }},
      {"start a scan from", [](Field x) { return scan(K, std::plus<>(), x, index(K)); }}};
  for (const auto& misuse : misuses) {
    refuses<TraceError>("cannot " + misuse.first + " a value that depends on the carry",
                        [&](Field f) { return iterate(misuse.second, f, never, 1); });
  }
}

TEST_F(WrongConstructs, Dtypes) {
  refuses<TraceError>("add is not defined on f16, which is for storage. Cast to f32 first.",
                      [](Field f) { return cast(f, f16) + 1; });
  refuses<TraceError>("isnan is not defined on f16", [](Field f) { return isnan(cast(f, f16)); });
  refuses<TraceError>("isinf is not defined on f16", [](Field f) { return isinf(cast(f, f16)); });
  refuses<TraceError>("sign is not defined on f16", [](Field f) { return sign(cast(f, f16)); });
  refuses<TraceError>("floor_divide is not defined on bools", [](Field f) { return floor_divide(f > 0, f > 1); });
  refuses<TraceError>("floor_divide is not defined on c64", [](Field f) { return floor_divide(as_complex(f), 2); });
  refuses<TraceError>("an odd mirror is not defined on bool",
                      [](Field f) { return mirror(f > 0, I, About::face, Parity::odd); });
  refuses<TraceError>("order (< <= > >=) is not defined on c64", [](Field f) { return as_complex(f) > 0; });
  refuses<TraceError>("erf is not defined on c64. Use real, imag or abs.", [](Field f) { return erf(as_complex(f)); });
  refuses<TraceError>("a cast from c64 to f32 would drop the imaginary part",
                      [](Field f) { return cast(as_complex(f), f32); });
  refuses<TraceError>("make_complex needs real parts", [](Field f) { return make_complex(f, as_complex(f)); });
  refuses<TraceError>("need bools or integers, but got c64", [](Field f) { return ~as_complex(f); });
  refuses<TraceError>("need bools or integers, but got f32", [](Field f) { return 1 & f; });
  refuses<TraceError>("no integer dtype holds both u64 and i8. Cast one",
                      [](Field f) { return cast(f, u64) << cast(f, i8); });
  refuses<TraceError>("the literal -1 does not fit u8", [](Field f) { return cast(f, u8) + -1; });
  refuses<TraceError>("the literal 18446744073709551615 does not fit i64",
                      [](Field f) { return cast(f, i64) & ~std::uint64_t{0}; });
}

TEST_F(WrongConstructs, NumbersAreCheckedAtEveryCall) {
  const auto add = jit("add", [](Field f, Field n) { return cast(f, u8) + n; });
  (void)add(u, 255);
  EXPECT_TRUE(throws<ArgumentError>("add: argument 2: the number 256 does not fit u8", [&] { add(u, 256); }));
  refuses<ArgumentError>("the number 900 does not fit i8", [](Field f) { return cast(f, i8) + 100 * size(f, I); });

  const auto head = jit("head", {"u", "n"}, [](Field f, Field n) { return f[I.range(0, n)]; });
  (void)head(u, 9);
  EXPECT_TRUE(throws<RangeError>("head: argument 'u' is too small along i", [&] { head(u, 10); }));
  EXPECT_TRUE(throws<RangeError>("the range [0, -1) along i ends before it begins", [&] { head(u, -1); }));
  EXPECT_TRUE(throws<TraceError>("a range needs an integer", [&] { head(u, 2.0); }));
}

TEST_F(WrongConstructs, MessagesNameThePartsOfStructures) {
  const auto gradient = [](const Named<Field>& state) { return state.at("rho")[I.range(0, 10)]; };
  EXPECT_TRUE(throws<RangeError>(R"(step: argument 'state'["rho"] is too small along i)", [&] {
    jit("step", {"state"}, gradient)(Named<Array>{{"e", u}, {"rho", u}});
  }));
  const auto nested =
      jit([](const std::string&, const std::pair<Field, Named<Fields>>& all) { return all.first(K + 1); });
  const auto with = [&](const Array& last) {
    nested("upwind", std::pair{1, Named<std::vector<Array>>{{"q", {u, last}}}});
  };
  EXPECT_TRUE(throws<ArgumentError>(R"(argument 2[1]["q"][1] is an Array that was never assigned)", [&] { with({}); }));
  EXPECT_TRUE(throws<ArgumentError>(R"(; 2[1]["q"][0] has (j, i); 2[1]["q"][1] has (j, i))", [&] { with(u); }));
  EXPECT_TRUE(throws<ArgumentError>("jit was given 2 names of arguments, but the call has 1", [&] {
    jit("step", {"u", "c"}, same)(u);
  }));
}

TEST_F(WrongConstructs, OutputsOfAnotherStructure) {
  const Array a = empty(f32, ranges_of(u)), b = empty(f32, ranges_of(u));
  const auto named = jit([](Field f) { return Named<Field>{{"e", f}, {"rho", -f}}; });
  named.into(Named<Array>{{"e", a}, {"rho", b}}, u);
  EXPECT_TRUE(throws<ArgumentError>("the function returns the keys (e, rho), but the outputs have (e, p)", [&] {
    named.into(Named<Array>{{"e", a}, {"p", b}}, u);
  }));
  EXPECT_TRUE(throws<ArgumentError>("returns 2 fields, but 0 outputs", [&] { named.into(std::vector<Array>(), u); }));
  EXPECT_TRUE(throws<ArgumentError>("an output must be an Array, but one is a number", [&] {
    named.into(std::pair{a, 1}, u);
  }));
  EXPECT_TRUE(throws<ArgumentError>("holds c64, but the result is f32", [&] {
    named.into({a, empty(c64, ranges_of(u))}, u);
  }));
}

TEST_F(WrongConstructs, OutputsInOtherGroups) {
  const Array a = empty(f32, ranges_of(u)), b = empty(f32, ranges_of(u));
  // As many arrays as fields, but the second would land in another group.
  const auto grouped = jit([](Field f) { return Named<Fields>{{"ice", {f, -f}}, {"rain", {}}}; });
  EXPECT_TRUE(throws<ArgumentError>("have the lengths (2, 2, 0), but the outputs' have (2, 1, 1)", [&] {
    grouped.into(Named<std::vector<Array>>{{"ice", {a}}, {"rain", {b}}}, u);
  }));
  EXPECT_TRUE(throws<ArgumentError>("output [\"ice\"][1] holds f64", [&] {
    grouped.into(Named<std::vector<Array>>{{"ice", {a, empty(f64, ranges_of(u))}}, {"rain", {}}}, u);
  }));
  EXPECT_TRUE(throws<ArgumentError>("item needs an array of one element", [&] { (void)a.item<float>(); }));
}

TEST_F(WrongConstructs, CopyAndFill) {
  std::vector<float> memory(36);
  const Array read_only = asarray(std::as_const(memory), ranges_of(u));
  EXPECT_TRUE(throws<ArgumentError>("copy: an Array was never assigned", [&] { copy(u, Array()); }));
  EXPECT_TRUE(throws<ArgumentError>("copy: the destination is read-only", [&] { copy(read_only, u); }));
  EXPECT_TRUE(throws<ArgumentError>("fill: the destination is read-only", [&] { fill(read_only, 0); }));
  EXPECT_TRUE(throws<ArgumentError>("several indices of the destination are one element", [&] {
    copy(asarray(memory.data(), ranges_of(u), {.strides = {1, 1}}), u);
  }));
  EXPECT_TRUE(throws<ArgumentError>("the destination holds c64, but the source f32",
                                    [&] { copy(empty(c64, ranges_of(u)), u); }));
  EXPECT_TRUE(
      throws<ArgumentError>("the destination has the dimensions (i: [0, 9)), but the source (j: [0, 4), i: [0, 9))",
                            [&] { copy(empty(f32, {I.range(0, 9)}), u); }));
  EXPECT_TRUE(throws<ArgumentError>("fill: the value is complex, but the array holds f32",
                                    [&] { fill(u, std::complex(1.0, 0.0)); }));
}

}  // namespace
}  // namespace squall::test
