#include "bench/record.hpp"

#include <fmt/format.h>

#include "bench/statistics.hpp"

namespace squall::bench {
namespace {

double bytes_through_memory(const Result& result, const Machine& machine) {
  const bool is_cached = !result.is_flushed && fits_in_cache(result.least_bytes, machine.cache_bytes);
  return is_cached ? 0 : static_cast<double>(result.least_bytes);
}

}  // namespace

std::string_view name_of(Status status) {
  return std::array{"verified", "unchecked", "wrong", "impossible", "skipped", "failed"}[static_cast<int>(status)];
}

std::string_view name_of(Verdict verdict) {
  return std::array{"faster", "slower", "same", "too noisy", "not compared"}[static_cast<int>(verdict)];
}

void summarise(Result& result, double confidence) {
  if (result.samples_ms.empty()) return;
  const Interval interval = median_interval(result.samples_ms, 1 - confidence);
  result.median_ms = interval.value, result.low_ms = interval.low, result.high_ms = interval.high;
}

double memory_floor_ms(const Result& result, const Machine& machine) {
  return machine.copy_gb_per_s > 0 ? bytes_through_memory(result, machine) / machine.copy_gb_per_s / 1e6 : 0;
}

void flag_if_impossible(Result& result, const Machine& machine) {
  if (!is_usable(result.status) || result.median_ms <= 0 || machine.peak_gb_per_s <= 0) return;
  const double gb_per_s = bytes_through_memory(result, machine) / result.median_ms / 1e6;
  if (gb_per_s <= machine.peak_gb_per_s) return;
  result.status = Status::impossible;
  result.reason = fmt::format("{:.4g} ms would move its least traffic at {:.0f} GB/s, but the peak is {:.0f}",
                              result.median_ms, gb_per_s, machine.peak_gb_per_s);
}

}  // namespace squall::bench
