#include "vortex/measure.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/shape.hpp"
#include "latency.hpp"
#include "runtime/files.hpp"
#include "runtime/pinned.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"
#include "squall/runtime/stream.hpp"
#include "timing.hpp"
#include "vortex/cases.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/format/input.hpp"
#include "vortex/hooks.hpp"
#include "vortex/types.hpp"

namespace squall::bench {
namespace {

using Int = std::int64_t;
using vortex::Buffer;

const std::string table_case = "vortex/table";
const std::array<std::pair<std::string, Int>, 2> short_cases{
    {{"vortex/short/1e3", 1000}, {"vortex/short/1e6", 1'000'000}}};

double median_of(Device device, const std::function<void()>& work) {
  return median_ms(
      device, [] {}, work);
}

/// A column that stays compressed, and room for its values.
struct Decoding {
  Decoding(const EncodedColumn& column, Device device)
      : compressed(vortex::open(vortex::bytes_of(column.file)).load("values", device)),
        out(empty(compressed.type().dtype, {Dim("row").range(0, compressed.size())}, device)) {
    fill(out, 1);
    const Int before = vortex::hooks().launches;
    compressed.decode_into(out);
    launches = vortex::hooks().launches - before;
    is_right = has_bits(out, column.expected);
  }

  double time() const {
    return median_of(out.device(), [&] { compressed.decode_into(out); });
  }

