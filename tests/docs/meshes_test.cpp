// Runs the blocks of docs/meshes.md, which extract.cmake puts in files.
#include "support/support.hpp"

namespace squall::test {
namespace {

TEST(MeshesPage, DiffusesAndRenumbers) {
  const Device device = best_device();
#include "meshes_1.inc"
  // The height is a spherical harmonic of degree 1, whose Laplacian is -2 times itself.
  const std::vector<double> before = values_of(height(sphere)), after = values_of(u);
  for (std::size_t cell = 0; cell < before.size(); ++cell) ASSERT_NEAR(after[cell], before[cell] * (1 - 2e-4), 1e-5);
#include "meshes_2.inc"
  EXPECT_TRUE(have_same_bits(back, u));
  EXPECT_TRUE(have_same_bits(inside, diffuse(height(sorted.mesh), sorted.mesh, 1e-4)));
}

}  // namespace
}  // namespace squall::test
