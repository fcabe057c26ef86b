// Random programs must give the same bits on any decomposition as on one rank. SQUALL_TEST_SEEDS sets how many are
// tried.
#include "distributed/ranks.hpp"
#include "graph/op.hpp"
#include "property/random_mesh.hpp"
#include "runtime/environment.hpp"

namespace squall::test {
namespace {

using distributed::distribute;

class SpreadTrial {
 public:
  enum class Kind { grid, table_on_grid, mesh };

  SpreadTrial(std::uint64_t seed, Kind kind) : seed_(seed), dice_(seed * 11 + 3), kind_(kind) {
    std::vector<Range> ranges;
    for (const Dim dim : dice_.pick<std::vector<Dim>>({{K, J, I}, {I, K, J}, {K, I}, {I, J}, {K}})) {
      const Int begin = kind == Kind::grid ? dice_.between(-20, 3) : dice_.between(2, 4);
      ranges.push_back(dim.range(begin, begin + (ranges.empty() ? dice_.between(20, 70) : dice_.between(3, 17))));
    }
    for (int n = 0; n < 4; ++n) {
      std::vector<Range> some;
      for (const Range& range : ranges) {
        const std::array halo{dice_.between(0, 2), dice_.between(0, 2)};
        if (n == 0) some.push_back(range);
        if (n > 0 && !dice_.one_in(5)) some.push_back(range.dim.range(range.begin - halo[0], range.end + halo[1]));
      }
      const DType dtype = n > 0 && dice_.one_in(3) ? static_cast<DType>(dice_.between(0, static_cast<int>(DType::c128)))
                                                   : dice_.pick<DType>({DType::f32, DType::f64});
      const auto value = [&](Int i, Int j, Int k) {
        const double x = noise(i, j, k, static_cast<int>(seed) + n);
        return dtype == DType::boolean ? std::round(x) : (x - 0.4) * (graph::is_integer(dtype) ? 20 : 3.1);
      };
      inputs_.push_back(tabulate(dtype, some, value));
      is_spread_.push_back(n == 0 || !dice_.one_in(4));
    }
    if (kind != Kind::grid) mesh_ = random_mesh(dice_, ranges.front());
    kind == Kind::mesh ? choose_owners(ranges.front()) : choose_cuts(ranges);
    choices_ = random_choices(dice_);
    is_in_place_ = dice_.one_in(2);
  }

  /// False if the program is not valid, or is refused on split dimensions.
  bool check(Backend backend) {
    std::vector<Array> wanted;
    try {
      wanted = reference();
    } catch (const RangeError&) {
      return false;
    } catch (const TraceError&) {
      return false;
    } catch (const ArgumentError& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("split between the ranks|one kind of element"));
      return false;
    }
    try {
      const std::vector<Array> got = on_all(backend, ranks_, cuts_, owners_);
      for (std::size_t n = 0; n < got.size(); ++n)
        EXPECT_TRUE(have_same_bits(got[n], wanted[n])) << "seed " << seed_ << ", result " << n;
    } catch (const ArgumentError& error) {
      EXPECT_THAT(error.what(), HasSubstr("split between the ranks")) << "seed " << seed_;
      return false;
    }
    return true;
  }

 private:
  void choose_cuts(std::vector<Range> ranges) {
    while (ranges.size() > 1 && dice_.one_in(2)) ranges.pop_back();
    for (const Range& range : ranges) {
      std::vector<Int> bounds{range.begin, range.end};
      for (int more = dice_.between(cuts_.empty() ? 1 : 0, ranges.size() == 1 ? 4 : 2); more > 0 && ranks_ < 5; --more)
        bounds.push_back(range.begin + dice_.between(0, static_cast<int>(range.size())));
      std::ranges::sort(bounds);
      ranks_ *= static_cast<int>(bounds.size()) - 1;
      cuts_.push_back({range.dim, bounds});
    }
  }

