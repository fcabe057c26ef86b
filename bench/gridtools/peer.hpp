// The seam between the benchmark and the files that include GridTools, which nvcc may compile.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gridtools_peer {

struct Problem {
  bool is_f32;
  int ni, nj, nk;
  double vadv_rate;
  /// Input number `field` at an index, which may lie in a halo of 2 along i and j.
  std::function<double(int field, int i, int j, int k)> input;
};

struct Prepared {
  std::function<void()> restore, run;
  std::function<void(const std::function<void(int i, int j, int k, double value)>&)> read_result;
};

struct Variant {
  std::string workload, name;
  Prepared (*prepare)(const Problem&);
};

std::vector<Variant> cpu_variants();
std::vector<Variant> gpu_variants();

struct MeshProblem {
  bool is_f32;
  int vertices, edges, levels;
  std::function<int(int row, int slot)> end_of, edge_of;
  /// p, S, sign or volume. `part` is a component or a slot.
  std::function<double(int field, int element, int level, int part)> input;
};

/// Its result is read as vertex, level and component.
struct MeshVariant {
  std::string name;
  Prepared (*prepare)(const MeshProblem&);
};

std::vector<MeshVariant> cpu_mesh_variants();
std::vector<MeshVariant> gpu_mesh_variants();

}  // namespace gridtools_peer