  vortex::Compressed compressed;
  Array out;
  Int launches = 0;
  bool is_right = false;
};

VortexReport measure_long(const DecodeCase& test, Device device, double copy_bandwidth) {
  const EncodedColumn column = test.make(Int{1} << 28);
  const Decoding decoding(column, device);
  if (!decoding.is_right) return {};
  const Int traffic = std::ssize(column.file) + decoding.out.size() * size_of(decoding.out.dtype());
  const double ms = decoding.time(), bandwidth = static_cast<double>(traffic) / ms * 1e3,
               share = bandwidth / copy_bandwidth;
  return {ms,
          {{"gb_per_s", bandwidth / 1e9},
           {"share_of_copy", share},
           {"kernels", decoding.launches},
           {"held_bytes", decoding.compressed.bytes()}},
          fmt::format("{:9.1f}{:8.0f}%{:9.0f}%", bandwidth / 1e9, 100 * share, 100 * share)};
}

/// Such short times drift with the host's pace, so the two take turns.
double ratio_to_empty_launch(const Decoding& decoding) {
  const Device device = decoding.out.device();
  const std::function<void()> launch = empty_launch(device);
  std::vector<double> ratios(41);
  for (double& ratio : ratios) ratio = decoding.time() / median_of(device, launch);
  return median(ratios);
}

/// Each encoding is timed, and the slowest counts. A constant shows what the stores alone take.
VortexReport measure_short(Int rows, Device device) {
  VortexReport report{0.0};
  std::vector<DecodeCase> cases = decode_cases();
  std::erase_if(cases, [](const DecodeCase& test) { return test.name.find("chunked") != std::string::npos; });
  cases.push_back({"vortex/constant/u64", constant_column});
  double highest_ratio = 0;
  for (const DecodeCase& test : cases) {
    const Decoding decoding(test.make(rows), device);
    if (!decoding.is_right) return {};
    const double ms = decoding.time();
    report.details["each_ms"][test.name] = ms;
    report.ms = std::max(*report.ms, ms);
    if (!device.is_gpu()) continue;
    const double ratio = ratio_to_empty_launch(decoding);
    report.details["each_over_empty_launch"][test.name] = ratio;
    if (ratio <= highest_ratio) continue;
    highest_ratio = ratio;
    report.remark = fmt::format("  the slowest is {}, at {:.2f} times an empty launch", test.name, ratio);
  }
  return report;
}

struct TableColumn {
  std::string name;
  DType dtype;
  RowBits bits;
};

/// Each compresses about three times.
std::vector<TableColumn> table_columns() {
  const auto below = [](std::uint64_t stream, Int row, int bits) { return mix(stream, row) & vortex::low_bits(bits); };
  return {{"time", DType::i64, [=](Int row) { return 1'700'000'000'000 + row / 4 + below(0, row, 21) * 3 / 4; }},
          {"depth", DType::f64,
           [=](Int row) { return std::bit_cast<std::uint64_t>(static_cast<double>(below(1, row, 21)) / 100); }},
          {"salinity", DType::f32,
           [=](Int row) { return std::bit_cast<std::uint32_t>(static_cast<float>(below(2, row, 11)) / 2); }},
          {"station", DType::u32, [=](Int row) { return mix(4, static_cast<Int>(below(3, row, 11))); }}};
}

/// The fastest way that was found to load plain columns: all threads read, through pinned memory for a GPU.
std::vector<Buffer> read_raw(const std::string& path, const std::vector<TableColumn>& columns, Int rows,
                             Device device) {
  constexpr Int part_bytes = 2 << 20;
  const vortex::Input input = vortex::Input::of_path(path);
  std::vector<Buffer> results;
  Int start = 0;
  for (const TableColumn& column : columns) {
    const Buffer& out = results.emplace_back(Buffer::allocate(rows, size_of(column.dtype), device));
    vortex::in_parallel(core::divide_up(out.bytes(), part_bytes), [&](Int n) {
      const Int offset = n * part_bytes, count = std::min(part_bytes, out.bytes() - offset);
      if (!device.is_gpu())
        return input.source.read(start + offset, {out.data + offset, static_cast<std::size_t>(count)});
      const runtime::gpu::PinnedBlock block(device);
      input.source.read(start + offset, {block.data(), static_cast<std::size_t>(count)});
      block.send(out.data + offset, count, *runtime::gpu::current_queue(device));
    });
    start += out.bytes();
  }
  return results;
}

VortexReport measure_table(Device device) {
  constexpr Int rows = 90'000'000, part_rows = 1'000'000;
  const std::vector<TableColumn> columns = table_columns();
  const std::vector<Range> ranges{Dim("row").range(0, rows)};
  const runtime::TemporaryFolder folder;
  const std::string path = folder.path() / "table.vortex", raw_path = folder.path() / "table.raw";
  double write_ms = 0;
  {
    const runtime::Descriptor raw(open(raw_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    std::vector<std::pair<std::string, vortex::Column>> named;
    for (const TableColumn& column : columns) {
      const Buffer values = Buffer::allocate(rows, size_of(column.dtype), {});
      vortex::in_parallel(rows / part_rows, [&](Int n) {
        for (Int row = n * part_rows; row < (n + 1) * part_rows; ++row) {
          const std::uint64_t bits = column.bits(row);
          std::memcpy(values.data + row * values.width, &bits, values.width);
        }
      });
      if (!raw.write_all(vortex::text_of({values.data, values.data + values.bytes()})))
        throw FileError("cannot write " + raw_path);
      named.emplace_back(column.name, values.array(column.dtype, ranges));
    }
    if (fsync(raw.number()) != 0) throw FileError("cannot write " + raw_path);
    write_ms = elapsed_ms([&] { vortex::write(path, named); });
  }
  const auto read = [&] { return vortex::open(path).read({}, {.device = device}); };
  {
    const vortex::Table table = read();
    const std::vector<Buffer> raw = read_raw(raw_path, columns, rows, device);
    for (std::size_t n = 0; n < columns.size(); ++n) {
      if (!has_bits(table.columns()[n], columns[n].bits) ||
          !has_bits(raw[n].array(columns[n].dtype, ranges), columns[n].bits))
        return {};
    }
  }
  // Each clock stops while the result lives, and the two take turns.
  const auto time = [&](const auto& work) {
    std::optional<decltype(work())> result;
    return elapsed_ms([&] { result = work(), current_stream(device).synchronize(); });
  };
  std::vector<double> own, plain;
  for (int sample = 0; sample < 11; ++sample) {
    own.push_back(time(read));
    plain.push_back(time([&] { return read_raw(raw_path, columns, rows, device); }));
  }
  const auto bytes = static_cast<double>(std::filesystem::file_size(raw_path));
  const double ms = median(own), raw_ms = median(plain),
               ratio = bytes / static_cast<double>(std::filesystem::file_size(path));
  return {
      ms,
      {{"decoded_bytes", bytes}, {"compression", ratio}, {"raw_ms", raw_ms}, {"write_ms", write_ms}},
      fmt::format("  {:.2f} GB compressed {:.2f} times, written in {:.1f} s; raw takes {:.1f} ms, {:.2f} times as long",
                  bytes / 1e9, ratio, write_ms / 1e3, raw_ms, raw_ms / ms)};
}

}  // namespace

std::vector<std::string> vortex_cases() {
  std::vector<std::string> names;
  for (const DecodeCase& test : decode_cases()) names.push_back(test.name);
  for (const auto& [name, rows] : short_cases) names.push_back(name);
  names.push_back(table_case);
  return names;
}

VortexReport measure_vortex(const std::string& name, Device device, double copy_bandwidth) {
  for (const DecodeCase& test : decode_cases()) {
    if (test.name == name) return measure_long(test, device, copy_bandwidth);
  }
  for (const auto& [own, rows] : short_cases) {
    if (own == name) return measure_short(rows, device);
  }
  return measure_table(device);
}

}  // namespace squall::bench
