// Runs the block of docs/vortex.md, which extract.cmake puts in a file.
#include "vortex/samples.hpp"

namespace squall::test {
namespace {

TEST(VortexPage, WritesAndFilters) {
  const runtime::TemporaryFolder folder;
  const std::string path = folder.path() / "floats.vortex";
  const Array depth = line<int>({10, 250, 900}), salinity = line<double>({31, 32, 33});
  const Array is_measured = booleans(3, [](Int row) { return row < 2; });
#include "vortex_1.inc"
  EXPECT_THAT(deep.to_vector<double>(), ElementsAre(32, 35));
}

}  // namespace
}  // namespace squall::test
