#include <netcdf.h>

#include <fstream>

#include "runtime/files.hpp"
#include "squall/io/netcdf.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

namespace fs = std::filesystem;
using testing::IsNan;

class Netcdf : public testing::Test {
 protected:
  struct Numbers {
    const char* name;
    nc_type type;
    std::vector<double> values;
  };

  /// Writes the variable "v" with libnetcdf itself, one element longer than `stored`, and reads it with Squall.
  io::Variable through_file(nc_type type, const std::vector<double>& stored, const std::vector<Numbers>& attributes,
                            bool is_unsigned = false, int format = NC_CLASSIC_MODEL) {
    int file = 0, dim = 0, variable = 0;
    EXPECT_EQ(nc_create(path.c_str(), format, &file), NC_NOERR);
    nc_def_dim(file, "i", stored.size() + 1, &dim);
    nc_def_var(file, "v", type, 1, &dim, &variable);
    for (const auto& [name, kind, values] : attributes)
      nc_put_att_double(file, variable, name, kind, values.size(), values.data());
    if (is_unsigned) nc_put_att_text(file, variable, "_Unsigned", 4, "true");
    nc_enddef(file);
    const std::size_t start = 0, count = stored.size();
    EXPECT_EQ(nc_put_vara_double(file, variable, &start, &count, stored.data()), NC_NOERR);
    nc_close(file);
    return io::read_netcdf(path, "v");
  }

  std::string failure(const std::string& name = "v") {
    return message_of<FileError>([&] { io::read_netcdf(path, name); });
  }

  const runtime::TemporaryFolder folder;
  const fs::path path = folder.path() / "a file #é.nc";
};

TEST_F(Netcdf, UnpacksAndMasksBeforeScaling) {
  const io::Variable v = through_file(NC_SHORT, {4, -99, 7, -6},
                                      {{"scale_factor", NC_DOUBLE, {-0.5}},
                                       {"add_offset", NC_DOUBLE, {100}},
                                       {"_FillValue", NC_SHORT, {-99}},
                                       {"missing_value", NC_SHORT, {7, 8}}});
  EXPECT_EQ(v.values.dtype(), DType::f64);
  EXPECT_THAT(values_of(v.values), ElementsAre(98, IsNan(), IsNan(), 103, IsNan()));
  EXPECT_TRUE(v.attributes.empty());
}

TEST_F(Netcdf, MasksUnwrittenValuesAndAMissingValueOfAnotherType) {
  const io::Variable v = through_file(NC_FLOAT, {1.5, 1e20}, {{"missing_value", NC_DOUBLE, {1e20}}});
  EXPECT_EQ(v.values.dtype(), DType::f32);
  EXPECT_THAT(values_of(v.values), ElementsAre(1.5, IsNan(), IsNan()));
  EXPECT_THAT(values_of(through_file(NC_INT, {3}, {}).values), ElementsAre(3, IsNan()));
}

TEST_F(Netcdf, ReadsValidRangesInStoredOrUnpackedUnits) {
  const Numbers scale{"scale_factor", NC_FLOAT, {10}};
  EXPECT_THAT(values_of(through_file(NC_SHORT, {1, 30}, {scale, {"valid_range", NC_SHORT, {0, 20}}}).values),
              ElementsAre(10, IsNan(), IsNan()));
  EXPECT_THAT(values_of(through_file(NC_SHORT, {1, 9}, {scale, {"valid_range", NC_FLOAT, {0, 20}}}).values),
              ElementsAre(10, IsNan(), IsNan()));
}

TEST_F(Netcdf, ReadsUnsignedBytesFromSignedStorage) {
  EXPECT_THAT(values_of(through_file(NC_BYTE, {5, -2, -1}, {{"_FillValue", NC_BYTE, {-1}}}, true).values),
              ElementsAre(5, 254, IsNan(), IsNan()));
}

TEST_F(Netcdf, RefusesAFileThatIsCutShortInEveryFormat) {
  for (const int format : {NC_CLASSIC_MODEL, NC_64BIT_OFFSET, NC_64BIT_DATA, NC_NETCDF4}) {
    EXPECT_EQ(through_file(NC_DOUBLE, {1, 2, 3}, {{"odd", NC_SHORT, {1, 2, 3}}}, false, format).values.size(), 4);
    fs::resize_file(path, fs::file_size(path) - 1);
    EXPECT_THAT(failure(), HasSubstr(format == NC_NETCDF4 ? "HDF error" : "the file is cut short"));
  }
}

TEST_F(Netcdf, SaysWhatIsWrongWithAFile) {
  EXPECT_EQ(failure(), "cannot read 'v' from " + path.string() + ": No such file or directory");
  std::ofstream(path) << "latitude,longitude\n" << std::string(5000, '1');
  EXPECT_THAT(failure(), HasSubstr("Unknown file format"));
  through_file(NC_INT, {1}, {});
  EXPECT_THAT(failure("w"), HasSubstr("there is no such variable; the file has: v"));
  EXPECT_THAT(message_of<FileError>([&] {
                through_file(NC_SHORT, {1}, {{"scale_factor", NC_FLOAT, {1, 2}}});
              }),
              HasSubstr("scale_factor has 2 numbers"));
}

TEST_F(Netcdf, WritesWhatLibnetcdfReadsBack) {
  const Array values =
      random_array(DType::f32, {I.range(-1, 4), J.range(0, 3)}, 0, best_device()).transposed({J, I})[I.range(0, 3)];
  const io::Variable along_i{"i", tabulate(DType::i32, {I.range(-1, 4)}, [](Int i, Int, Int) { return 10 * i; })};
  const Int large = (Int{1} << 60) + 1;
  io::write_netcdf(path,
                   {{"u", values, {{"units", "m/s"}}, {along_i}},
                    {"id", asarray(std::vector{large}, {K.range(0, 1)}), {{"_FillValue", std::vector<Int>{-1}}}}});

  int file = 0, variable = 0;
  std::vector<double> stored(9);
  ASSERT_EQ(nc_open(path.c_str(), NC_NOWRITE, &file), NC_NOERR);
  nc_inq_varid(file, "u", &variable);
  nc_get_var_double(file, variable, stored.data());
  nc_close(file);
  EXPECT_EQ(stored, values_of(values));

  const io::Variable u = io::read_netcdf(path, "u");
  EXPECT_EQ(u.text("units"), "m/s");
  EXPECT_EQ(u.coordinate(J), nullptr);
  EXPECT_TRUE(have_same_bits(u.coordinate(I)->values, line<int>({0, 10, 20})));
  EXPECT_THAT(io::read_netcdf(path, "id").values.to_vector<Int>(), ElementsAre(large));
}

TEST_F(Netcdf, AFailedWriteLeavesTheOldFile) {
  io::write_netcdf(path, {{"v", line<int>({7})}});
  EXPECT_THAT(message_of<ArgumentError>([&] {
                io::write_netcdf(path, {{"v", line<int>({1})}, {"w", line<int>({1, 2})}});
              }),
              HasSubstr("variable 'w': it covers [0, 2) along i"));
  EXPECT_THAT(values_of(io::read_netcdf(path, "v").values), ElementsAre(7));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  EXPECT_THAT(message_of<FileError>([&] { io::write_netcdf(folder.path() / "no" / "a.nc", {}); }),
              HasSubstr("its folder does not exist"));
}

}  // namespace
}  // namespace squall::test
