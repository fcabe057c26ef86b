// Diffuses a field on a grid, or on the mesh in a file, and prints figures that do not depend on the number of ranks:
//   mpirun -n 4 ranks [MESH.nc]
#include <iomanip>
#include <iostream>
#include <squall/distributed/mpi.hpp>
#include <squall/io/mesh.hpp>
#include <squall/squall.hpp>

using namespace squall;

namespace {

const Dim I{"i"}, J{"j"};
constexpr int steps = 20;

Array diffuse_on_grid(const distributed::Communicator& world) {
  const std::vector<Range> grid{J.range(0, 301), I.range(0, 203)};
  const distributed::Decomposition blocks(world, grid);
  Array u = distributed::empty(DType::f64, grid, blocks, world.device());
  jit([] { return cast<double>(index(I) * index(J) % 17); }).into(u);
  const auto smooth = jit([](Field x) {
    x = periodic(clamp(x, J), I);
    return x + 0.2 * (x(I + 1) + x(I - 1) + x(J + 1) + x(J - 1) - 4 * x);
  });
  for (int step = 0; step < steps; ++step) smooth.into(u, u);
  return u;
}

Array diffuse_on_mesh(const distributed::Communicator& world, const char* path) {
  const mesh::Mesh part = distributed::partition(world, mesh::read(path)).mesh.to(world.device());
  Array u = jit([](Field area) { return 0 * area + index(mesh::Cell) % 17; })(part.cell_area);
  const double rate = 0.02 * jit([](Field area) { return min(area); })(part.cell_area).item<double>();
  const auto smooth = jit([](Field x, Field c, const mesh::Fields& mesh) { return x + c * mesh::laplacian(x, mesh); });
  for (int step = 0; step < steps; ++step) smooth.into(u, u, rate, part);
  return u;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): before there are ranks to end, it ends this one
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const distributed::Communicator world = distributed::from_mpi(MPI_COMM_WORLD);
  try {
    const Array u = argc > 1 ? diffuse_on_mesh(world, argv[1]) : diffuse_on_grid(world);
    const auto squares = jit([](Field x) { return sum(x * x); })(u).item<double>();
    const Array whole = distributed::gather(u);
    if (world.rank() == 0) {
      std::uint64_t checksum = 0;
      for (const double value : whole.to_vector<double>())
        checksum = checksum * 31 + std::bit_cast<std::uint64_t>(value);
      std::cout << std::setprecision(17) << "sum of squares " << squares << ", checksum " << checksum << '\n';
    }
  } catch (const std::exception& error) {
    // The other ranks may be waiting for this one.
    world.abort(error.what());
  }
  MPI_Finalize();
}
