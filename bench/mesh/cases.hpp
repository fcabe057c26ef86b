// The cases on meshes. As on grids, one definition serves the benchmark, the peer and the tests.
#pragma once

#include "workload.hpp"

namespace squall::bench {

/// The two components of the vectors in nabla.
inline const Dim Xy{"xy"};

struct MeshCase {
  enum class Program {
    nabla,       ///< on a lattice of `size` by `size` vertices
    biharmonic,  ///< the Laplacian twice, on the cells of an icosahedral mesh with each edge cut into `size`
  };
  enum class Order { as_generated, shuffled, renumbered };

  std::string name;
  Program program;
  DType dtype;
  std::int64_t size, levels;
  Order order = Order::as_generated;
  bool has_levels_fastest = false;
  /// What the scheduler is told, as `parse_choices` reads it.
  std::string choices{};
};

std::vector<MeshCase> mesh_cases();

/// The same mesh with all its elements in a random order.
mesh::Mesh shuffled(mesh::Mesh ordered);

/// A case with its data, which is random along every axis.
class MeshWork {
 public:
  MeshWork(const MeshCase& test, Device device);

  /// Makes a new program, which has compiled nothing yet. Its inputs are `placed`, and its output is `output`.
  Runner make_runner() const;
  /// Whether every point agrees with plain loops in f64, to 1e-5 (f32) or 1e-12 (f64) of the largest value.
  bool agrees(const Array& result) const;
  /// Each field and table that the formula names, once.
  std::int64_t least_bytes() const;

  mesh::Mesh mesh;
  /// On the CPU: p, S, sign and volume for nabla, and else the one field.
  Arrays inputs;
  Arrays placed;
  Array output;

 private:
  MeshCase test_;
  Device device_;
};

}  // namespace squall::bench
