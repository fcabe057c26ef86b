#include <complex>
#include <random>

#include "support/support.hpp"

namespace squall::test {
namespace {

// Vertices lie along i, and edges along j, so that the shared helpers fill and check their fields.
const Dim& Vertex = I;
const Dim& Edge = J;
const Dim End{"end"}, Around{"around"}, Other{"other"}, Axis{"axis"};

/// Random edges between 37 vertices, of which the last has none. Absent neighbours stand in any slot.
struct Web {
  static constexpr Int vertices = 37, width = 7, levels = 11;

  Web() {
    std::mt19937 random(5);  // NOLINT(cert-msc51-cpp)
    around.assign(vertices * width, -1);
    for (int attempt = 0; attempt < 150; ++attempt) {
      const std::array<Int, 2> pair{Int(random() % (vertices - 1)), Int(random() % (vertices - 1))};
      const std::array<Int, 2> places{pair[0] * width + Int(random() % width), pair[1] * width + Int(random() % width)};
      if (pair[0] == pair[1] || around[places[0]] >= 0 || around[places[1]] >= 0) continue;
      around[places[0]] = around[places[1]] = edges++;
      ends.insert(ends.end(), pair.begin(), pair.end());
    }
    e2v = Connectivity(asarray(ends, {Edge.range(0, edges), End.range(0, 2)}), Edge, Vertex.range(0, vertices));
    v2e = Connectivity(asarray(around, {Vertex.range(0, vertices), Around.range(0, width)}), Vertex, Edge);
  }

  Int end(Int edge, Int slot) const { return ends[2 * edge + slot]; }
  /// Folds `term(edge, slot)` over the edges of a vertex.
  template <class Term, class Combine = std::plus<>>
  double fold(Int vertex, Term term, double total = 0, Combine combine = {}) const {
    for (Int slot = 0; slot < width; ++slot) {
      if (const Int edge = around[vertex * width + slot]; edge >= 0) total = combine(total, term(edge, slot));
    }
    return total;
  }

  Array on_vertices(int seed, Device device) const {
    return random_array(DType::f64, {K.range(0, levels), Vertex.range(0, vertices)}, seed, device);
  }
  Array on_edges(int seed, Device device) const {
    return random_array(DType::f64, {K.range(0, levels), Edge.range(0, edges)}, seed, device);
  }
  /// Along k it has the slots, until a program renames that.
  Array per_slot(int seed, Device device) const {
    const Array values = random_array(DType::f64, {K.range(0, width), Vertex.range(0, vertices)}, seed, device);
    return jit([](Field x) { return rename(x, K, Around); })(values);
  }

