#include "vortex/sums.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "bench/json.hpp"
#include "runtime/files.hpp"
#include "runtime/parallel.hpp"
#include "squall/squall.hpp"
#include "vortex/cases.hpp"
#include "vortex/decode/decoder.hpp"
#include "workload.hpp"

namespace squall::bench {
namespace {

using Int = std::int64_t;

constexpr Int summed_rows = Int{1} << 28, rows_per_task = 1 << 18;

/// About half of its values are positive.
struct SumColumn {
  DType dtype;
  /// A third of the dtype's, less one for the slow drift, which keeps the writer from choosing a dictionary.
  int random_bits;
  double divisor;

  double at(Int row) const {
    const Int count = Int{1} << random_bits;
    const Int whole = static_cast<Int>(mix(random_bits, row) % count) - count / 2 + (row >> 14) % 64;
    const double value = static_cast<double>(whole) / divisor;
    return dtype == DType::f32 ? static_cast<float>(value) : value;
  }

  template <class T>
  Array tabulate() const {
    Array values = empty(dtype, {Dim("row").range(0, summed_rows)});
    runtime::in_parallel(summed_rows / rows_per_task, [&, data = values.data<T>()](Int n) {
      for (Int row = n * rows_per_task; row < (n + 1) * rows_per_task; ++row) data[row] = static_cast<T>(at(row));
    });
    return values;
  }
  Array raw() const {
    switch (dtype) {
      case DType::i32: return tabulate<std::int32_t>();
      case DType::i64: return tabulate<Int>();
      case DType::f32: return tabulate<float>();
      default: return tabulate<double>();
    }
  }
};

/// The first column is the filter, and the last is summed.
class Sum {
 public:
  Sum(const std::vector<SumColumn>& columns, Device device) {
    const runtime::TemporaryFolder folder;
    const std::string path = folder.path() / "column.vortex";
    for (const SumColumn& column : columns) {
      const Array values = column.raw();
      vortex::write(path, {{"values", values}});
      compressed_.push_back(vortex::open(path).load("values", device));
      raw_.push_back(values.to(device));
      file_bytes_ += static_cast<Int>(std::filesystem::file_size(path));
      raw_bytes_ += summed_rows * size_of(column.dtype);
    }
    std::vector<double> parts(summed_rows / rows_per_task);
    runtime::in_parallel(std::ssize(parts), [&](Int n) {
      for (Int row = n * rows_per_task; row < (n + 1) * rows_per_task; ++row)
        parts[n] += columns.front().at(row) > 0 ? columns.back().at(row) : 0;
    });
    for (const double part : parts) wanted_ += part;
  }

  double compression() const { return static_cast<double>(raw_bytes_) / static_cast<double>(file_bytes_); }
  Job job(bool is_raw) const { return is_raw ? job_on(raw_, raw_bytes_) : job_on(compressed_, file_bytes_); }

 private:
  template <class Columns>
  Job job_on(const Columns& columns, Int bytes) const {
    const auto program = jit("filtered sum", [](const std::vector<Field>& fields) {
      return sum(where(fields.front() > 0, fields.back(), 0));
    });
    const Array total = program(columns);
    fill(total, 0);
    const auto is_right = [total, wanted = wanted_] {
      const double got = jit([](Field x) { return cast(x, DType::f64); })(total.to("cpu")).template item<double>();
      return std::abs(got - wanted) <= tolerance_of(total.dtype()) * std::abs(wanted);
    };
    return {
        {.run = [=] { program.into(total, columns); }, .outputs = {total}, .check = is_right, .least_bytes = bytes}};
  }

  std::vector<vortex::Compressed> compressed_;
  std::vector<Array> raw_;
  Int file_bytes_ = 0, raw_bytes_ = 0;
  double wanted_ = 0;
};

Benchmark benchmark_of(const std::string& name, const std::vector<SumColumn>& columns) {
  return {"vortex/sum/" + name, [=](Device device) { return Sum(columns, device).job(false); },
          [=](const Meter& meter) {
            const Sum data(columns, meter.device);
            Record record = meter.measure(data.job(false));
            meter.add_peer(record, "the same over raw arrays", [&] { return data.job(true); });
            record.details = text_of({{"compression", data.compression()}});
            record.remarks = {fmt::format("compressed {:.2f} times", data.compression())};
            return record;
          }};
}

}  // namespace

std::vector<Benchmark> sum_benchmarks() {
  const SumColumn counts{DType::i32, 10, 1}, amounts{DType::f64, 20, 100};
  return {benchmark_of("i32", {counts}), benchmark_of("i64", {{DType::i64, 20, 1}}),
          benchmark_of("f32", {{DType::f32, 10, 10}}), benchmark_of("f64", {amounts}),
          benchmark_of("i32-f64", {counts, amounts})};
}

}  // namespace squall::bench
