#include <random>

#include "column/systems.hpp"

namespace squall::test {
namespace {

using namespace column;
using testing::AllOf;
using testing::IsEmpty;
using testing::Not;

SQUALL_TEST_ON_EACH_BACKEND(DirectSolvers);

class Solving : public testing::Test {
 protected:
  void SetUp() override { use_backend(Backend::interpreter); }
};

RandomSystem band_system(const std::vector<int>& offsets, Int begin = 0, Int end = 7) {
  return {{{"x", begin, end}}, {{"x", "x", offsets}}};
}

/// Soil below the air, and two unknowns between them.
RandomSystem land_system(Int levels) {
  return {{{"air", 0, levels}, {"soil", -3, 0}, RandomSystem::surface("skin"), RandomSystem::surface("snow")},
          {{"air", "air", {-1, 0, 1}},
           {"soil", "soil", {-1, 0, 1}},
           {"skin", "skin", {0}},
           {"snow", "snow", {0}},
           {"air", "skin", {0}},
           {"skin", "air", {0, 1, -1}},
           {"soil", "snow", {0}},
           {"snow", "soil", {-1}},
           {"skin", "snow", {0}},
           {"snow", "air", {0}}}};
}

/// Any variables with any blocks between them.
RandomSystem any_system(unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](int lowest, int highest) {
    return lowest + static_cast<int>(random() % (highest - lowest + 1));
  };
  RandomSystem system;
  const Int begin = between(-3, 3), end = begin + std::array{1, 2, 3, 5, 11}[between(0, 4)];
  for (int count = between(1, 5); count > 0; --count) {
    const std::string name(1, static_cast<char>('a' + count));
    const int kind = between(0, 6);
    system.variables.push_back(kind == 0   ? RandomSystem::surface(name)
                               : kind == 1 ? RandomSystem::Variable{name, begin - 2, begin + 1}
                                           : RandomSystem::Variable{name, begin, end + kind % 2});
  }
  const int density = between(1, 3);
  for (const auto& row : system.variables) {
    for (const auto& column : system.variables) {
      const bool is_own = &row == &column;
      if (!is_own && between(0, 3) >= density) continue;
      const int reach = column.has_levels ? between(0, 2) : 0;
      RandomSystem::Block block{row.name, column.name, {}};
      for (int offset = -reach; offset <= reach; ++offset) {
        if ((is_own && offset == 0) || between(0, 2) > 0) block.offsets.push_back(offset);
      }
      if (is_own && reach == 0 && between(0, 1) == 0) block.literal = std::array{-1, 1, 2}[between(0, 2)];
      system.blocks.push_back(block);
    }
  }
  system.dtype = between(0, 1) == 0 ? DType::f32 : DType::f64;
  system.is_level_major = between(0, 1) == 0;
  return system;
}

TEST_P(DirectSolvers, AgreeWithLapack) {
  const std::vector<std::pair<RandomSystem, Solver>> cases{{band_system({-2, -1, 0, 1, 2}, 3, 26), banded_lu()},
                                                           {dry_system(23), {}},
                                                           {dry_system(2), block_banded_lu()},
                                                           {land_system(11), {}}};
  bool is_other = false;
  for (auto [system, solver] : cases) {
    system.device = device;
    system.columns = I.range(-2, 41);
    system.is_level_major = is_other = !is_other;
    system.dtype = is_other ? DType::f64 : DType::f32;
    EXPECT_TRUE(system.is_solved_by(solver)) << system.variables.front().name;
  }
}

TEST_P(DirectSolvers, ASingularColumnIsFoundAndSpoilsNoOther) {
  const auto band = [&](double value) {
    return tabulate(
        DType::f32, {J.range(-2, 3), K.range(1, 6), I.range(4, 23)},
        [&](Int i, Int j, Int k) { return k == 3 && ((i == 7 && j == -1) || (i == 22 && j == 2)) ? 0 : value; },
        device);
  };
  const auto program = jit([](Field main, Field side) {
    return solve(Band(K, main, main, {{-1, side}, {0, main}, {1, side}}), 1);
  });
  const Array x = program(band(3), band(1));
  EXPECT_THAT(find_singular({{"x", x}}, K),
              ElementsAre(ElementsAre(J.range(-1, 0), I.range(7, 8)), ElementsAre(J.range(2, 3), I.range(22, 23))));
  const Vector wanted{5 / 18.0, 3 / 18.0, 4 / 18.0, 3 / 18.0, 5 / 18.0};
  for (const Array& part : {x[I.range(4, 7)], x[I.range(8, 22)], x[J.range(0, 2)], x[J.range(-2, -1)]}) {
    EXPECT_TRUE(follows(
        part, [&](Int, Int, Int k) { return wanted[k - 1]; }, 1e-6));
    EXPECT_THAT(find_singular({{"x", part}}, K), IsEmpty());
  }
}

TEST_P(DirectSolvers, StoringRecomputingAndTuningChangeNoBit) {
  RandomSystem system = dry_system(11);
  system.dtype = DType::f32;
  system.device = device;
  system.columns = I.range(0, 37);
  const auto with = [&](Field (*hint)(const Field&)) {
    return jit([&system, hint](const State& entries, const State& right) {
      State hinted;
      for (const auto& [name, entry] : entries) hinted[name] = hint(entry / 3 + entry);
      return solve(system.matrix(hinted, right), right);
    });
  };
  const Arrays entries = system.diagonals(), right = system.right();
  const auto plain = with([](const Field& x) { return x; });
  const Arrays wanted = plain(entries, right);
  plain.tune(entries, right);
  for (const Arrays& x : {with(store)(entries, right), with(recompute)(entries, right), plain(entries, right)}) {
    for (const auto& [name, array] : wanted) EXPECT_TRUE(have_same_bits(x.at(name), array)) << name;
  }
}

TEST_F(Solving, BandsOfAnyWidth) {
  for (const std::vector<int>& offsets : std::vector<std::vector<int>>{
           {0}, {0, 1}, {-1, 0}, {0, 1, 3}, {-2, 0}, {-1, 0, 1}, {-2, -1, 0, 1}, {-1, 0, 4}, {-3, 0, 2}}) {
    for (const Int levels : {1, 2, 3, 13}) {
      RandomSystem system = band_system(offsets, -4, levels - 4);
      system.dtype = levels % 2 == 0 ? DType::f32 : DType::f64;
      EXPECT_TRUE(system.is_solved_by(banded_lu())) << testing::PrintToString(offsets) << " on " << levels;
    }
  }
}

TEST_F(Solving, AnyBlocks) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const RandomSystem system = any_system(seed);
    EXPECT_TRUE(system.is_solved_by({})) << "seed " << seed;
    EXPECT_TRUE(system.is_solved_by(block_banded_lu())) << "seed " << seed;
  }
}

