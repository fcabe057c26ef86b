#include "column/systems.hpp"

namespace squall::test {
namespace {

using namespace column;
using testing::DoubleNear;
using testing::IsEmpty;
using testing::Pair;

SQUALL_TEST_ON_EACH_BACKEND(CheckJacobian);

class CheckingJacobians : public testing::Test {
 protected:
  void SetUp() override { use_backend(Backend::interpreter); }
};

using Maker = std::function<BlockMatrix(const State&)>;

/// The blocks that differ by more than central differences explain.
std::map<std::string, double> faults(const Maker& make, const Tendency& tendency, const Arrays& state) {
  const auto mismatches = jit([&](const State& y) { return check_jacobian(make(y), tendency, y); })(state);
  std::map<std::string, double> found;
  for (const auto& [row, by_column] : mismatches) {
    EXPECT_EQ(by_column.size(), state.size());
    for (const auto& [column, mismatch] : by_column) {
      if (!(mismatch.item<double>() < 1e-6))
        found[std::string(row).append(" ").append(column)] = mismatch.item<double>();
    }
  }
  return found;
}

State heat(const State& y) {
  const Field &air = y.at("air"), &flux = y.at("flux"), &skin = y.at("skin");
  return {{"air", air * (flux - flux(K + 1)) + where(K == first(air, K), skin * skin, 0)},
          {"skin", exp(take(air, K, first(air, K))) - 2 * skin}};
}

BlockMatrix heat_by_hand(const State& y) {
  const Field &air = y.at("air"), &flux = y.at("flux"), &skin = y.at("skin");
  BlockMatrix matrix(y, K);
  matrix.set("air", "air", flux - flux(K + 1));
  matrix.set("air", "flux", Band(K, air, flux, {{0, air}, {1, -air}}));
  matrix.set("air", "skin", where(K == first(air, K), 2 * skin, 0));
  matrix.set("skin", "air", Band(K, skin, air, {{0, exp(take(air, K, first(air, K)))}}));
  matrix.set("skin", "skin", -2);
  return matrix;
}

Arrays heat_state(Int levels, Device device = {}) {
  return {{"air", random_array(DType::f64, {I.range(0, 3), K.range(2, 2 + levels)}, 1, device)},
          {"flux", random_array(DType::f64, {I.range(0, 3), K.range(2, 3 + levels)}, 2, device)},
          {"skin", random_array(DType::f64, {I.range(0, 3)}, 3, device)}};
}

/// The Jacobian of `heat`, with one block changed.
Maker spoiled(const std::string& row, const std::string& column, const std::function<void(Band::Diagonals&)>& change) {
  return [=](const State& y) {
    BlockMatrix matrix = heat_by_hand(y);
    Band::Diagonals diagonals = matrix.block(row, column).diagonals();
    change(diagonals);
    matrix.set(row, column, Band(K, y.at(row), y.at(column), diagonals));
    return matrix;
  };
}

TEST_P(CheckJacobian, GivesTheShareByWhichABlockIsWrong) {
  const Maker make = spoiled("air", "flux", [](Band::Diagonals& diagonals) { diagonals.at(1) *= 0.99; });
  EXPECT_THAT(faults(make, heat, heat_state(11, device)), ElementsAre(Pair("air flux", DoubleNear(0.01, 1e-6))));
}

TEST_F(CheckingJacobians, ShowsWhatIsMissingSpuriousOrMisplaced) {
  const auto clear = [](Band::Diagonals& diagonals) { diagonals.clear(); };
  const auto only = [](const char* block) { return ElementsAre(Pair(block, DoubleNear(1, 1e-5))); };
  for (Int levels = 1; levels <= 15; ++levels) {
    const Arrays state = heat_state(levels);
    EXPECT_THAT(faults(heat_by_hand, heat, state), IsEmpty());
    EXPECT_THAT(faults(spoiled("air", "skin", clear), heat, state), only("air skin"));
    EXPECT_THAT(faults(spoiled("skin", "air", clear), heat, state), only("skin air"));
    EXPECT_THAT(faults(spoiled("air", "flux", [](auto& diagonals) { diagonals.erase(1); }), heat, state),
                only("air flux"));
    EXPECT_THAT(faults(spoiled("flux", "flux", [](auto& diagonals) { diagonals[0] = 1e-3; }), heat, state),
                only("flux flux"));
    if (levels == 1) continue;
    const auto at_the_top = [](Band::Diagonals& diagonals) { diagonals = {{-1, diagonals.at(0)}}; };
    EXPECT_THAT(faults(spoiled("skin", "air", at_the_top), heat, state), only("skin air"));
  }
}

TEST_F(CheckingJacobians, ShowsADiagonalAtAnyDistance) {
  const Maker identity = [](const State& y) { return BlockMatrix(y, K) + 1; };
  for (int offset = 1; offset < 12; ++offset) {
    const Tendency tendency = [&](const State& y) {
      return State{{"x", y.at("x") + pad(y.at("x"), K, 0)(K - offset) / 4}};
    };
    EXPECT_THAT(faults(identity, tendency, {{"x", random_array(DType::f64, {K.range(0, 12)}, 1)}}),
                ElementsAre(Pair("x x", DoubleNear(0.25, 1e-6))));
  }
}

TEST_F(CheckingJacobians, ShowsATermThatCouplesColumns) {
  const Maker identity = [](const State& y) { return BlockMatrix(y, K) + 1; };
  const Array x = random_array(DType::f64, {I.range(-1, 4), J.range(2, 5), K.range(0, 3)}, 1);
  for (const auto& shift : {std::pair(1, 0), {0, 1}, {2, 0}, {1, -1}, {1, 1}}) {
    const Tendency tendency = [&](const State& y) {
      const Field u = periodic(periodic(y.at("x"), I), J);
      return State{{"x", y.at("x") + u(I + shift.first)(J + shift.second) - u(I - shift.first)(J - shift.second)}};
    };
    EXPECT_THAT(faults(identity, tendency, {{"x", x}}), ElementsAre(Pair("x x", 1)));
  }
}

TEST_F(CheckingJacobians, TakesVariablesOfAnyScale) {
  const auto profile = [](const Formula& formula) { return tabulate(DType::f64, {K.range(0, 9)}, formula); };
  const Arrays state{{"rho", profile([](Int, Int, Int k) { return std::pow(0.25, k); })},
                     {"energy", profile([](Int, Int, Int k) { return 2e8 * (1 + noise(0, 0, k)); })},
                     {"cloud", profile([](Int, Int, Int k) { return 1e-9 * (1 + noise(0, 0, k, 1)); })},
                     {"noise", profile([](Int, Int, Int k) { return 1e-14 * noise(0, 0, k, 2); })},
                     {"zero", profile([](Int, Int, Int) { return 0; })}};
  const Tendency tendency = [](const State& y) {
    return State{{"rho", log(y.at("rho")) + y.at("noise") + sin(y.at("zero"))},
                 {"energy", sqrt(y.at("energy")) * (1 + y.at("cloud")) + max(y.at("cloud") - 1e-4, 0)},
                 {"cloud", sqrt(y.at("cloud"))},
                 {"noise", max(y.at("cloud") - 1e-4, 0)}};
  };
  const auto without = [&](const std::vector<BlockName>& dropped) {
    return faults([&](const State& y) { return jacobian(tendency, y, K, dropped); }, tendency, state);
  };
  EXPECT_THAT(without({}), IsEmpty());
  EXPECT_THAT(
      without({{"energy", "cloud"}, {"energy", "energy"}, {"rho", "noise"}, {"rho", "zero"}}),
      ElementsAre(Pair("energy cloud", 1), Pair("energy energy", 1), Pair("rho noise", 1), Pair("rho zero", 1)));
}

TEST_F(CheckingJacobians, ANanNeverPasses) {
  const Maker make = spoiled("air", "air", [](Band::Diagonals& diagonals) { diagonals.at(0) *= std::nan(""); });
  EXPECT_TRUE(faults(make, heat, heat_state(3)).contains("air air"));
}

TEST_F(CheckingJacobians, MistakesAreExplained) {
  const Maker partial = [](const State& y) { return BlockMatrix({*y.begin()}, K); };
  EXPECT_THAT(message_of<ArgumentError>([&] { faults(partial, heat, heat_state(3)); }),
              HasSubstr("a matrix of (air), but a state of (air, flux, skin)"));
  const Tendency misspelt = [](const State& y) { return State{{"sky", y.at("air")}}; };
  EXPECT_THAT(message_of<ArgumentError>([&] { faults(heat_by_hand, misspelt, heat_state(3)); }), HasSubstr("'sky'"));
}

}  // namespace
}  // namespace squall::test
