// Structures as arguments, results and outputs, and the arguments that are part of a trace.
#include <map>

#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Arguments);

template <class T>
using Named = std::map<std::string, T>;

Array sample(int seed, Device device = {}) {
  return random_array(DType::f32, {J.range(-1, 4), I.range(2, 39)}, seed, device);
}

/// A sum of samples, as pairs of a weight and a seed. Small weights keep it exact in f32.
Formula mix(const std::vector<std::pair<double, int>>& terms) {
  return [=](Int i, Int j, Int) {
    double total = 0;
    for (const auto& [weight, seed] : terms) total += weight * noise(i, j, 0, seed);
    return total;
  };
}

TEST_P(Arguments, NestedStructuresKeepEveryLeafInItsPlace) {
  using State = std::tuple<Named<std::vector<Field>>, std::pair<Field, Field>, std::array<std::optional<Field>, 2>>;
  const auto program = jit([](const State& state, const std::vector<Field>& weights) {
    const auto& [groups, scaled, extras] = state;
    Named<std::vector<Field>> weighted;
    for (const auto& [name, fields] : groups) {
      std::vector<Field>& group = weighted["d_" + name];
      for (const Field& field : fields) group.push_back(field * weights[group.size()]);
    }
    return std::tuple{std::array{extras[1], extras[0]}, weighted,
                      std::pair{scaled.first * scaled.second, -scaled.second}};
  });
  const auto at = [&](int seed) { return sample(seed, device); };
  const std::tuple state{Named<std::vector<Array>>{{"wind", {at(1), at(2)}}, {"none", {}}, {"ice", {at(3)}}},
                         std::pair{3, at(4)}, std::array<std::optional<Array>, 2>{at(5), std::nullopt}};
  const auto results = program(state, std::vector{2.0, 0.5});
  const auto& [extras, groups, scaled] = results;
  EXPECT_FALSE(extras[0].has_value());
  EXPECT_TRUE(follows(extras[1].value_or(at(0)), mix({{1, 5}})));
  EXPECT_TRUE(groups.at("d_none").empty());
  EXPECT_TRUE(follows(groups.at("d_ice").at(0), mix({{2, 3}})));
  EXPECT_TRUE(follows(groups.at("d_wind").at(1), mix({{0.5, 2}})));
  EXPECT_TRUE(follows(scaled.first, mix({{3, 4}})));

  fill(scaled.second, 0);
  program.into(results, state, std::vector{4.0, -1.0});
  EXPECT_TRUE(follows(groups.at("d_wind").at(0), mix({{4, 1}})));
  EXPECT_TRUE(follows(groups.at("d_wind").at(1), mix({{-1, 2}})));
  EXPECT_TRUE(follows(scaled.second, mix({{-1, 4}})));
}

TEST_P(Arguments, FortyTracersRunInPlace) {
  Named<Array> tracers;
  for (int n = 0; n < 40; ++n) tracers["q" + std::to_string(n)] = sample(n, device);
  const auto step = jit([](const Named<Field>& old, Field rate) {
    Named<Field> next;
    for (int n = 0; n < 40; ++n)
      next["q" + std::to_string(n)] =
          old.at("q" + std::to_string(n)) + rate * old.at("q" + std::to_string((n + 1) % 40));
    return next;
  });
  step.into(tracers, tracers, 2);
  step.into(tracers, tracers, -1);
  for (int n = 0; n < 40; ++n)
    EXPECT_TRUE(follows(tracers["q" + std::to_string(n)], mix({{1, n}, {1, (n + 1) % 40}, {-2, (n + 2) % 40}}))) << n;
}

TEST_P(Arguments, AProgramOfStructuresIsInlined) {
  const auto inner = jit([](const Named<Field>& state, const std::pair<Field, int>& how, const std::string& key) {
    return std::vector<Field>(how.second, how.first * state.at(key));
  });
  const auto outer = jit([&](const Named<Field>& state, Field c) {
    const std::vector<Field> twice = inner(state, std::pair{c, as_static(2)}, "b");
    return twice.at(1) +
           inner(Named<Field>{{"a", state.at("a") - twice.at(0)}}, std::pair{0.5, as_static(1)}, "a").at(0);
  });
  const Named<Array> state{{"a", sample(1, device)}, {"b", sample(2, device)}};
  EXPECT_TRUE(follows(outer(state, 4), mix({{0.5, 1}, {2, 2}})));
  EXPECT_LE(outer.explain(state, 4).kernels.size(), 1);
}

/// Tracing does not depend on the back end.
class Traces : public testing::Test {
 protected:
  void SetUp() override { use_backend(Backend::interpreter); }