  void choose_owners(const Range& vertices) {
    ranks_ = dice_.between(2, 4);
    const Dim edge = mesh_.front().to;
    for (const Range& range :
         {vertices.dim.range(0, vertices.end + 2), edge.range(0, mesh_[1].table().range(edge).end)}) {
      std::vector<int> owners;
      const int run = dice_.pick<int>({1, 5, 30});
      for (Int n = 0; n < range.end; ++n)
        owners.push_back(owners.empty() || dice_.one_in(run) ? dice_.between(0, ranks_ - 1) : owners.back());
      owners_.push_back(asarray(std::move(owners), {range}));
    }
  }

  std::vector<Array> call(const std::vector<Array>& in) const {
    const auto program =
        jit([&](Field a, Field b, Field c, Field d, Field x, Field n, const std::vector<Connectivity>& mesh) {
          return random_program(seed_, {a, x, n, b, c, d}, mesh);
        });
    std::vector<Array> results = program(in[0], in[1], in[2], in[3], 0.3, 2, mesh_);
    Array over = in[0];
    for (const Range& range : results[0].ranges()) {
      if (!over.has(range.dim) || range.begin < over.range(range.dim).begin || range.end > over.range(range.dim).end)
        return results;
      over = over[range];
    }
    if (!is_in_place_ || over.dtype() != results[0].dtype()) return results;
    results[0] = over;
    program.into(results, in[0], in[1], in[2], in[3], 0.3, 2, mesh_);
    results[0] = in[0];
    return results;
  }

  /// Sums over a mesh have other bits than without a decomposition, so there one rank is the reference.
  std::vector<Array> reference() const {
    std::vector<Array> copies, owners;
    if (kind_ == Kind::mesh) {
      for (const Array& along : owners_) fill(owners.emplace_back(empty_like(along)), 0);
      return on_all(Backend::interpreter, 1, {}, owners);
    }
    use_backend(Backend::interpreter);
    for (const Array& input : inputs_) copy(copies.emplace_back(empty_like(input)), input);
    return call(copies);
  }

  std::vector<Array> on_all(Backend backend, int ranks, const std::vector<distributed::Cuts>& cuts,
                            const std::vector<Array>& owners) const {
    std::vector<Array> gathered;
    on_ranks({ranks, backend, choices_, backend == Backend::gpu && seed_ % 2 == 0},
             [&](const Communicator& world, Device device) {
               const Decomposition split =
                   cuts.empty() ? Decomposition::from_owners(world, owners) : Decomposition::from_cuts(world, cuts);
               std::vector<Array> in;
               for (const Array& input : inputs_)
                 in.push_back((is_spread_[in.size()] ? distribute(input, split) : input).to(device));
               for (const Array& result : call(in)) {
                 const Array whole = distributed::gather(result, ranks - 1);
                 if (world.rank() == ranks - 1) gathered.push_back(whole);
               }
             });
    return gathered;
  }

  std::uint64_t seed_;
  Dice dice_;
  Kind kind_;
  std::vector<Array> inputs_, owners_;
  std::vector<bool> is_spread_;
  std::vector<Connectivity> mesh_;
  std::vector<distributed::Cuts> cuts_;
  int ranks_ = 1;
  schedule::Choices choices_;
  bool is_in_place_;
};

SQUALL_TEST_ON_EACH_BACKEND(RandomDecompositions);

void try_programs(Backend backend, SpreadTrial::Kind kind, int interpreted, int compiled) {
  const std::optional<std::string> chosen = runtime::environment("SQUALL_TEST_SEEDS");
  const int wanted = chosen ? std::stoi(*chosen) : backend == Backend::interpreter ? interpreted : compiled;
  int done = 0;
  for (int seed = 0; done < wanted && seed < 100 + 20 * wanted && !testing::Test::HasFailure(); ++seed)
    done += SpreadTrial(seed, kind).check(backend) ? 1 : 0;
  EXPECT_EQ(done, wanted);
}

TEST_P(RandomDecompositions, OfGridsChangeNoBit) { try_programs(GetParam(), SpreadTrial::Kind::grid, 60, 4); }
TEST_P(RandomDecompositions, OfGridsWithTablesChangeNoBit) {
  try_programs(GetParam(), SpreadTrial::Kind::table_on_grid, 15, 1);
}
TEST_P(RandomDecompositions, OfMeshesChangeNoBit) { try_programs(GetParam(), SpreadTrial::Kind::mesh, 30, 3); }

}  // namespace
}  // namespace squall::test
