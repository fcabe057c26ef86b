// Runs the blocks of docs/distributed.md, which extract.cmake puts in files.
#include "distributed/ranks.hpp"

namespace squall::test {
namespace {

TEST(DistributedPage, DiffusesPartitionsAndExchanges) {
  on_ranks({4}, [](const Communicator& world, Device) {
#include "distributed_1.inc"
    EXPECT_EQ(mass, 4);
    if (world.rank() == 0) {
      EXPECT_EQ(whole.at<double>({3, 15, 49}), 0.125);
    }
#include "distributed_2.inc"
    // The height is a spherical harmonic of degree 1, whose Laplacian is -2 times itself.
    const auto mismatch = jit([](Field x, Field position) { return max(abs(x + 2 * take(position, mesh::Xyz, 2))); });
    EXPECT_LT(mismatch(bent, part.cell_position).item<double>(), 0.2);
#include "distributed_3.inc"
    EXPECT_TRUE(follows(h, [](Int i, Int, Int) { return (i + 40) / 10 % 4; }));
  });
}

}  // namespace
}  // namespace squall::test