  Int edges = 0;
  std::vector<Int> ends, around;
  Connectivity e2v, v2e;
};

const Web& web() {
  static const Web made;
  return made;
}

double at_vertex(Int vertex, Int level, int seed) { return noise(vertex, 0, level, seed); }
double at_edge(Int edge, Int level, int seed) { return noise(0, edge, level, seed); }

Field nabla(Field p, Field s, Field sign, Field volume, const Connectivity& e2v, const Connectivity& v2e) {
  const Field z = sum(p(e2v), e2v.slot) / 2 * s;
  return sum(sign * z(v2e), v2e.slot) / volume;
}

double plain_nabla(Int vertex, Int, Int level) {
  const auto term = [&](Int edge, Int slot) {
    const double ends = at_vertex(web().end(edge, 0), level, 1) + at_vertex(web().end(edge, 1), level, 1);
    return at_vertex(vertex, slot, 3) * (ends / 2 * at_edge(edge, level, 2));
  };
  return web().fold(vertex, term) / at_vertex(vertex, 0, 4);
}

SQUALL_TEST_ON_EACH_BACKEND(Gathers);

TEST_P(Gathers, FindTheSameNeighboursOnEveryLevelOfLongRowsInAnyOrder) {
  constexpr Int count = 1301;
  // Stretches of neighbours that follow each other, that are near each other, and that lie anywhere.
  const auto neighbour = [](Int i) { return i < 400 ? i + 3 : i < 800 ? i ^ 5 : i % 17 == 0 ? -1 : i * 577 % count; };
  std::vector<Int> entries(count);
  for (Int i = 0; i < count; ++i) entries[i] = neighbour(i);
  const Range vertices = Vertex.range(0, count);
  const Connectivity other(asarray(entries, {vertices, Other.range(0, 1)}), Vertex, vertices);
  const auto program = jit([](Field u, Field weight, const Connectivity& next) {
    return where(Vertex < 707, weight, 2 * periodic(weight, Vertex)(Vertex + 21)) * u(next[0]);
  });
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Array u = random_array(dtype, {J.range(0, 6), K.range(-1, 10), vertices}, 1, device);
    const Array weight = tabulate(
        dtype, {vertices}, [](Int i, Int, Int) { return i % 7; }, device);
    EXPECT_TRUE(follows(program(u, weight, other), [&](Int i, Int j, Int k) {
      return neighbour(i) < 0 ? 0 : noise(neighbour(i), j, k, 1) * (i < 707 ? i % 7 : 2 * ((i + 21) % count % 7));
    }));
  }
}

TEST_P(Gathers, TwoStagesGiveTheBitsOfPlainLoopsInEitherLayout) {
  const Web& mesh = web();
  const Array volume = random_array(DType::f64, {Vertex.range(0, Web::vertices)}, 4, device);
  const auto program = jit(nabla);
  const Array result = program(mesh.on_vertices(1, device), mesh.on_edges(2, device), mesh.per_slot(3, device), volume,
                               mesh.e2v, mesh.v2e);
  EXPECT_TRUE(follows(result, plain_nabla));
  EXPECT_THAT(ranges_of(result), ElementsAre(K.range(0, Web::levels), Vertex.range(0, Web::vertices)));

  const Array p = random_array(DType::f64, {Vertex.range(0, Web::vertices), K.range(0, 12)}, 1, device);
  const Array s = random_array(DType::f64, {Edge.range(0, mesh.edges), K.range(0, 12)}, 2, device);
  EXPECT_TRUE(follows(program(p, s, mesh.per_slot(3, device), volume, mesh.e2v, mesh.v2e), plain_nabla));
}

TEST_P(Gathers, AResultKeepsItsModelsLayoutWithEdgesInPlaceOfVertices) {
  const auto difference = jit([](const Connectivity& e2v, Field p) { return p(e2v[1]) - p(e2v[0]); });
  const auto wanted = [](Int, Int edge, Int level) {
    return at_vertex(web().end(edge, 1), level, 1) - at_vertex(web().end(edge, 0), level, 1);
  };
  const Array slowest = difference(web().e2v, web().on_vertices(1, device));
  EXPECT_TRUE(follows(slowest, wanted));
  EXPECT_THAT(slowest.strides(), ElementsAre(web().edges, 1));
  const Array fastest =
      difference(web().e2v, random_array(DType::f64, {Vertex.range(0, Web::vertices), K.range(0, 5)}, 1, device));
  EXPECT_TRUE(follows(fastest, wanted));
  EXPECT_THAT(ranges_of(fastest), ElementsAre(Edge.range(0, web().edges), K.range(0, 5)));
  EXPECT_THAT(fastest.strides(), ElementsAre(5, 1));
}

TEST_P(Gathers, AbsentNeighboursReadZeroAndShowInPresent) {
  const auto [values, present] = jit([](Field z, const Connectivity& v2e) {
    return std::pair(rename(z(v2e), Around, K), rename(v2e.present(), Around, K));
  })(random_array(DType::f32, {Edge.range(0, web().edges)}, 1, device), web().v2e);
  const auto edge_of = [](Int vertex, Int slot) { return web().around[vertex * Web::width + slot]; };
  EXPECT_TRUE(follows(values, [&](Int i, Int, Int n) { return edge_of(i, n) < 0 ? 0 : at_edge(edge_of(i, n), 0, 1); }));
  EXPECT_TRUE(follows(present, [&](Int i, Int, Int n) { return edge_of(i, n) >= 0; }));
}

TEST_P(Gathers, EveryReductionSkipsAbsentNeighbours) {
  const auto results = jit([](Field z, const Connectivity& v2e) {
    const Field near = z(v2e) + 1, slot = v2e.present();
    return std::vector{sum(1 / z(v2e), Around), prod(near, Around),      min(near, Around),
                       max(-near, Around),      any(near < 1.1, Around), all(near > 1, Around),
                       max(near < 1, Around),   sum(near > 0, Around),   sum(near, Around) / sum(slot, Around)};
  })(web().on_edges(1, device), web().v2e);
  const auto check = [&](int n, auto term, double start, auto combine) {
    EXPECT_TRUE(follows(results[n], [&](Int i, Int, Int k) {
      return web().fold(
          i, [&](Int edge, Int) { return term(at_edge(edge, k, 1)); }, start, combine);
    })) << n;
  };
  const auto least = [](double a, double b) { return std::min(a, b); };
  const auto most = [](double a, double b) { return std::max(a, b); };
  check(
      0, [](double z) { return 1 / z; }, 0, std::plus());
  check(
      1, [](double z) { return z + 1; }, 1, std::multiplies());
  check(
      2, [](double z) { return z + 1; }, HUGE_VAL, least);
  check(
      3, [](double z) { return -(z + 1); }, -HUGE_VAL, most);
  check(
      4, [](double z) { return z + 1 < 1.1; }, 0, most);
  check(
      5, [](double z) { return z > 0; }, 1, least);
  check(
      6, [](double) { return 0; }, 0, most);
  check(
      7, [](double) { return 1; }, 0, std::plus());
  EXPECT_TRUE(std::isnan(values_of(results[8]).back()));
}

TEST_P(Gathers, WhatAnAbsentSlotHoldsIsNeverAdded) {
  const auto total = jit([](Field weights, const Connectivity& v2e) {
    return sum(where(v2e.present(), weights, std::nan("")), v2e.slot);
  });
  const auto plain = jit([](Field weights, const Connectivity& v2e) { return sum(weights, v2e.slot); });
  const auto wanted = [](Int i, Int, Int) { return web().fold(i, [&](Int, Int n) { return at_vertex(i, n, 3); }); };
  EXPECT_TRUE(follows(total(web().per_slot(3, device), web().v2e), wanted));
  EXPECT_TRUE(follows(plain(web().per_slot(3, device), web().v2e), wanted));
}

TEST_P(Gathers, ChainsReduceInEitherOrderOrAtOnce) {
  const auto results = jit([](Field z, const Connectivity& e2v, const Connectivity& v2e) {
    const Field far = z(v2e)(e2v) + 1;
    return std::vector{sum(sum(far, Around), End), sum(sum(far, End), Around), sum(far, {End, Around}),
                       sum(sum(z(v2e) + 1, Around)(e2v), End)};
  })(web().on_edges(1, device), web().e2v, web().v2e);
  for (const Array& result : results) {
    EXPECT_TRUE(follows(
        result,
        [](Int, Int edge, Int k) {
          const auto term = [&](Int other, Int) { return at_edge(other, k, 1) + 1; };
          return web().fold(web().end(edge, 0), term) + web().fold(web().end(edge, 1), term);
        },
        1e-13));
  }
}

TEST_P(Gathers, ARenamedSlotStillSkipsItsAbsentNeighbours) {
  const Array result = jit([](Field z, const Connectivity& e2v, const Connectivity& v2e) {
    const Field inner = rename(z(v2e), Around, Other)(e2v[0])(v2e);
    return sum(sum(inner + 1, Other), Around);
  })(web().on_edges(1, device), web().e2v, web().v2e);
  EXPECT_TRUE(follows(result, [](Int i, Int, Int k) {
    return web().fold(i, [&](Int edge, Int) {
      return web().fold(web().end(edge, 0), [&](Int other, Int) { return at_edge(other, k, 1) + 1; });
    });
  }));
}

TEST_P(Gathers, AbsenceMovesWithTheValues) {
  const auto results = jit([](Field z, const Connectivity& v2e) {
    const Field near = z(v2e) + 1, some = near[Vertex.range(0, 6)];
    return std::vector{sum(periodic(some, Vertex)(Vertex + 1), Around),
                       sum(take(some, Vertex, index(Vertex) + 1)[Vertex.range(0, 6)], Around),
                       sum(where(Vertex == 0, near, near(Vertex - 1)), Around),
                       sum(take(near, Around, 6 - index(Around))[Around.range(0, 7)], Around),
                       sum(periodic(near[Around.range(0, 3)], Around)(Around + 1), Around),
                       sum(where(K < 2, near, 5), Around)};
  })(web().on_edges(1, device), web().v2e);
  const auto total = [](Int i, Int k, Int slots = Web::width) {
    return web().fold(i, [&](Int j, Int slot) { return slot < slots ? at_edge(j, k, 1) + 1 : 0; });
  };
  EXPECT_TRUE(follows(results[0], [&](Int i, Int, Int k) { return total((i + 1) % 6, k); }));
  EXPECT_TRUE(follows(results[1], [&](Int i, Int, Int k) { return total(std::min<Int>(i + 1, 5), k); }));
  EXPECT_TRUE(follows(results[2], [&](Int i, Int, Int k) { return total(std::max<Int>(i - 1, 0), k); }));
  EXPECT_EQ(results[2].range(Vertex), Vertex.range(0, Web::vertices + 1));
  EXPECT_TRUE(follows(results[3], [&](Int i, Int, Int k) { return total(i, k); }));
  EXPECT_TRUE(follows(results[4], [&](Int i, Int, Int k) { return total(i, k, 3); }));
  EXPECT_TRUE(follows(
      results[5], [&](Int i, Int, Int k) { return k < 2 ? total(i, k) : web().fold(i, [](Int, Int) { return 5; }); }));
}

TEST_P(Gathers, OfTablesThatShareASlotEachDecidesForItsOwnValues) {
  const std::vector ranges{Vertex.range(0, 2), Around.range(0, 2)};
  const Connectivity a(asarray(std::vector{0, -1, 1, 2}, ranges), Vertex, Edge);
  const Connectivity b(asarray(std::vector{-1, 2, -1, -1}, ranges), Vertex, Edge);
  const auto results = jit([](Field z, Field w, const Connectivity& first, const Connectivity& second) {
    return std::vector{sum(where(Vertex == 0, z(second), z(first)) + 1, Around),
                       sum(where(second.present(), z(second), z(first)) + 1, Around), sum(w, Around),
                       all(first.present(), Around), sum(!second.present(), Around)};
  })(asarray(std::vector{10, 100, 1000}, {Edge.range(0, 3)}).to(device),
     asarray(std::vector{1, 2, 4, 8}, ranges).to(device), a, b);
  EXPECT_THAT(values_of(results[0]), ElementsAre(1001, 1102));
  EXPECT_THAT(values_of(results[1]), ElementsAre(1012, 1102));
  EXPECT_THAT(values_of(results[2]), ElementsAre(1, 12));
  EXPECT_THAT(values_of(results[3]), ElementsAre(0, 1));
  EXPECT_THAT(values_of(results[4]), ElementsAre(1, 2));
}

TEST_P(Gathers, TablesThatDoNotLeadBackAreFollowedAsTheyAre) {
  const auto program = jit([](Field p, const Connectivity& e2v, const Connectivity& v2e) {
    return sum((p(e2v[1]) - 3 * p(e2v[0]))(v2e), v2e.slot);
  });
  std::vector<Int> ends = web().ends;
  for (int round = 0; round < 2; ++round, ends[6] = ends[7] = Web::vertices - 1) {
    const Connectivity e2v(asarray(ends, {Edge.range(0, web().edges), End.range(0, 2)}), Edge, Vertex);
    EXPECT_TRUE(follows(program(web().on_vertices(1, device), e2v, web().v2e), [&](Int i, Int, Int k) {
      return web().fold(
          i, [&](Int j, Int) { return at_vertex(ends[2 * j + 1], k, 1) - 3 * at_vertex(ends[2 * j], k, 1); });
    }));
  }
}

TEST_P(Gathers, MixWithShiftsScansAndVectors) {
  const Array normal = asarray(std::vector{0.5, -2.0, 3.0}, {Axis.range(0, 3)}).to(device);
  const Array result = jit([](Field z, Field n, const Connectivity& v2e) {
    const Field rise = (clamp(z, K)(K + 1) - z) * n;
    const Field below = scan(
        K, [](Field total, Field x) { return total + x; }, 0, sum(sum(rise(v2e), v2e.slot) * n, Axis));
    return where(K == 0, -1, below(K - 1))[K.range(0, Web::levels)];
  })(web().on_edges(1, device), normal, web().v2e);
  EXPECT_TRUE(follows(
      result,
      [](Int i, Int, Int k) {
        return k == 0 ? -1 : 13.25 * web().fold(i, [&](Int j, Int) { return at_edge(j, k, 1) - at_edge(j, 0, 1); });
      },
      1e-12));
}

TEST_P(Gathers, ComplexValuesAndTotalsSkipAbsentNeighboursToo) {
  const auto [product, total] = jit([](Field one, Field z, const Connectivity& v2e) {
    const Field near = (z + one)(v2e);
    return std::pair(real(prod(near, Around)), sum(1 + 0 * real(near)));
  })(std::complex(1.0, 0.0), web().on_edges(1, device), web().v2e);
  EXPECT_TRUE(follows(product, [](Int i, Int, Int k) {
    return web().fold(
        i, [&](Int j, Int) { return at_edge(j, k, 1) + 1; }, 1, std::multiplies());
  }));
  EXPECT_EQ(total.item<double>(), 2 * web().edges * Web::levels);
}

TEST_P(Gathers, InPlaceEveryNeighbourIsReadAsItWas) {
  const Array p = web().on_vertices(1, device);
  jit([](Field x, const Connectivity& e2v, const Connectivity& v2e) {
    return sum(max(x(e2v), End)(v2e), Around);
  }).into(p, p, web().e2v, web().v2e);
  EXPECT_TRUE(follows(p, [](Int i, Int, Int k) {
    return web().fold(
        i, [&](Int j, Int) { return std::max(at_vertex(web().end(j, 0), k, 1), at_vertex(web().end(j, 1), k, 1)); });
  }));
}

TEST_P(Gathers, PartOfTheRowsNeedsOnlyTheirNeighbours) {
  const Connectivity next(asarray(std::vector{5, 6, 7, -1, 8, 7, 0, 30}, {Vertex.range(0, 4), Around.range(0, 2)}),
                          Vertex, Vertex);
  const auto program = jit("near", {"p", "next"}, [](Field p, const Connectivity& v2v) { return sum(p(v2v), Around); });
  const Array p = asarray(std::vector{1, 10, 100, 1000}, {Vertex.range(5, 9)}).to(device);
  const Array out = empty(DType::i64, {Vertex.range(0, 3)}, device);
  program.into(out, p, next);
  EXPECT_THAT(values_of(out), ElementsAre(11, 100, 1100));
  EXPECT_THAT(message_of<RangeError>([&] { program(p, next); }),
              HasSubstr("argument 'p' is too small along i: computing [0, 4) reads [0, 31), but it covers [5, 9)."));
}

TEST_P(Gathers, ManyMeshesShareAFewKernels) {
  const auto program = jit([](Field p, const Connectivity& v2v) { return sum(p(v2v), Around); });
  const int before = program::hooks().compilations;
  for (Int size = 20; size < 40; ++size) {
    std::vector<Int> ring;
    for (Int i = 0; i < size; ++i) ring.insert(ring.end(), {(i + 3) % size, i * 7 % size});
    const Connectivity v2v(asarray(ring, {Vertex.range(0, size), Around.range(1, 3)}), Vertex, Vertex);
    const Array p = random_array(DType::f32, {K.range(0, size - 9), Vertex.range(0, size)}, 1, device);
    EXPECT_TRUE(follows(program(p, v2v), [&](Int i, Int, Int k) {
      return at_vertex((i + 3) % size, k, 1) + at_vertex(i * 7 % size, k, 1);
    }));
  }
  EXPECT_LE(program::hooks().compilations - before, 7);
}

TEST(Connectivity, KeepsItsOwnCopyInOneLayout) {
  std::vector<std::int16_t> entries{1, 2, -1, 0, 0, 1};
  const Connectivity v2v(asarray(entries, {Around.range(0, 2), Vertex.range(0, 3)}), Vertex, Vertex);
  entries.assign(6, 99);
  EXPECT_EQ(v2v.slot, Around);
  EXPECT_TRUE(v2v.table().is_read_only());
  EXPECT_THAT(v2v.table().to_vector<std::int32_t>(), ElementsAre(1, 0, 2, 0, -1, 1));
}

TEST_P(Gathers, IndicesMayNeed64Bits) {
  constexpr Int far = Int{1} << 40;
  const Connectivity v2e(asarray(std::vector<Int>{far + 1, far, -1, far + 2}, {Vertex.range(0, 2), Around.range(0, 2)}),
                         Vertex, Edge);
  const Array z = asarray(std::vector{1.0, 10.0, 100.0}, {Edge.range(far, far + 3)}).to(device);
  EXPECT_THAT(values_of(jit([](Field x, const Connectivity& c) { return sum(x(c), c.slot); })(z, v2e)),
              ElementsAre(11, 100));
}

TEST(Connectivity, AWrongTableIsRefusedWithItsEntry) {
  const auto refusal = [](auto entries, const std::vector<Range>& ranges) {
    return message_of<ArgumentError>([&] { Connectivity(asarray(entries, ranges), Vertex, Edge.range(0, 5)); });
  };
  const std::vector ranges{Vertex.range(0, 2), Around.range(0, 2)};
  EXPECT_EQ(refusal(std::vector{0, 1, 5, 2}, ranges),
            "Connectivity: the table has 5 at i 1, around 0, but an entry must be -1 for an absent neighbour, or an "
            "index of j in [0, 5)");
  EXPECT_THAT(refusal(std::vector{0, -999, 1, 2}, ranges), HasSubstr("has -999 at i 0, around 1"));
  EXPECT_THAT(refusal(std::vector<std::uint64_t>{0, ~0ULL, 1, 2}, ranges), HasSubstr("has 18446744073709551615"));
  EXPECT_THAT(refusal(std::vector{0.0, 1.0, 2.0, 3.0}, ranges), HasSubstr("holds f64, but must hold integers"));
  EXPECT_THAT(refusal(std::vector{0, 1}, {Vertex.range(0, 2)}), HasSubstr("needs two dimensions, i and a slot"));
  EXPECT_THAT(refusal(std::vector{0}, {Vertex.range(0, 1), Edge.range(0, 1)}), HasSubstr("cannot be called j"));
  EXPECT_THAT(refusal(std::vector(129, 0), {Vertex.range(0, 1), Around.range(0, 129)}), HasSubstr("at most 128 slots"));
}

TEST(Connectivity, WrongUsesSayWhatToDo) {
  const Array p = web().on_vertices(1, {});
  const auto run = [&](auto function) {
    return message_of<Error>([&] { jit("f", {"p", "e2v", "v2e"}, function)(p, web().e2v, web().v2e); });
  };
  using Table = const Connectivity&;
  EXPECT_EQ(run([](Field x, Table, Table v2e) { return x(v2e); }),
            "f: argument 'v2e' leads from i to j, so it needs a field on j, but got one on (k, i)");
  EXPECT_THAT(run([](Field x, Table e2v, Table v2e) { return x(e2v)(v2e)(e2v); }),
              HasSubstr("rename(field, end, other)"));
  EXPECT_THAT(run([](Field x, Table e2v, Table) {
                return scan(
                    K, [&](Field total, Field level) { return total + level(e2v[0]); }, 0, x);
              }),
              HasSubstr("an input on i, but its carry is on j. Gather before the scan."));
  EXPECT_THAT(run([](Field x, Table, Table) { return x(web().e2v); }), HasSubstr("pass it as an argument"));
  EXPECT_THAT(run([](Field x, Table e2v, Table) { return x(e2v[2]); }), HasSubstr("no slot 2: end covers [0, 2)"));
  EXPECT_THAT(message_of<ArgumentError>([&] { jit([](Field x, Table) { return x; })(p, Connectivity()); }),
              HasSubstr("before it was given a table"));
}

}  // namespace
}  // namespace squall::test
