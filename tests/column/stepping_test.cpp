#include <numeric>

#include "column/systems.hpp"
#include "graph/tracer.hpp"

namespace squall::test {
namespace {

using namespace column;
using testing::DoubleNear;

SQUALL_TEST_ON_EACH_BACKEND(Stepping);

class Steps : public testing::Test {
 protected:
  void SetUp() override { use_backend(Backend::interpreter); }
};

double distance(const Arrays& a, const Arrays& b) {
  double largest = 0;
  for (const auto& [name, array] : a) {
    const Vector x = values_of(array), y = values_of(b.at(name));
    for (std::size_t n = 0; n < x.size(); ++n) {
      if (!(std::abs(x[n] - y[n]) <= largest)) largest = std::abs(x[n] - y[n]);
    }
  }
  return largest;
}

/// Centres, faces and a surface.
Arrays some_state(DType dtype = DType::f64, Device device = {}, int seed = 0) {
  const Range columns = I.range(1, 4);
  return {{"rho",
           tabulate(
               dtype, {columns, K.range(2, 7)}, [&](Int i, Int, Int k) { return 1 + noise(i, 0, k, seed); }, device)},
          {"w", random_array(dtype, {columns, K.range(2, 8)}, seed + 1, device)},
          {"skin", random_array(dtype, {columns}, seed + 2, device)}};
}

/// Waves in a closed column, which conserve the sum of rho.
State waves(const State& y) {
  const Field &rho = y.at("rho"), &w = y.at("w"), &skin = y.at("skin");
  const Region is_inside = (K > first(w, K)) & (K < last(w, K));
  const Field flux = where(is_inside, w * (rho + rho(K - 1)) / 2, 0);
  return {{"rho", flux - flux(K + 1)},
          {"w", where(is_inside, log(rho(K - 1) / rho), 0) - skin * w},
          {"skin", take(rho, K, first(rho, K)) - skin * skin}};
}

/// It couples columns, and its ranges are open.
State winds(const State& y) {
  const Field rho = periodic(y.at("rho"), I);
  return {{"rho", (rho(I - 1) * rho(I - 1) - rho * rho) / 4}, {"w", sin(clamp(y.at("w"), K)(K + 1))}};
}

/// Zero at `root`, which it captures.
Tendency residual_for(const State& root) {
  return [root](const State& y) {
    State residual = waves(y);
    for (const auto& [name, rate] : waves(root)) residual.at(name) += 2 * (root.at(name) - y.at(name)) - rate;
    return residual;
  };
}

auto newton_program(const Newton& options) {
  return jit(
      [options](const State& guess, const State& root) { return newton(residual_for(root), guess, K, options); });
}

auto imex_program(const Imex& options) {
  return jit([options](const State& y, Field time_step) { return imex_step(winds, waves, y, time_step, K, options); });
}

Arrays integrate(const Imex& options, int steps) {
  const auto program = imex_program(options);
  Arrays y = some_state();
  for (int n = 0; n < steps; ++n) y = program(y, 0.5 / steps);
  return y;
}

TEST_P(Stepping, NewtonConvergesToATolerance) {
  const Arrays root = some_state(DType::f64, device, 5), guess = some_state(DType::f64, device);
  const auto program = newton_program({});
  const auto step = [&](const Arrays& x) { return program(x, root); };
  const Converged result = converge(step, guess, 1e-9);
  EXPECT_TRUE(result.met_tolerance);
  EXPECT_LE(result.change, 1e-9);
  EXPECT_LE(result.steps, 6);
  EXPECT_LT(distance(result.state, root), 1e-14);

  const Converged cut_short = converge(step, guess, 1e-9, 2);
  EXPECT_FALSE(cut_short.met_tolerance);
  EXPECT_EQ(cut_short.steps, 2);
  EXPECT_GT(cut_short.change, 1e-9);
}

TEST_P(Stepping, AStepConservesMassInTheStatesRangesAndDtypes) {
  const Arrays start = some_state(DType::f32, device);
  // However rough the Jacobian is, the increments are differences of fluxes.
  const auto program = imex_program({ars222(), {.dropped = {{"rho", "rho"}, {"skin", "rho"}}}});
  const Arrays y = program(program(start, 0.3), 0.2);
  for (const auto& [name, array] : start) {
    EXPECT_EQ(y.at(name).dtype(), DType::f32);
    EXPECT_EQ(ranges_of(y.at(name)), ranges_of(array));
  }
  const auto mass = [](const Arrays& state) {
    const Vector rho = values_of(state.at("rho"));
    return std::accumulate(rho.begin(), rho.end(), 0.0);
  };
  EXPECT_GT(distance(y, start), 0.1);
  EXPECT_NEAR(mass(y) / mass(start), 1, 2e-7);
  EXPECT_EQ(distance(program(start, 0.0), start), 0);
}

TEST_F(Steps, NewtonConvergesQuadraticallyUnlessItKeepsItsJacobian) {
  const Arrays root = some_state(DType::f64, {}, 5);
  const auto error = [&](int iterations, bool keeps) {
    return distance(newton_program({.iterations = iterations, .keeps_jacobian = keeps})(some_state(), root), root);
  };
  for (const int iterations : {1, 2, 3}) EXPECT_LT(error(iterations + 1, false), std::pow(error(iterations, false), 2));
  EXPECT_GT(error(4, true), 1e3 * error(4, false));
  EXPECT_LT(error(30, true), 1e-12);
}

TEST_F(Steps, NewtonTakesAGivenJacobianAndEvaluatesOncePerIteration) {
  for (const bool is_given : {false, true}) {
    const auto program = jit([&](Field x) {
      int calls = 0;
      const auto residual = [&](const State& y) {
        ++calls;
        return State{{"x", y.at("x") * y.at("x") - x}};
      };
      Newton options{.iterations = 7};
      if (is_given) {
        options.jacobian = [](const State& y) {
          BlockMatrix matrix(y, K);
          matrix.set("x", "x", 2 * y.at("x"));
          return matrix;
        };
      }
      const Field root = newton(residual, {{"x", x}}, K, options).at("x");
      EXPECT_EQ(calls, 7);
      return root;
    });
    EXPECT_TRUE(follows(
        program(tabulate(DType::f64, {K.range(1, 6)}, [](Int, Int, Int k) { return k * k; })),
        [](Int, Int, Int k) { return k; }, 1e-12));
  }
}

TEST_F(Steps, ConvergeTakesStepsInPlaceAndStopsWhenTheyBlowUp) {
  const auto heron = jit([](Field x) { return (x + 4 / x) / 2; });
  const auto in_place = [&](const Arrays& state) {
    heron.into(state.at("x"), state.at("x"));
    return Arrays{{"x", state.at("x")}};
  };
  const Converged result =
      converge(in_place, {{"x", line<double>({1, 9})}, {"zero", line<double>({0})}, {"none", line<double>({})}}, 1e-12);
  EXPECT_TRUE(result.met_tolerance);
  EXPECT_THAT(values_of(result.state.at("x")), ElementsAre(DoubleNear(2, 1e-15), DoubleNear(2, 1e-15)));
  const Converged failed = converge(in_place, {{"x", line<double>({1, 0})}}, 1e-12);
  EXPECT_FALSE(failed.met_tolerance);
  EXPECT_EQ(failed.steps, 1);
}

TEST_F(Steps, SchemesHaveTheirOrders) {
  const double gamma = 1 - std::sqrt(0.5);
  const Tableau euler{{{}, {1}}, {{}, {0, 1}}, {1}, {0, 1}};
  // Its first stage is explicit, but the implicit tendency is needed there.
  const Tableau trapezoid{{{}, {1}}, {{}, {0.5, 0.5}}, {0.5, 0.5}, {0.5, 0.5}};
  // Its first stage is implicit, and its last is not the result.
  const Tableau strongly_stable{{{}, {1}}, {{gamma}, {1 - 2 * gamma, gamma}}, {0.5, 0.5}, {0.5, 0.5}};
  const Arrays exact = integrate({ars343(), {.iterations = 2}}, 256);
  for (const auto& [tableau, order] :
       {std::pair(ars222(), 2), {ars343(), 3}, {euler, 1}, {trapezoid, 2}, {strongly_stable, 2}}) {
    // One iteration leaves an error of tau^3 in each stage of so non-linear a problem, which allows only order 2.
    const Imex options{tableau, {.iterations = order > 2 ? 2 : 1}};
    EXPECT_NEAR(std::log2(distance(integrate(options, 16), exact) / distance(integrate(options, 32), exact)), order,
                0.15);
  }
}

TEST_F(Steps, AStiffDecayIsDampedInOneStep) {
  for (const Tableau& tableau : {ars222(), ars343()}) {
    const auto program = jit([&](const State& y) {
      return imex_step({}, [](const State& x) { return State{{"w", 1e9 * (1 - x.at("w"))}}; }, y, 1, K, {tableau});
    });
    EXPECT_TRUE(follows(
        program(some_state()).at("w"), [](Int, Int, Int) { return 1; }, 1e-7));
  }
}

TEST_F(Steps, OnlyWhatAWeightUsesIsTraced) {
  for (const auto& scheme : {std::tuple(ars222(), 2, 2), {ars343(), 4, 3}}) {
    jit([&](State y) {
      int explicit_calls = 0, implicit_calls = 0;
      y["tracer"] = 2 * y.at("rho");
      const auto counted = [](int& calls, const Tendency& tendency) {
        return [&calls, tendency](const State& x) {
          ++calls;
          return tendency(x);
        };
      };
      State next =
          imex_step(counted(explicit_calls, winds), counted(implicit_calls, waves), y, 0.1, K, {std::get<0>(scheme)});
      EXPECT_EQ(explicit_calls, std::get<1>(scheme));
      EXPECT_EQ(implicit_calls, std::get<2>(scheme));
      graph::Tracer& tracer = graph::Tracer::current();
      EXPECT_EQ(tracer.id_of(next.at("tracer")), tracer.id_of(y.at("tracer")));
      return next;
    })(some_state());
  }
}

TEST_F(Steps, WhatIsAddedAfterASolveCountsAsImplicitTendency) {
  const auto program = jit([](const State& y, Field time_step) {
    const auto warm = [](const State& x, const Field& tau) { return State{{"skin", x.at("skin") + 3 * tau}}; };
    const auto wide = [](const State& x) { return State{{"w", cast(1, DType::f64) + 0 * x.at("skin")}}; };
    return imex_step(wide, [](const State&) { return State(); }, y, time_step, K, {.after_solve = warm});
  });
  const Arrays y = program(some_state(DType::f32), tabulate(DType::f64, {}, [](Int, Int, Int) { return 0.5; }));
  EXPECT_TRUE(follows(
      y.at("skin"), [](Int i, Int, Int) { return noise(i, 0, 0, 2) + 1.5; }, 1e-6));
  EXPECT_TRUE(follows(
      y.at("w"), [](Int i, Int, Int k) { return noise(i, 0, k, 1) + 0.5; }, 1e-6));
  for (const auto& [name, array] : y) EXPECT_EQ(array.dtype(), DType::f32) << name;
}

TEST_F(Steps, MistakesAreExplained) {
  const auto mistake = [](const Imex& options) {
    return message_of<ArgumentError>([&] { imex_program(options)(some_state(), 0.1); });
  };
  EXPECT_THAT(mistake({Tableau()}), HasSubstr("no stages"));
  EXPECT_THAT(mistake({{{{}, {1}}, {{1}}, {1}, {1}}}), HasSubstr("explicit one has 2 and the implicit one 1"));
  EXPECT_THAT(mistake({{{{1}}, {{1}}, {1}, {1}}}), HasSubstr("must be strictly lower triangular"));
  EXPECT_THAT(mistake({{{{}, {1}}, {{0, 1}, {}}, {1}, {1}}}),
              HasSubstr("row 0 of the tableau's implicit matrix has 1"));
  EXPECT_THAT(mistake({{{{}}, {{1}}, {1, 0}, {1}}}), HasSubstr("explicit weights has 2 entries"));
  EXPECT_THAT(mistake({{{{}}, {{1}}, {1}, {}}}), HasSubstr("no implicit weights"));
  EXPECT_THAT(mistake({{{{}}, {{std::nan("")}}, {1}, {1}}}), HasSubstr("has nan in column 0"));
  EXPECT_THAT(mistake({.newton = {.iterations = 0}}), HasSubstr("at least 1 iteration"));
  EXPECT_THAT(mistake({.newton = {.dropped = {{"rho", "sky"}}}}), HasSubstr("'sky'"));
  EXPECT_THAT(mistake({.newton = {.jacobian = [](const State& y) { return BlockMatrix({*y.begin()}, K); }}}),
              HasSubstr("must have the variables (rho, skin, w)"));
  const auto returning = [](const std::string& name) {
    return Imex{.after_solve = [name](const State& y, const Field&) { return State{{name, y.at("w")}}; }};
  };
  EXPECT_THAT(mistake(returning("sky")), HasSubstr("after_solve names 'sky'"));
  EXPECT_THAT(message_of<TraceError>([&] { imex_program(returning("skin"))(some_state(), 0.1); }),
              HasSubstr("varies along k for 'skin'"));
  EXPECT_THAT(message_of<ArgumentError>([] { imex_program({})(some_state(), some_state().at("w")); }),
              HasSubstr("time step cannot vary along k"));

  const auto converging = [](const Arrays& result, double tolerance, int steps) {
    return message_of<ArgumentError>(
        [&] { converge([&](const Arrays&) { return result; }, some_state(), tolerance, steps); });
  };
  EXPECT_THAT(converging({}, -1, 1), HasSubstr("tolerance >= 0"));
  EXPECT_THAT(converging({}, 0, 0), HasSubstr("max_steps >= 1"));
  EXPECT_THAT(converging({{"sky", line<double>({1})}}, 0, 1), HasSubstr("'sky'"));
  EXPECT_THAT(converging({{"skin", line<double>({1})}}, 0, 1), HasSubstr("changed the ranges of 'skin'"));
}

}  // namespace
}  // namespace squall::test