TEST_F(Solving, LaterAndPartialRightHandSidesShareTheFactors) {
  for (unsigned seed = 200; seed < 260; ++seed) {
    const RandomSystem system = any_system(seed);
    const Solver solver = seed % 2 == 0 ? Solver() : block_banded_lu();
    const std::vector<Arrays> sides{{*system.right(1).begin()}, system.right(2), {*system.right(3).rbegin()}};
    const auto program = jit([&](const State& entries, const State& like, const std::vector<State>& rights) {
      const BlockMatrix matrix = system.matrix(entries, like);
      const Solver shared([inverse = solver.factor(matrix)](const BlockMatrix&) { return inverse; });
      std::vector<State> solutions;
      solutions.reserve(rights.size());
      for (const State& right : rights) solutions.push_back(solve(matrix, right, shared));
      return solutions;
    });
    const std::vector<Arrays> x = program(system.diagonals(), system.right(), sides);
    for (std::size_t n = 0; n < sides.size(); ++n)
      EXPECT_TRUE(system.matches(x[n], sides[n], solve_with_lapack)) << "seed " << seed << ", side " << n;
  }
}

TEST_F(Solving, SolversNest) {
  for (const Int levels : {1, 2, 3, 10}) {
    const RandomSystem dry = dry_system(levels);
    EXPECT_TRUE(dry.is_solved_by(arrowhead({"rho", "energy"}, block_triangular({"u"}, banded_lu(), banded_lu()))));
    EXPECT_TRUE(dry.is_solved_by(arrowhead({"rho", "energy", "u"}, banded_lu())));
    EXPECT_TRUE(dry.is_solved_by(arrowhead({}, block_triangular({"u", "rho", "energy", "w"}))));
    EXPECT_TRUE(moist_system(levels).is_solved_by(
        block_triangular({"rain", "snow", "u"}, block_diagonal(banded_lu()), arrowhead({"rho"}, block_banded_lu()))));
    EXPECT_TRUE(land_system(levels).is_solved_by(block_banded_lu()));
  }
  const RandomSystem slab{{{"air", 2, 9}, RandomSystem::surface("sea")},
                          {{"air", "air", {0}}, {"air", "sea", {0}}, {"sea", "air", {-1, 0}}, {"sea", "sea", {0}}}};
  EXPECT_TRUE(slab.is_solved_by(arrowhead({"air"})));
}

