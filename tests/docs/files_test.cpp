// Runs the blocks of docs/files.md, which extract.cmake puts in a file.
#include <numeric>

#include "runtime/files.hpp"
#include "squall/io/mesh.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

namespace fs = std::filesystem;

class FilesPage : public testing::Test {
 protected:
  void SetUp() override { fs::current_path(folder_.path()); }
  void TearDown() override { fs::current_path(previous_); }

 private:
  const fs::path previous_ = fs::current_path();
  const runtime::TemporaryFolder folder_;
};

TEST_F(FilesPage, ReadsAndWrites) {
  const Range north = Dim{"latitude"}.range(0, 3), east = Dim{"longitude"}.range(0, 5);
  std::vector<double> values(30);
  std::iota(values.begin(), values.end(), -11);
  io::write_netcdf("era5.nc", {{"z",
                                asarray(values, {Dim{"time"}.range(0, 2), north, east}),
                                {},
                                {{"latitude", asarray(std::vector{60.0, 0.0, -60.0}, {north})},
                                 {"longitude", asarray(std::vector{0.0, 10.0, 20.0, 30.0, 40.0}, {east})}}}});
  const auto smooth = jit([](Field u) { return u / 2; });
#include "files_1.inc"
  EXPECT_EQ(io::read_netcdf("smooth.nc", "z").values.at<double>({1, 2, 4}), 9);
  EXPECT_GT(fs::file_size("smooth.png"), 1000);
}

TEST_F(FilesPage, ComputesOnAMesh) {
  io::write_ugrid("mesh.nc", mesh::lattice(5, 5, {.quads = true}));
  std::vector<double> squares(25);
  for (int vertex = 0; vertex < 25; ++vertex) squares[vertex] = std::pow(vertex % 5, 2);
  io::write_netcdf("output.nc", {{"temp", asarray(squares, {Dim{"nz1"}.range(0, 1), Dim{"nod2"}.range(0, 25)})}});
#include "files_2.inc"
  EXPECT_NEAR(values_of(io::read_netcdf("result.nc", "laplacian").values)[12], 2, 1e-12);
  EXPECT_GT(fs::file_size("result.png"), 1000);
}

}  // namespace
}  // namespace squall::test
