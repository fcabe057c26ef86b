#include "runtime/gpu.hpp"
#include "vortex/arrow_abi.hpp"
#include "vortex/hooks.hpp"
#include "vortex/samples.hpp"

namespace squall::test {
namespace {

using namespace vortex;

SQUALL_VORTEX_TEST(VortexFiles);
SQUALL_VORTEX_TEST(VortexCompressed);

constexpr Int file_rows = 300'007;

Int sampled_count(Int row) { return row / 3 - 5000 + static_cast<Int>(noise(row, 0, 0) * 40); }
double sampled_depth(Int row) { return std::floor(noise(row, 1, 0) * 5000) / 100; }
bool is_depth_sampled(Int row) { return row < 140'000 || noise(row, 2, 0) < 0.8; }

void write_sample(const std::string& path) {
  write(path, {{"count", line(made<Int>(file_rows, sampled_count))},
               {"depth", {line(made<double>(file_rows, sampled_depth)), booleans(file_rows, is_depth_sampled)}}});
}

TEST_P(VortexFiles, GivesRowsInOrderWhateverTheWaves) {
  write_sample(path);
  const File file = open(path);
  EXPECT_EQ(file.num_rows(), file_rows);
  EXPECT_EQ(file.schema().describe(), "structure<count: i64, depth: f64?>");
  for (const Int wave_bytes : {Int{1}, hooks().wave_bytes.load()}) {
    hooks().wave_bytes = wave_bytes;
    const Table table = file.read({"depth", "count"}, {.rows = Rows{5, file_rows}, .device = device});
    EXPECT_THAT(table.names(), ElementsAre("depth", "count"));
    EXPECT_EQ(table["count"].device(), device);
    EXPECT_EQ(table["count"].values().to_vector<Int>(),
              made<Int>(file_rows - 5, [](Int n) { return sampled_count(n + 5); }));
    EXPECT_EQ(table["depth"].fill_null(-1).to_vector<double>(),
              made<double>(file_rows - 5, [](Int n) { return is_depth_sampled(n + 5) ? sampled_depth(n + 5) : -1; }));
  }
}

TEST_P(VortexFiles, FiltersInBatches) {
  write_sample(path);
  std::vector<Int> wanted, got;
  for (Int row = 0; row < file_rows; ++row) {
    if ((sampled_count(row) > 60'000 || sampled_count(row) < -4000) && is_depth_sampled(row) &&
        sampled_depth(row) <= 2.5)
      wanted.push_back(sampled_count(row));
  }
  const Filter filter = (col("count") > 60'000 || col("count") < -4000) && col("depth") <= 2.5;
  Batches batches = open(path).batches(50'001, {"count"}, {.filter = filter, .device = device});
  while (const std::optional<Table> batch = batches.next()) {
    for (const Int count : (*batch)["count"].values().to_vector<Int>()) got.push_back(count);
  }
  EXPECT_EQ(got, wanted);
}

TEST_P(VortexFiles, AColumnPassesForAnArrayOnlyWithoutNulls) {
  write_sample(path);
  const File file = open(path);
  const Array early = file.read({"depth"}, {.rows = Rows{139'990, 140'000}, .device = device})["depth"];
  EXPECT_EQ(early.to_vector<double>(), made<double>(10, [](Int n) { return sampled_depth(n + 139'990); }));
  const Column all = file.read({"depth"}, {.device = device})["depth"];
  EXPECT_THAT(message_of<ArgumentError>([&] { (void)static_cast<Array>(all); }), HasSubstr("fill_null"));
}

TEST_P(VortexFiles, LeavesThroughArrowsDeviceInterface) {
  write(path, {{"x", {line<std::int16_t>({7, 8, 9}), booleans(3, [](Int row) { return row != 1; })}}});
  ArrowSchema schema{};
  ArrowDeviceArray exported{};
  to_arrow(open(path).read({}, {.device = device}), &schema, &exported);
  EXPECT_EQ(std::string(schema.format) + schema.children[0]->format + schema.children[0]->name, "+ssx");
  EXPECT_EQ(std::pair(exported.device_type, exported.device_id),
            device.is_gpu() ? std::pair(2, 0L) : std::pair(1, -1L));
  // A child that is moved out outlives its parent.
  ArrowArray x = *exported.array.children[0];
  exported.array.children[0]->release = nullptr;
  exported.array.release(&exported.array);
  schema.release(&schema);
  EXPECT_EQ(std::pair(x.length, x.null_count), std::pair(3L, 1L));
  EXPECT_EQ(asarray(static_cast<const std::uint8_t*>(x.buffers[0]), {}, {.device = device}).item<std::uint8_t>(),
            0b101);
  EXPECT_THAT(asarray(static_cast<const std::int16_t*>(x.buffers[1]), {I.range(0, 3)}, {.device = device})
                  .to_vector<std::int16_t>(),
              ElementsAre(7, testing::_, 9));
  x.release(&x);
}

/// Their widths, references and patches all differ.
std::string differing_chunks(std::vector<std::uint32_t>& values) {
  constexpr Int chunk_rows = 2500;
  std::vector<Encoded> chunks;
  for (int n = 0; n < 90; ++n) {
    const int bits = 1 + n % 29, reference = n % 3 * n;
    Values own{DType::u32};
    for (Int row = 0; row < chunk_rows; ++row) {
      own.push(static_cast<std::uint32_t>(std::ldexp(noise(row, n, 0), n % 2 == 0 && row % 97 == 0 ? 31 : bits)));
      values.push_back(own.bits.back() + reference);
    }
    const Encoded packed = encode::bitpacked(own, bits);
    chunks.push_back(reference > 0 ? encode::frame_of_reference(reference, DType::u32, packed) : packed);
  }
  return file_of(DType::u32, chunks, chunk_rows);
}

TEST_P(VortexCompressed, DecodesChunksOfOneShapeInOneLaunch) {
  std::vector<std::uint32_t> values;
  const std::string file = differing_chunks(values);
  const Compressed column = open(bytes_of(file)).load("values", device);
  EXPECT_LT(column.bytes(), 1.1 * file.size());
  const Int before = hooks().launches;
  const Column decoded = column.decode();
  EXPECT_EQ(hooks().launches - before, device.is_gpu() ? 1 : 0);
  EXPECT_EQ(decoded.values().to_vector<std::uint32_t>(), values);
}

TEST_P(VortexCompressed, FillsArraysOnAnyStreamAndInAGraph) {
  write_sample(path);
  const Compressed column = open(path).load("depth", device);
  const StreamScope scope{Stream(device)};
  const Array values = empty(DType::f64, {I.range(0, file_rows)}, device),
              valid = empty(DType::boolean, {I.range(0, file_rows)}, device);
  std::function<void()> decode = [&] { column.decode_into(values, valid); };
  // A capture refuses allocations and waits.
  if (device.is_gpu()) decode = runtime::gpu::capture(device, decode);
  fill(values, -7);
  decode();
  EXPECT_EQ(Column(values, valid).fill_null(-1).to_vector<double>(),
            made<double>(file_rows, [](Int row) { return is_depth_sampled(row) ? sampled_depth(row) : -1; }));
  EXPECT_THAT(message_of<ArgumentError>([&] { column.decode_into(values); }), HasSubstr("needs `valid` too"));
  EXPECT_THAT(message_of<ArgumentError>([&] { column.decode_into(values[I.range(1, file_rows)], valid); }),
              HasSubstr("values must have 300007 rows"));
  EXPECT_THAT(message_of<ArgumentError>([&] { column.decode_into(valid, valid); }), HasSubstr("must hold f64"));
}

}  // namespace
}  // namespace squall::test