TEST_F(Solving, TakesTheFewestAndNarrowestScans) {
  EXPECT_THAT(band_system({0}).scans({}), IsEmpty());
  EXPECT_THAT(band_system({0, 1}).scans({}), ElementsAre(2));
  EXPECT_THAT(band_system({-1, 0}).scans({}), ElementsAre(2));
  EXPECT_THAT(band_system({-1, 0, 1}).scans({}), ElementsAre(4, 2));
  EXPECT_THAT(dry_system(9).scans({}), ElementsAre(4, 2));
  RandomSystem without_kinetic_energy = dry_system(9);
  without_kinetic_energy.blocks.back().offsets = {0};
  EXPECT_THAT(without_kinetic_energy.scans({}), ElementsAre(4, 2));
}

TEST_F(Solving, RepeatedAndMissingRightHandSidesCostNothing) {
  const RandomSystem system = moist_system(5);
  jit([&](const State& entries, const State& right) {
    const Solver::Inverse inverse = Solver().factor(system.matrix(entries, right));
    EXPECT_THAT(inverse({}), IsEmpty());
    EXPECT_THAT(traced_scans(), IsEmpty());
    State x = inverse({{"u", 2 * right.at("u")}});
    EXPECT_FALSE(x.contains("rain"));
    const std::size_t count = traced_scans().size();
    inverse({{"u", 2 * right.at("u")}});
    EXPECT_EQ(traced_scans().size(), count);
    inverse({{"u", 2 * right.at("u")}, {"w", right.at("w")}});
    EXPECT_EQ(traced_scans().size(), count + 2);
    return x;
  })(system.diagonals(), system.right());
}

TEST_F(Solving, AWiderRightHandSideDoesNotWidenTheFactors) {
  const auto program = jit([](Field narrow, Field wide) {
    BlockMatrix matrix({{"x", narrow}}, K);
    matrix.set("x", "x", Band(K, narrow, narrow, {{-1, 1}, {0, 3}, {1, 1}}));
    const Solver::Inverse inverse = banded_lu().factor(matrix);
    const Field earlier = inverse({{"x", wide}}).at("x");
    return std::pair(matrix({{"x", earlier}}).at("x"), matrix(inverse({{"x", narrow}})).at("x"));
  });
  const auto [wide, narrow] = program(random_array(DType::f32, {K.range(0, 5)}, 1),
                                      random_array(DType::f64, {I.range(0, 3), K.range(-2, 9)}, 2));
  EXPECT_EQ(narrow.dtype(), DType::f32);
  EXPECT_THAT(ranges_of(narrow), ElementsAre(K.range(0, 5)));
  EXPECT_TRUE(follows(
      narrow, [](Int, Int, Int k) { return noise(0, 0, k, 1); }, 1e-6));
  EXPECT_EQ(wide.dtype(), DType::f64);
  EXPECT_TRUE(follows(
      wide, [](Int i, Int, Int k) { return noise(i, 0, k, 2); }, 1e-6));
}

TEST_F(Solving, AFirstRightHandSideOnFewerColumnsDoesNotNarrowTheFactors) {
  const auto program = jit([](Field right, Field profile, bool is_bounded) {
    const Field main = is_bounded ? 3 + right : 3 + profile + index(I);
    BlockMatrix matrix({{"x", main}}, K);
    matrix.set("x", "x", Band(K, main, main, {{-1, 1}, {0, main}, {1, 1}}));
    const Solver::Inverse inverse = banded_lu().factor(matrix);
    inverse({{"x", right[I.range(1, 2)]}});
    return matrix(inverse({{"x", right}})).at("x");
  });
  const Array right = random_array(DType::f64, {I.range(0, 3), K.range(0, 5)}, 1);
  for (const bool is_bounded : {true, false}) {
    const Array again = program(right, random_array(DType::f64, {K.range(0, 5)}, 2), as_static(is_bounded));
    EXPECT_EQ(ranges_of(again), ranges_of(right));
    EXPECT_TRUE(follows(
        again, [](Int i, Int, Int k) { return noise(i, 0, k, 1); }, 1e-14));
  }
}

