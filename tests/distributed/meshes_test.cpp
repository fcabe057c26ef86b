#include "distributed/ranks.hpp"
#include "squall/mesh/generate.hpp"
#include "squall/mesh/operators.hpp"

namespace squall::test {
namespace {

using distributed::all_ranks;
using distributed::distribute;
using distributed::gather;
using distributed::local;
using mesh::Cell;
using mesh::Edge;
using mesh::Vertex;

Array field_on(const Range& elements) {
  std::vector<double> values;
  for (Int n = 0; n < 3 * elements.size(); ++n) values.push_back(noise(n, 0, 0));
  return asarray(std::move(values), {K.range(0, 3), elements});
}

SQUALL_TEST_ON_EACH_BACKEND(Partitions);

TEST_P(Partitions, GiveTheBitsOfTheWholeMeshOnEveryKindOfElement) {
  const auto operators = [](Field f, Field g, const mesh::Fields& m) {
    const Field flow = mesh::normal_gradient(mesh::laplacian(f, m), m);
    return std::array{mesh::divergence(flow, m) + index(Cell), flow, mesh::gradient(g, m) * mesh::curl(flow, m)};
  };
  const bool is_cpu = GetParam() == Backend::cpu;
  for (const mesh::Mesh& whole :
       is_cpu ? std::vector{mesh::icosahedral(7)}
              : std::vector{mesh::icosahedral(7), mesh::lattice(13, 9, {.quads = true, .periodic_x = true})}) {
    const Array f = field_on(whole.cell_area.range(Cell)), g = field_on(whole.vertex_area.range(Vertex));
    use_backend(Backend::interpreter);
    const std::array wanted = jit(operators)(f, g, whole);
    on_ranks({is_cpu ? 2 : 3, GetParam()}, [&](const Communicator& world, Device on) {
      const auto [split, part] = distributed::partition(world, whole.to(on));
      const std::array got = jit(operators)(distribute(f, split).to(on), distribute(g, split).to(on), part);
      for (std::size_t n = 0; n < got.size(); ++n) EXPECT_TRUE(have_same_bits(gather(got[n], all_ranks), wanted[n]));
    });
  }
}

TEST(Partition, IsEvenAndHasShortBorders) {
  const mesh::Mesh whole = mesh::icosahedral(24);
  on_ranks({.size = 4, .is_one_node = false}, [&](const Communicator& world, Device) {
    const auto [split, part] = distributed::partition(world, whole);
    for (const Array& values : {part.cell_area, part.edge_length, part.vertex_area})
      EXPECT_NEAR(4.0 * local(values).size() / values.size(), 1, 0.05);
    const std::vector<double> areas = whole.cell_area.to_vector<double>(),
                              own = local(part.cell_area).to_vector<double>();
    const std::vector<Int> numbers = split.own_indices(Cell).to_vector<Int>();
    for (std::size_t n = 0; n < own.size(); ++n) ASSERT_EQ(own[n], areas[numbers.at(n)]);

    const auto around = jit([](Field f, const Connectivity& c2c) { return sum(f(c2c), c2c.slot); });
    (void)around(part.cell_area, part.c2c);
    log_of(world) = {};
    (void)around(part.cell_area, part.c2c);
    int bytes = 0;
    for (const auto& [rank, count] : log_of(world).sent) bytes += count;
    EXPECT_LE(log_of(world).sent.size(), 3);
    EXPECT_LT(bytes, own.size() * 8 / 8);
  });
}

TEST(Partition, LeavesRanksIdleIfThereAreTooFewCells) {
  const mesh::Mesh whole = mesh::lattice(3, 2, {.quads = true});
  on_ranks({5}, [&](const Communicator& world, Device) {
    const mesh::Mesh part = distributed::partition(world, whole).mesh;
    const auto total = jit([](const mesh::Fields& m) { return sum(sum(m.cell_area(m.e2c), m.e2c.slot)); });
    EXPECT_EQ(total(part).item<double>(), 4.0 * static_cast<double>(whole.num_cells));
  });
}

SQUALL_TEST_ON_EACH_BACKEND(MeshSums);

TEST_P(MeshSums, AreExactWhateverTheOwners) {
  constexpr double infinity = HUGE_VAL, tiny = 0x1p-1074;
  const std::vector<std::pair<std::vector<double>, double>> cases{
      {{1e18, 3, -1e18, 0.25, 1e17, -1e17}, 3.25},
      {{1.7e308, 1.7e308, -1.7e308, -1.6e308, 0, 0}, 1.7e308 - 1.6e308},
      {{tiny, 3 * tiny, -tiny, 0, 0, tiny}, 4 * tiny},
      {{0, 0, 0, 0, 0, 0}, 0},
      {{1, infinity, 2, 3, 4, 5}, infinity},
      {{1, -infinity, 2, 3, 4, 5}, -infinity},
      {{1, infinity, -infinity, 3, 4, 5}, NAN},
      {{1, 2, NAN, 3, 4, 5}, NAN}};
  const auto total = jit([](Field x) { return sum(x); });
  for (const std::vector<int>& owners : {std::vector{0, 0, 0, 0, 0, 0}, {2, 0, 1, 1, 0, 2}}) {
    on_ranks({owners.front() + 1, GetParam()}, [&](const Communicator& world, Device on) {
      const Decomposition split = Decomposition::from_owners(world, {line(owners)});
      for (const auto& [terms, wanted] : cases)
        EXPECT_TRUE(have_same_bits(total(distribute(line(terms, on), split)), asarray(std::vector{wanted}, {})));
    });
  }
}

TEST(Partition, RefusesWhatHasNoOwner) {
  const mesh::Mesh whole = mesh::icosahedral(2);
  on_ranks({2}, [&](const Communicator& world, Device) {
    const distributed::Partition parts = distributed::partition(world, whole);
    const mesh::Mesh& part = parts.mesh;
    EXPECT_THAT(message_of<ArgumentError>(
                    [&] { distributed::from_local(whole.cell_area, ranges_of(whole.cell_area), parts.decomposition); }),
                HasSubstr("has all of cell"));
    EXPECT_THAT(message_of<ArgumentError>(
                    [&] { jit([](Field a, Field b) { return a * b; })(part.cell_area, part.edge_length); }),
                HasSubstr("has cell and edge"));
    EXPECT_THAT(message_of<ArgumentError>([&] { jit([](Field a) { return prod(a); })(part.cell_area); }),
                HasSubstr("cannot multiply reals along cell"));
    EXPECT_THAT(
        message_of<RangeError>([&] { distributed::empty(DType::f32, {Edge.range(0, 121)}, parts.decomposition); }),
        HasSubstr("only [0, 120) has owners"));
    EXPECT_THAT(message_of<ArgumentError>([&] { distributed::partition(world, mesh::icosahedral(2 + world.rank())); }),
                HasSubstr("same mesh"));
  });
}

}  // namespace
}  // namespace squall::test
