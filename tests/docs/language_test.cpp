// Runs the blocks of docs/language.md, which extract.cmake puts in files.
#include "support/support.hpp"

namespace squall::test {
namespace {

namespace page {
#include "language_1.inc"
}

const std::vector<Range> levels{K.range(0, 4)};

TEST(LanguagePage, Diffuses) {
  const Array u = tabulate(DType::f64, {J.range(-2, 3), I.range(-2, 3)}, [](Int i, Int, Int) { return i * i * i * i; });
  EXPECT_EQ(page::diffuse(u, 0.25).item<double>(), 6);
}

TEST(LanguagePage, MakesFaces) {
  const auto program = jit([](Field u) {
#include "language_2.inc"
    return faces;
  });
  EXPECT_THAT(values_of(program(asarray(std::vector{1.0, 3.0, 9.0, 5.0}, levels))), ElementsAre(1, 2, 6, 7, 5));
}

TEST(LanguagePage, Scans) {
  const auto program = jit([](Field rho, Field w, Field top_pressure, Field g, Field dz) {
#include "language_3.inc"
    return std::array{pressure, highest, level};
  });
  const Array values = asarray(std::vector{1.0, 3.0, 9.0, 5.0}, levels);
  const auto results = program(values, values, 100, 10, 0.5);
  EXPECT_THAT(values_of(results[0]), ElementsAre(190, 185, 170, 125));
  EXPECT_THAT(values_of(results[1]), ElementsAre(1, 3, 9, 9));
  EXPECT_THAT(values_of(results[2]), ElementsAre(0, 1, 2, 2));
}

TEST(LanguagePage, FindsRoots) {
  const auto program = jit([](Field a) {
#include "language_4.inc"
    return root;
  });
  EXPECT_NEAR(program(line<double>({2})).item<double>(), std::sqrt(2), 1e-6);
}

TEST(LanguagePage, LooksUp) {
  static const Dim T{"t"}, P{"p"};  // NOLINT(readability-identifier-naming): dimensions are capitals
  const auto program = jit([](Field u, Field table, Field row, Field column, Field cells) {
#include "language_5.inc"
    return std::array{surface, rate, moved[I.range(0, 3)]};
  });
  const std::vector values{1.0, 2.0, 3.0, 4.0, 5.0, 6.0};
  const auto results = program(asarray(values, {K.range(0, 2), I.range(0, 3)}),
                               asarray(values, {T.range(0, 3), P.range(0, 2)}), 2, 0, 1);
  EXPECT_THAT(values_of(results[0]), ElementsAre(1, 2, 3));
  EXPECT_EQ(results[1].item<double>(), 5);
  EXPECT_THAT(values_of(results[2]), ElementsAre(3, 1, 2, 6, 4, 5));
}

TEST(LanguagePage, GathersNeighbours) {
  using mesh::Edge, mesh::Vertex;
  const Range two = Dim{"end"}.range(0, 2), slots = Dim{"around"}.range(0, 2), vertices = Vertex.range(0, 3);
  const int edges = 2;
  const Array ends = asarray(std::vector{0, 1, 1, 2}, {Edge.range(0, edges), two});
  const Array around = asarray(std::vector{0, -1, 0, 1, -1, 1}, {vertices, slots});
#include "language_6.inc"
  const Array sign = asarray(std::vector{1.0, 9.0, -1.0, 1.0, 9.0, -1.0}, {vertices, slots});
  EXPECT_THAT(values_of(nabla(asarray(std::vector{2.0, 4.0, 10.0}, {vertices}), 3, sign, 2, e2v, v2e)),
              ElementsAre(4.5, 6, -10.5));
}

}  // namespace
}  // namespace squall::test
