#include "bench/saved.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/json.hpp"
#include "bench/statistics.hpp"
#include "runtime/files.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {
namespace {

constexpr int format_version = 2;
constexpr std::uintmax_t largest_file = 1 << 30;

/// PowerShell redirects into UTF-16. Only strings can hold more than ASCII, and there JSON has escapes for it.
std::string without_utf16(std::string_view text) {
  const bool is_little = text.starts_with("\xff\xfe");
  if (!is_little && !text.starts_with("\xfe\xff")) return std::string(text);
  std::string result;
  for (std::size_t n = 2; n + 1 < text.size(); n += 2) {
    const int unit = static_cast<unsigned char>(text[n + (is_little ? 1 : 0)]) << 8 |
                     static_cast<unsigned char>(text[n + (is_little ? 0 : 1)]);
    result += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", unit);
  }
  return result;
}

/// Version 1 had medians alone, and counted the kernels.
void migrate_from_version_1(Json& cases) {
  if (!cases.is_array()) return;
  for (Json& own : cases) {
    if (!own.is_object()) continue;
    own["status"] = own["verified"] == true   ? "verified"
                    : own.contains("skipped") ? "skipped"
                    : own.contains("failed")  ? "failed"
                                              : "wrong";
    own["reason"] = own.value("skipped", own.value("failed", Json("")));
    own["low_ms"] = 0U, own["high_ms"] = nullptr;
    if (own.contains("kernels")) own["kernel_count"] = Json(own["kernels"]), own.erase("kernels");
    if (const Json rate = own.value("gb_per_s", Json()), ms = own["median_ms"]; rate.is_number() && ms.is_number())
      own["least_bytes"] =
          static_cast<std::uint64_t>(std::clamp(rate.get<double>() * ms.get<double>() * 1e6, 0.0, 1e18));
    if (own.contains("peers")) migrate_from_version_1(own["peers"]);
  }
}

void distrust(Record& record, const Machine& machine) {
  for (Record& peer : record.peers) distrust(peer, machine);
  if (!is_usable(record.status)) return;
  const double own = record.samples_ms.empty() ? record.median_ms : median(record.samples_ms);
  if (own <= 0) {
    record.status = Status::failed, record.reason = "it was saved without a time";
  } else if (std::abs(own - record.median_ms) > 1e-6 * own) {
    record.status = Status::failed;
    record.reason = fmt::format("it was saved as {} ms, but the median of its samples is {}", record.median_ms, own);
  }
  flag_if_impossible(record, machine);
}

}  // namespace

std::string to_json(const Saved& saved) {
  Json json{{"format_version", format_version}};
  json.update(std::visit([](const auto& own) { return json_of(own); }, saved));
  return text_of(json, 1) + "\n";
}

Saved parse_saved(std::string_view text) {
  Json json = parse_json(without_utf16(text));
  if (!json.is_object() || !json.contains("format_version") || !json["format_version"].is_number_unsigned())
    throw FileError("it has no format_version that is an integer, so it is not what `squall bench --json` prints");
  const auto version = json["format_version"].get<std::uint64_t>();
  if (version < 1 || version > format_version)
    throw FileError(fmt::format("its format is version {}, but this Squall reads 1 to {}", version, format_version));
  if (json.contains("comparisons")) return outcome_from(json);
  if (version == 1 && json.contains("cases")) migrate_from_version_1(json["cases"]);
  Run run = run_from(json);
  if (version == 1) run.machine.is_gpu = !run.machine.device.ends_with(" threads");
  for (Record& record : run.cases) distrust(record, run.machine);
  return run;
}

Saved load_saved(const std::filesystem::path& path) {
  try {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error) throw FileError(error.message());
    if (size > largest_file) throw FileError("it is larger than 1 GiB");
    const std::optional<std::string> text = runtime::read_file(path);
    if (!text) throw FileError("it cannot be opened");
    return parse_saved(*text);
  } catch (const Error& error) {
    throw FileError(fmt::format("cannot read results from {}: {}", path.string(), error.what()));
  }
}

}  // namespace squall::bench