  /// The first result of a call, and whether the call was traced. The same call again must not be.
  std::pair<double, bool> call(const auto& program, const auto&... arguments) {
    const int before = traces;
    const double result = values_of(program(arguments...)).front();
    const int after = traces;
    EXPECT_EQ(values_of(program(arguments...)).front(), result);
    EXPECT_EQ(traces, after);
    return {result, after > before};
  }

  /// A program that counts its traces.
  auto counted(auto function) {
    return jit([this, function](const auto&... arguments) {
      ++traces;
      return Field(function(arguments...));
    });
  }

  static std::pair<double, bool> traced(double value) { return {value, true}; }
  static std::pair<double, bool> reused(double value) { return {value, false}; }

  int traces = 0;
};

TEST_F(Traces, StaticNumbersTraceAgainAndOthersDoNot) {
  const auto divide = counted([](auto a, auto b) { return a / b; });
  EXPECT_EQ(call(divide, 7, 2), traced(3.5));
  EXPECT_EQ(call(divide, Int{9}, std::uint8_t{4}), reused(2.25));
  EXPECT_EQ(call(divide, as_static(7), as_static(2)), traced(3));
  EXPECT_EQ(call(divide, as_static(2), as_static(7)), traced(0));
  EXPECT_EQ(call(divide, as_static(7), as_static(2)), reused(3));
  EXPECT_EQ(call(divide, as_static(7), 2), traced(3.5));
  EXPECT_EQ(call(divide, 2, as_static(8)), traced(0.25));
  EXPECT_EQ(call(divide, 1, as_static(0.0)), traced(INFINITY));
  EXPECT_EQ(call(divide, 1, as_static(-0.0)), traced(-INFINITY));

  const auto length = counted([](const std::vector<int>& a, const std::vector<int>&) { return a.size(); });
  EXPECT_EQ(call(length, as_static(std::vector{1, 1}), as_static(std::vector{1})), traced(2));
  EXPECT_EQ(call(length, as_static(std::vector{1}), as_static(std::vector{1, 1})), traced(1));
}

TEST_F(Traces, TextCountsByItsCharactersAndNotItsType) {
  const auto program =
      counted([](const std::string& a, const std::string& b, Field x) { return x * a.size() + b.size(); });
  EXPECT_EQ(call(program, "upwind", "", 10), traced(60));
  EXPECT_EQ(call(program, std::string("upwind"), std::string_view(), 100), reused(600));
  EXPECT_EQ(call(program, as_static(std::string("upwind")), "", 1), reused(6));
  EXPECT_EQ(call(program, "up", "wind", 10), traced(24));
  EXPECT_EQ(call(program, "second_order_a", "", 1), traced(14));
  EXPECT_EQ(call(program, "second_order_b", "", 1), traced(14));
  EXPECT_EQ(call(program, std::string("up\0", 3), "wind", 10), traced(34));
}

TEST_F(Traces, EnumsDimensionsAndAbsentValuesDriveAnIf) {
  const Array u =
      tabulate(DType::f32, {J.range(0, 3), I.range(0, 3)}, [](Int i, Int j, Int) { return 1 + i + 10 * j; });
  const auto program = counted([](Field x, Dim dim, Parity parity, const std::optional<Field>& offset) {
    return (parity == Parity::even ? x(dim + 1) - x : x - x(dim + 1)) + offset.value_or(0);
  });
  EXPECT_EQ(call(program, u, I, Parity::even, std::nullopt), traced(1));
  EXPECT_EQ(call(program, u, J, Parity::even, std::nullopt), traced(10));
  EXPECT_EQ(call(program, u, J, Parity::odd, std::nullopt), traced(-10));
  EXPECT_EQ(call(program, u, Dim{"i"}, Parity::even, std::nullopt), reused(1));
  EXPECT_EQ(call(program, u, I, Parity::even, std::optional(0.5)), traced(1.5));
  EXPECT_EQ(call(program, u, I, Parity::even, std::optional(2.5)), reused(3.5));
  EXPECT_EQ(call(program, u, I, Parity::even, std::optional<double>()), traced(1));
  EXPECT_EQ(call(program, u, I, Parity::even, std::optional(u)), traced(2));
}

TEST_F(Traces, LengthsAndKeysTraceAgain) {
  using Groups = Named<std::vector<int>>;
  const auto program = counted([](const Named<std::vector<Field>>& groups) { return groups.at("b").back(); });
  EXPECT_EQ(call(program, Groups{{"a", {1}}, {"b", {2, 3}}}), traced(3));
  EXPECT_EQ(call(program, Groups{{"a", {4}}, {"b", {5, 6}}}), reused(6));
  EXPECT_EQ(call(program, Groups{{"b", {1}}, {"c", {2, 3}}}), traced(1));
  EXPECT_EQ(call(program, Groups{{"b", {1, 2}}, {"c", {3}}}), traced(2));
}

}  // namespace
}  // namespace squall::test