TEST_F(Solving, NoColumnsAtAll) {
  RandomSystem system = land_system(3);
  system.columns = I.range(0, 0);
  const Arrays x = system.solve({});
  EXPECT_THAT(ranges_of(x.at("air")), ElementsAre(I.range(0, 0), K.range(0, 3)));
  EXPECT_THAT(find_singular(x, K), IsEmpty());
}

TEST_F(Solving, OneProgramServesOtherLevels) {
  const RandomSystem structure = dry_system(1);
  const auto program = jit([&](const State& entries, const State& right) {
    return solve(structure.matrix(entries, right), right, block_banded_lu());
  });
  for (const Int levels : {6, 1, 9, 2}) {
    const RandomSystem system = dry_system(levels);
    EXPECT_TRUE(system.matches(program(system.diagonals(), system.right()), system.right(), solve_with_lapack));
  }
}

TEST_F(Solving, ComplexBands) {
  const auto program = jit([](Field a, Field b) {
    const Field z = make_complex(a, b);
    const Band matrix(K, z, z, {{-1, z}, {0, 4 + z}, {1, conj(z)}});
    return abs(matrix(solve(matrix, z)) - z);
  });
  EXPECT_TRUE(follows(
      program(random_array(DType::f64, {K.range(0, 9)}, 1), random_array(DType::f64, {K.range(0, 9)}, 2)),
      [](Int, Int, Int) { return 0; }, 1e-15));
}

/// The pressure has no diagonal, and the velocity is fixed at both ends, so a pressure must wait for the face above it.
TEST_F(Solving, ASaddlePointIsFilledByEliminationOrder) {
  for (const double viscosity : {0.0, 0.3}) {
    for (const Solver& solver : {Solver(), block_banded_lu()}) {
      const auto program = jit([&](Field p, Field w) {
        BlockMatrix matrix({{"p", p}, {"w", w}}, K);
        matrix.set("w", "w", Band(K, w, w, {{-1, -viscosity}, {0, 1 + w}, {1, -viscosity}}));
        const Field one = cast(1, p.dtype()), inside = where(K == first(p, K), 0, one);
        matrix.set("w", "p", Band(K, w, p, {{-1, -one}, {0, inside}}));
        matrix.set("p", "w", Band(K, p, w, {{0, -inside}, {1, one}}));
        return matrix(solve(matrix, matrix.variables(), solver));
      });
      for (const Int levels : {1, 2, 3, 12}) {
        const Arrays again = program(random_array(DType::f64, {I.range(0, 2), K.range(3, 3 + levels)}, 1),
                                     random_array(DType::f64, {I.range(0, 2), K.range(3, 4 + levels)}, 2));
        for (const auto& variable : {std::pair("p", 1), std::pair("w", 2)}) {
          EXPECT_TRUE(follows(
              again.at(variable.first), [&](Int i, Int, Int k) { return noise(i, 0, k, variable.second); }, 1e-12));
        }
      }
    }
  }
}

TEST_F(Solving, ASurfaceUnknownNeedsNoDiagonal) {
  const RandomSystem system{{{"air", 0, 4}, RandomSystem::surface("flux")},
                            {{"air", "air", {-1, 0, 1}}, {"air", "flux", {0}}, {"flux", "air", {0}}}};
  const Arrays x = system.solve({});
  for (Int i = system.columns.begin; i < system.columns.end; ++i) {
    EXPECT_THAT(multiply(system.dense(i), system.flatten(x, i)),
                testing::Pointwise(testing::DoubleNear(1e-12), system.flatten(system.right(), i)));
  }
}

