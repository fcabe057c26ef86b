// `squall bench` on the cases that GridTools has too, with each of its back ends timed beside Squall.
#include <CLI/CLI.hpp>

#include "command.hpp"
#include "peer.hpp"
#include "references.hpp"

namespace {

using namespace squall;
using namespace squall::bench;

PeerRun prepare(const gridtools_peer::Variant& variant, const Case& test, const Arrays& inputs) {
  const Grid grid = test.grid;
  const std::vector<Values> values(inputs.begin(), inputs.end());
  const auto input = [&](int field, int i, int j, int k) {
    const auto& halo = test.workload->inputs[field].halo;
    const bool is_given = i >= -halo[0] && i < grid.ni + halo[0] && j >= -halo[1] && j < grid.nj + halo[1];
    return is_given ? values[field](i, j, k) : 0;
  };
  const gridtools_peer::Prepared prepared =
      variant.prepare({test.dtype == DType::f32, static_cast<int>(grid.ni), static_cast<int>(grid.nj),
                       static_cast<int>(grid.nk), vadv_rate, input});
  return {
      prepared.restore, prepared.run, [=, dtype = test.dtype] {
        Array result = empty(dtype, {K.range(0, grid.nk), J.range(0, grid.nj), I.range(0, grid.ni)});
        prepared.read_result([into = Values(result)](int i, int j, int k, double value) { into.set(i, j, k, value); });
        return result;
      }};
}

std::vector<Peer> peers_of(const Case& test, Device device) {
  std::vector<Peer> peers;
  for (const auto& variant : device.is_gpu() ? gridtools_peer::gpu_variants() : gridtools_peer::cpu_variants()) {
    if (variant.workload != test.workload->name || test.grid.storage != Storage::aligned) continue;
    peers.push_back({variant.name,
                     [variant](const Case& chosen, const Arrays& inputs) { return prepare(variant, chosen, inputs); }});
  }
  return peers;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a mistake in the options can throw
  CLI::App app("Squall beside GridTools", "squall-gridtools");
  add_command(app, peers_of);
  return run_command_line(app, argc, argv);
}
