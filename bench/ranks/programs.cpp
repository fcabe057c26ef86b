// Weak scaling: each rank's part is the same however many there are. The peer is the same program on an array of that
// size, on all ranks at once, so it shares the memory's bandwidth as much, but sends nothing.
#include <cmath>

#include "diffusion.hpp"
#include "ranks/cases.hpp"
#include "runtime/cpu.hpp"

namespace squall::bench {
namespace {

constexpr std::int64_t levels = 80;
constexpr const char* alone = "the same size alone";

Field periodic_hdiff(Field u) { return hdiff(periodic(periodic(u, I), J), 0.025); }

void require(bool is_right, const std::string& name) {
  if (!is_right) throw Error(name + " differs between the distributed array and the plain one");
}

/// The field repeats from block to block, so each block's result is that of one block alone.
void time_grid(const Stopwatch& watch, const std::string& name, const std::vector<int>& parts,
               std::vector<Timed>& all) {
  const std::int64_t side = watch.device.is_gpu() ? 1024 : 256;
  const std::vector<Range> whole{K.range(0, levels), J.range(0, side * parts[0]), I.range(0, side * parts[1])};
  const distributed::Decomposition split(watch.world, {whole[1], whole[2]}, parts);
  const Array u = distributed::empty(DType::f64, whole, split, watch.device), next = empty_like(u);
  const Array block = empty_like(distributed::local(u)), next_block = empty_like(block);
  const auto set = jit(
      [&] { return cast<double>((index(K) * 7 + index(J) % side * 31 + index(I) % side * 17) * 2654435761 % 1009); });
  set.into(u), set.into(block);

  const auto hdiff = jit("hdiff", periodic_hdiff);
  hdiff.into(next, u), hdiff.into(next_block, block);
  require(jit([](Field a, Field b) { return squall::all(a == b); })(distributed::local(next), next_block).item<bool>(),
          name);
  const auto [ms, peer_ms] = watch.time([&] { hdiff.into(next, u); }, [&] { hdiff.into(next_block, block); });
  all.push_back({"hdiff/" + name, 0, ms, alone, peer_ms});

  const auto total = jit("total", [](Field x) { return sum(x * x); });
  require(total(u).item<double>() == watch.world.size() * total(block).item<double>(), "the sum");
  const auto [sum_ms, peer_sum_ms] =
      watch.time([&] { (void)total(u).item<double>(); }, [&] { (void)total(block).item<double>(); });
  all.push_back({"sum/" + name, 0, sum_ms, alone, peer_sum_ms});
}

Timed time_mesh(const Stopwatch& watch) {
  using mesh::Cell;
  const double one = watch.device.is_gpu() ? 256 : 64;
  const auto sphere = [&](int ranks) {
    return mesh::renumber(mesh::icosahedral(std::llround(one * std::sqrt(ranks)))).mesh;
  };
  const mesh::Mesh own = sphere(1).to(watch.device), whole = sphere(watch.world.size());
  const auto [split, part] = distributed::partition(watch.world, whole);
  const mesh::Mesh spread = part.to(watch.device);
  const auto field = jit([](Field area) { return sin(area * 1e7 + index(K)[K.range(0, levels)]); });
  const auto smooth = jit("laplacian", [](Field f, const mesh::Fields& mesh) { return mesh::laplacian(f, mesh); });
  const Array f = field(spread.cell_area), next = smooth(f, spread), plain = field(own.cell_area),
              next_plain = smooth(plain, own);

  const Range top = K.range(levels - 1, levels);
  const Array wanted = smooth(distributed::gather(f[top], distributed::all_ranks), whole);
  require(distributed::gather(next[top], distributed::all_ranks).to_vector<double>() == wanted.to_vector<double>(),
          "the Laplacian");
  const auto [ms, peer_ms] =
      watch.time([&] { smooth.into(next, f, spread); }, [&] { smooth.into(next_plain, plain, own); });
  return {"laplacian/mesh", 0, ms, alone, peer_ms};
}

}  // namespace

std::vector<Timed> time_programs(const Stopwatch& watch) {
  const runtime::cpu::ThreadLimit one_core_each(1);
  std::vector<Timed> all;
  const int ranks = watch.world.size();
  int rows = static_cast<int>(std::sqrt(ranks));
  while (ranks % rows != 0) --rows;
  time_grid(watch, "rows", {ranks, 1}, all);
  if (ranks > 1) time_grid(watch, rows > 1 ? "blocks" : "columns", {rows, ranks / rows}, all);
  all.push_back(time_mesh(watch));
  return all;
}

}  // namespace squall::bench
