#include "vortex/table.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "bench/json.hpp"
#include "core/shape.hpp"
#include "runtime/files.hpp"
#include "runtime/parallel.hpp"
#include "runtime/pinned.hpp"
#include "timing.hpp"
#include "vortex/cases.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/format/input.hpp"
#include "vortex/types.hpp"

namespace squall::bench {
namespace {

using Int = std::int64_t;
using vortex::Buffer;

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
    runtime::in_parallel(core::divide_up(out.bytes(), part_bytes), [&](Int n) {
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

/// The table, written both ways.
class Files {
 public:
  static constexpr Int rows = 90'000'000;

  Files() {
    constexpr Int part_rows = 1'000'000;
    const runtime::Descriptor raw(open(raw_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    std::vector<std::pair<std::string, vortex::Column>> named;
    for (const TableColumn& column : columns_) {
      const Buffer values = Buffer::allocate(rows, size_of(column.dtype), {});
      runtime::in_parallel(rows / part_rows, [&](Int n) {
        for (Int row = n * part_rows; row < (n + 1) * part_rows; ++row) {
          const std::uint64_t bits = column.bits(row);
          std::memcpy(values.data + row * values.width, &bits, values.width);
        }
      });
      if (!raw.write_all(vortex::text_of({values.data, values.data + values.bytes()})))
        throw FileError("cannot write " + raw_path);
      named.emplace_back(column.name, values.array(column.dtype, ranges_));
    }
    if (fsync(raw.number()) != 0) throw FileError("cannot write " + raw_path);
    write_ms = elapsed_ms([&] { vortex::write(path, named); });
  }

  std::vector<Array> read(Device device, bool is_raw) const {
    std::vector<Array> arrays;
    if (is_raw) {
      for (const Buffer& buffer : read_raw(raw_path, columns_, rows, device))
        arrays.push_back(buffer.array(columns_[arrays.size()].dtype, ranges_));
    } else {
      const vortex::Table table = vortex::open(path).read({}, {.device = device});
      arrays.assign(table.columns().begin(), table.columns().end());
    }
    return arrays;
  }

  /// The clock stops while the result lives.
  double time(Device device, bool is_raw) const {
    std::vector<Array> result;
    return finished_ms(device, [&] { result = read(device, is_raw); });
  }

  bool are_in(const std::vector<Array>& arrays) const {
    return std::ranges::equal(arrays, columns_, has_bits, {}, &TableColumn::bits);
  }

  const runtime::TemporaryFolder folder;
  const std::string path = folder.path() / "table.vortex", raw_path = folder.path() / "table.raw";
  double write_ms = 0;

 private:
  const std::vector<TableColumn> columns_ = table_columns();
  const std::vector<Range> ranges_{Dim("row").range(0, rows)};
};

Job job_of(const std::shared_ptr<const Files>& files, Device device, bool is_raw) {
  const auto result = std::make_shared<std::vector<Array>>();
  return {{.run = [=] { *result = files->read(device, is_raw); },
           .check = [=] { return files->are_in(std::exchange(*result, {})); }},
          [=] { return files->time(device, is_raw); },
          [=] { return *result; }};
}

/// The two take turns.
Record beside_raw(const Meter& meter) {
  const auto files = std::make_shared<const Files>();
  Record own = examine(job_of(files, meter.device, false), meter.device),
         raw = examine(job_of(files, meter.device, true), meter.device);
  raw.name = "the same data stored raw";
  for (int sample = 0; sample < 11 && is_usable(own.status) && is_usable(raw.status); ++sample) {
    own.samples_ms.push_back(files->time(meter.device, false));
    raw.samples_ms.push_back(files->time(meter.device, true));
  }
  for (Record* record : {&own, &raw}) summarise(*record, meter.options.confidence);
  const auto bytes = static_cast<double>(std::filesystem::file_size(files->raw_path));
  const double ratio = bytes / static_cast<double>(std::filesystem::file_size(files->path));
  own.details = text_of({{"decoded_bytes", bytes}, {"compression", ratio}, {"write_ms", files->write_ms}});
  own.remarks = {
      fmt::format("{:.2f} GB compressed {:.2f} times, written in {:.1f} s", bytes / 1e9, ratio, files->write_ms / 1e3)};
  own.peers = {raw};
  return own;
}

}  // namespace

Benchmark table_benchmark() {
  return {"vortex/table", [](Device device) { return job_of(std::make_shared<const Files>(), device, false); },
          beside_raw};
}

}  // namespace squall::bench
