// `squall bench` on the cases that GridTools has too, with each of its back ends timed beside Squall.
#include <CLI/CLI.hpp>

#include "catalogue.hpp"
#include "mesh/references.hpp"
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

PeerRun prepare(const gridtools_peer::MeshVariant& variant, const MeshWork& work) {
  const std::vector<MeshValues> values(work.inputs.begin(), work.inputs.end());
  const auto entries = [](const Connectivity& table) {
    return [entries = table.table()](int row, int slot) { return entries.at<const std::int32_t>({row, slot}); };
  };
  const gridtools_peer::Prepared prepared = variant.prepare(
      {work.output.dtype() == DType::f32, static_cast<int>(work.mesh.num_vertices),
       static_cast<int>(work.mesh.num_edges), static_cast<int>(values[0].levels), entries(work.mesh.e2v),
       entries(work.mesh.v2e),
       [&](int field, int element, int level, int part) { return values[field](element, level, part); }});
  return {prepared.restore, prepared.run, [prepared, like = work.output] {
            Array result = empty_like(like, Device::cpu());
            prepared.read_result(
                [into = MeshValues(result)](int v, int k, int part, double value) { into.set(v, k, part, value); });
            return result;
          }};
}

std::vector<MeshPeer> mesh_peers_of(const MeshCase& test, Device device) {
  std::vector<MeshPeer> peers;
  if (test.program != MeshCase::Program::nabla || test.has_levels_fastest || test.order == MeshCase::Order::shuffled)
    return peers;
  for (const auto& variant :
       device.is_gpu() ? gridtools_peer::gpu_mesh_variants() : gridtools_peer::cpu_mesh_variants())
    peers.push_back({variant.name, [variant](const MeshWork& work) { return prepare(variant, work); }});
  return peers;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a mistake in the options can throw
  CLI::App app("Squall beside GridTools", "squall-gridtools");
  add_command(app, Peers{peers_of, mesh_peers_of});
  app.require_subcommand(1);
  return run_command_line(app, argc, argv);
}
