#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mesh/cases.hpp"
#include "workload.hpp"

namespace CLI {
class App;
}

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

/// Adds the subcommand `bench`. It throws Error after its report if any result was wrong.
void add_command(CLI::App& app, const std::optional<Peers>& peers = {});

/// Parses the command line and runs what it asks for. Returns the exit status.
int run_command_line(CLI::App& app, int argc, char** argv);

}  // namespace squall::bench