TEST_F(Solving, AVariableKeepsItsFewerDimensions) {
  for (const Solver& solver : {Solver(), block_banded_lu()}) {
    const auto program = jit([&](const State& right) {
      const Field &u = right.at("u"), &mean = right.at("mean");
      BlockMatrix matrix(right, K);
      matrix.set("time", "time", 2);
      matrix.set("mean", "mean", Band(K, mean, mean, {{-1, 1}, {0, 3}, {1, 1}}));
      matrix.set("u", "u", Band(K, u, u, {{-1, u}, {0, 3}, {1, u}}));
      matrix.set("u", "time", u);
      matrix.set("u", "mean", u);
      const State x = solve(matrix, right, solver);
      return std::pair(x, matrix(x).at("u"));
    });
    const auto [x, u] = program(Arrays{{"time", tabulate(DType::f64, {}, [](Int, Int, Int) { return 3; })},
                                       {"mean", random_array(DType::f64, {K.range(0, 4)}, 1)},
                                       {"u", random_array(DType::f64, {I.range(0, 3), K.range(0, 4)}, 2)}});
    EXPECT_EQ(x.at("time").item<double>(), 1.5);
    EXPECT_EQ(x.at("mean").rank(), 1);
    EXPECT_TRUE(follows(
        u, [](Int i, Int, Int k) { return noise(i, 0, k, 2); }, 1e-14));
  }
}

TEST_F(Solving, RefusalsNameTheBlocks) {
  const auto refusal = [](const RandomSystem& system, const Solver& solver) {
    return message_of<TraceError>([&] { system.solve(solver); });
  };
  const RandomSystem dry = dry_system(4);
  EXPECT_THAT(refusal(dry, banded_lu()), AllOf(HasSubstr("(rho, w)"), HasSubstr("block_banded_lu")));
  EXPECT_THAT(refusal(dry, block_diagonal()), AllOf(HasSubstr("(w, u)"), Not(HasSubstr("(w, w)"))));
  EXPECT_THAT(refusal(dry, block_triangular({"rho", "u"})), HasSubstr("has (rho, w). Use arrowhead"));
  EXPECT_THAT(refusal(moist_system(4), arrowhead({"rho", "rain"})),
              HasSubstr("has (rain, rain), (rho, rain). Use approximate_arrowhead"));
  EXPECT_THAT(refusal(land_system(4), arrowhead({"skin"})), HasSubstr("(air, skin) and (skin, air) is dense"));
  const RandomSystem apart{{{"a", 0, 3}, {"b", 0, 3}}, {{"a", "a", {0}}, {"b", "b", {0}}}};
  EXPECT_THAT(refusal(apart, banded_lu()), HasSubstr("block_diagonal"));

  const RandomSystem crossed{apart.variables, {{"a", "b", {0}}, {"b", "a", {0}}}};
  const RandomSystem unfilled{apart.variables, {{"a", "a", {0}}, {"b", "a", {0}}, {"b", "b", {-1, 1}}}};
  for (const Solver& solver : {Solver(), block_banded_lu()}) {
    EXPECT_THAT(refusal(crossed, solver), HasSubstr("no main diagonal in (a, a), (b, b)"));
    EXPECT_THAT(refusal(unfilled, solver), HasSubstr("no main diagonal in (b, b)"));
  }
}

TEST_F(Solving, MistakesAreExplained) {
  const RandomSystem system = land_system(4);
  for (const Solver& solver : {arrowhead({"sky"}), block_triangular({"sky"})}) {
    EXPECT_THAT(message_of<ArgumentError>([&] { system.solve(solver); }),
                HasSubstr("'sky', which is not among the variables (air, skin, snow, soil)"));
  }
  Solver::Inverse kept;
  const auto solve_for = [&](const std::string& name, bool factors) {
    jit([&](const State& entries, const State& right) {
      if (factors) kept = Solver().factor(system.matrix(entries, right));
      return kept({{name, right.at("air")}});
    })(system.diagonals(), system.right());
  };
  EXPECT_THAT(message_of<ArgumentError>([&] { solve_for("sky", true); }), HasSubstr("right-hand side names 'sky'"));
  EXPECT_THAT(message_of<TraceError>([&] { solve_for("skin", true); }), HasSubstr("'skin' varies along k"));
  solve_for("air", true);
  EXPECT_THAT(message_of<TraceError>([&] { solve_for("air", false); }), HasSubstr("outside its program"));
  const auto oblong = jit([](Field a, Field b) { return solve(Band(K, a, b, {{0, 1}}), a); });
  EXPECT_THAT(message_of<TraceError>([&] { oblong(system.right().at("air"), system.right().at("soil")); }),
              HasSubstr("square"));
}

}  // namespace
}  // namespace squall::test
