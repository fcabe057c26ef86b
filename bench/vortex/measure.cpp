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

struct Decoded {
  std::optional<double> ms;
  Int traffic, held_bytes, launches;
};

Decoded time_decoding(const DecodeCase& test, Int rows, Device device) {
  const EncodedColumn column = test.make(rows);
  const vortex::Compressed compressed = vortex::open(vortex::bytes_of(column.file)).load("values", device);
  const Array out = empty(compressed.type().dtype, {Dim("row").range(0, rows)}, device);
  fill(out, 1);
  const Int before = vortex::hooks().launches;
  compressed.decode_into(out);
  Decoded result{
      {}, std::ssize(column.file) + rows * size_of(out.dtype()), compressed.bytes(), vortex::hooks().launches - before};
  if (has_bits(out, column.expected)) result.ms = median_of(device, [&] { compressed.decode_into(out); });
  return result;
}

VortexReport measure_long(const DecodeCase& test, Device device, double copy_bandwidth) {
  const auto [ms, traffic, held_bytes, launches] = time_decoding(test, Int{1} << 28, device);
  if (!ms) return {};
  const double bandwidth = static_cast<double>(traffic) / *ms * 1e3, share = bandwidth / copy_bandwidth;
  return {ms,
          {{"gb_per_s", bandwidth / 1e9}, {"share_of_copy", share}, {"kernels", launches}, {"held_bytes", held_bytes}},
          fmt::format("{:9.1f}{:8.0f}%{:9.0f}%", bandwidth / 1e9, 100 * share, 100 * share)};
}

/// What it takes just to store the result.
double time_fill(DType dtype, Int rows, Device device) {
  const Array out = empty(dtype, {Dim("row").range(0, rows)}, device);
  return median_of(device, [&] { fill(out, 1); });
}

/// Each encoding is timed, and the slowest counts.
VortexReport measure_short(Int rows, Device device) {
  VortexReport report{0.0};
  std::string slowest;
  for (const DecodeCase& test : decode_cases()) {
    if (test.name.find("chunked") != std::string::npos) continue;  // 1,024 chunks make no short column
    const std::optional<double> ms = time_decoding(test, rows, device).ms;
    if (!ms) return {};
    report.details["each_ms"][test.name] = *ms;
    if (ms > report.ms) report.ms = ms, slowest = test.name;
  }
  report.remark = "  the slowest is " + slowest;
  if (!device.is_gpu()) return report;
  const double empty_ms = median_of(device, empty_launch(device));
  report.details["empty_launch_ms"] = empty_ms;
  for (const DType dtype : {DType::u32, DType::u64}) report.details["fill_ms"][name_of(dtype)] = time_fill(dtype, rows, device);
  report.remark += fmt::format(", at {:.2f} times an empty launch", *report.ms / empty_ms);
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
    T("raw");  // TUNE
    own.push_back(time(read));
    T("E");  // TUNE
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
