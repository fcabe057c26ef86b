#include "vortex/measure.hpp"

#include <fmt/format.h>

#include "bench/json.hpp"
#include "runtime/gpu.hpp"
#include "runtime/profiling.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"
#include "squall/vortex/file.hpp"
#include "timing.hpp"
#include "vortex/cases.hpp"
#include "vortex/format/input.hpp"
#include "vortex/sums.hpp"
#include "vortex/table.hpp"

namespace squall::bench {
namespace {

using Int = std::int64_t;

constexpr Int long_rows = Int{1} << 28;

/// Decodes a column that stays compressed. Short ones are warm, as an empty launch is.
Job job_of(const DecodeCase& test, Int rows, Device device) {
  // On a CPU the decoder reads the file's own bytes.
  const auto column = std::make_shared<const EncodedColumn>(test.make(rows));
  const vortex::Compressed compressed = vortex::open(vortex::bytes_of(column->file)).load("values", device);
  const Array out = empty(compressed.type().dtype, {Dim("row").range(0, compressed.size())}, device);
  fill(out, 1);
  return {{.run = [column, compressed, out] { compressed.decode_into(out); },
           .outputs = {out},
           .check = [=] { return has_bits(out, column->expected); },
           .least_bytes = std::ssize(column->file) + out.size() * size_of(out.dtype()),
           .is_warm = rows < long_rows}};
}

/// Single calls between two events on a device that waits for the host, as a caller meets them. Such short times drift
/// with the host's pace, so the two take turns.
double ratio_to_empty_launch(const Job& job, Device device) {
  const auto time = [&](const std::function<void()>& work) {
    work(), work();
    return median(runtime::gpu::time_on_device(
        device, 21, [] {}, work));
  };
  const std::function<void()> launch = empty_launch(device);
  std::vector<double> ratios(41);
  for (double& ratio : ratios) ratio = time(job.run) / time(launch);
  return median(ratios);
}

Record measure_short(const DecodeCase& test, Int rows, const Meter& meter) {
  const Job job = job_of(test, rows, meter.device);
  Record record = meter.measure(job);
  if (!meter.device.is_gpu() || !is_usable(record.status)) return record;
  const double ratio = ratio_to_empty_launch(job, meter.device);
  record.details = text_of({{"over_empty_launch", ratio}});
  record.remarks = {fmt::format("a single call takes {:.2f} times an empty launch", ratio)};
  return record;
}

}  // namespace

std::vector<Benchmark> vortex_benchmarks() {
  std::vector<Benchmark> all;
  std::vector<DecodeCase> cases = decode_cases();
  all.reserve(3 * cases.size() + 1);
  for (const DecodeCase& test : cases)
    all.push_back({test.name, [=](Device device) { return job_of(test, long_rows, device); }});
  std::erase_if(cases, [](const DecodeCase& test) { return test.name.find("chunked") != std::string::npos; });
  cases.push_back({"vortex/constant/u64", constant_column});  // what the stores alone take
  for (const auto& size : {std::pair("1e3", Int{1000}), std::pair("1e6", Int{1'000'000})}) {
    for (const DecodeCase& test : cases) {
      all.push_back({fmt::format("vortex/short/{}{}", size.first, test.name.substr(test.name.find('/'))),
                     [=](Device device) { return job_of(test, size.second, device); },
                     [=](const Meter& meter) { return measure_short(test, size.second, meter); }});
    }
  }
  std::ranges::move(sum_benchmarks(), std::back_inserter(all));
  all.push_back(table_benchmark());
  return all;
}

}  // namespace squall::bench
