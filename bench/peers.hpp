// How a program that links another library puts that library's versions beside the cases.
#pragma once

#include "mesh/cases.hpp"
#include "workload.hpp"

namespace squall::bench {

/// Another library's version of a case, with its data in place.
struct PeerRun {
  std::function<void()> restore, run;
  std::function<Array()> result;
};

struct Peer {
  std::string name;
  std::function<PeerRun(const Case&, const Arrays& host_inputs)> prepare;
};

struct MeshPeer {
  std::string name;
  std::function<PeerRun(const MeshWork&)> prepare;
};

struct Peers {
  std::function<std::vector<Peer>(const Case&, Device)> on_grid;
  std::function<std::vector<MeshPeer>(const MeshCase&, Device)> on_mesh;
};

}  // namespace squall::bench
