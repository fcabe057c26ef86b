#include "bench/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ostream>
#include <sstream>

namespace squall::bench {
namespace {

/// Four significant digits, with no exponent.
std::string time_of(double ms) {
  if (ms <= 0) return "";
  return fmt::format("{:.{}f}", ms, static_cast<int>(std::clamp(3 - std::floor(std::log10(ms)), 0.0, 7.0)));
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string spread_of(const Result& result) {
  if (result.median_ms <= 0 || std::isinf(result.high_ms)) return "";
  const double reach = std::max(result.high_ms - result.median_ms, result.median_ms - result.low_ms);
  return fmt::format("{:.1f}%", 100 * reach / result.median_ms);
}

std::string interval_of(const Comparison& own) {
  return std::isinf(own.high) ? "too few samples"
                              : fmt::format("{:.3f} to {:.{}f}", own.low, own.high, own.high < 100 ? 3 : 0);
}

std::string describe(const Result::Kernel& kernel) {
  return fmt::format("{}{}: {} registers, {} bytes spilled, occupancy {}", kernel.name,
                     kernel.launches > 1 ? fmt::format(" ({} launches)", kernel.launches) : "", kernel.registers,
                     kernel.spilled_bytes, percent(kernel.occupancy));
}

std::vector<std::string> kernel_notes(const Result& result) {
  std::vector<std::string> notes(result.kernels.size());
  std::ranges::transform(result.kernels, notes.begin(), [](const Result::Kernel& kernel) { return describe(kernel); });
  return notes;
}

std::string describe(const Comparison::Change& change, bool is_whole) {
  const std::string start = fmt::format("bits changed in output {}: ", change.output);
  if (change.count == 0)
    return fmt::format("{}the checksum differs, but none of its {} saved values", start, change.compared);
  constexpr std::uint64_t most_telling_ulps = 1'000'000;
  std::string size = fmt::format(
      "by up to {}{:.3g}{}", change.ulps <= most_telling_ulps ? fmt::format("{} ulp, and ", change.ulps) : "",
      change.difference, std::isinf(change.share) ? "" : fmt::format(" ({:.2g} of the largest value)", change.share));
  if (std::isinf(change.difference)) size = "where a NaN or an infinity came or went";
  if (change.difference == 0) size = "only in signs of zero or payloads of NaN";
  const std::string place =
      change.worst.empty() ? "" : fmt::format("; all within {}, worst at {}", change.ranges, change.worst);
  return fmt::format("{}{} of {}{} values, {}{}", start, change.count, change.compared, is_whole ? "" : " saved", size,
                     place);
}

void add_lines(std::vector<std::string>& notes, const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) notes.push_back(line);
  }
}

std::vector<std::string> notes_on(const Result& result) {
  std::vector<std::string> notes;
  add_lines(notes, result.reason);
  if (result.median_ms > 0 && result.host_ms > result.median_ms)
    notes.push_back(
        fmt::format("the host takes {} ms to queue a call, and so would limit a loop", time_of(result.host_ms)));
  for (const std::string& note : kernel_notes(result)) notes.push_back(note);
  return notes;
}

std::vector<std::string> notes_on(const Comparison& own, bool is_whole) {
  std::vector<std::string> notes;
  add_lines(notes, own.reason);
  for (const std::string& note : own.notes) add_lines(notes, note);
  for (const Comparison::Change& change : own.changes) notes.push_back(describe(change, is_whole));
  const std::vector<std::string> before = kernel_notes(own.base), after = kernel_notes(own.head);
  for (const std::string& note : before) {
    if (std::ranges::count(after, note) == 0) notes.push_back("base: " + note);
  }
  for (const std::string& note : after) notes.push_back((std::ranges::count(before, note) == 0 ? "head: " : "") + note);
  return notes;
}

std::string bits_of(const Comparison& own) {
  if (!own.changes.empty()) return "changed";
  if (own.base.checksum.empty() || own.head.checksum.empty()) return "";
  return own.base.checksum == own.head.checksum ? "same" : "other shape";
}

Tone tone_of(Status status) { return is_fault(status) ? Tone::bad : is_usable(status) ? Tone::plain : Tone::muted; }

Tone tone_of(const Comparison& own) {
  if (own.fails || own.verdict == Verdict::slower) return Tone::bad;
  return own.verdict == Verdict::faster ? Tone::good : own.verdict == Verdict::same ? Tone::plain : Tone::muted;
}

/// A checksum in a file may be any text.
std::string short_checksum(const std::string& checksum) {
  return checksum.find_first_not_of("0123456789abcdef") == std::string::npos ? checksum.substr(0, 8) : "?";
}

Row row_of(const Record& record, const Machine& machine) {
  const double ms = record.median_ms, floor_ms = memory_floor_ms(record, machine);
  const bool has_shares = is_usable(record.status) && ms > 0 && floor_ms > 0;
  Row row{
      {record.name, time_of(ms), spread_of(record),
       has_shares ? fmt::format("{:.1f}", static_cast<double>(record.least_bytes) / ms / 1e6) : "",
       has_shares ? percent(floor_ms / ms) : "",
       has_shares ? percent(std::max(floor_ms, record.arithmetic_floor_ms) / ms) : "", short_checksum(record.checksum),
       fmt::format("{}{}", name_of(record.status), record.is_flushed ? ", flushed" : "")},
      notes_on(record),
      {{7, tone_of(record.status)}}};
  for (const std::string& remark : record.remarks) add_lines(row.notes, remark);
  return row;
}

std::optional<double> ratio_of(const Record& peer, const Record& own) {
  if (!is_usable(peer.status) || !is_usable(own.status) || peer.median_ms <= 0 || own.median_ms <= 0) return {};
  return peer.median_ms / own.median_ms;
}

Chart limit_chart() {
  return {
      "Share of the hardware's limit",
      "The limit is the time that a copy takes for the case's least traffic, or that its arithmetic takes if that is "
      "known and longer. Data that stays in a cache has none.",
      0,
      1.15,
      {{0, "0"}, {0.5, "50%"}, {1, "100%"}}};
}

void add_share(Chart& chart, const std::string& label, const Record& record, const Machine& machine, Tone tone) {
  const double floor_ms = memory_floor_ms(record, machine);
  if (!is_usable(record.status) || record.median_ms <= 0 || floor_ms <= 0) return;
  const double share = std::max(floor_ms, record.arithmetic_floor_ms) / record.median_ms;
  chart.bars.push_back({label, percent(share), 0, share, {}, tone});
  chart.high = std::max(chart.high, share);
}

Chart peer_chart(const Run& run) {
  Chart chart{
      "Peers", "A peer's time over the case's own. Right of 1, the peer is slower.", 0, 1.5, {{0, "0"}, {1, "1"}}};
  for (const Record& record : run.cases) {
    for (const Record& peer : record.peers) {
      const std::optional<double> ratio = ratio_of(peer, record);
      if (!ratio) continue;
      chart.bars.push_back({fmt::format("{} · {}", record.name, peer.name),
                            fmt::format("{:.2f}×", *ratio),
                            0,
                            *ratio,
                            {},
                            *ratio >= 1 ? Tone::good : Tone::bad});
      chart.high = std::clamp(*ratio, chart.high, 12.0);
    }
  }
  return chart;
}

Chart ratio_chart(const Outcome& outcome) {
  const double step = std::log1p(outcome.threshold);
  Chart chart{"Time of the head over the base's",
              "Each line is a confidence interval, on a logarithmic axis. The outer marks are the threshold.",
              0,
              std::max(3 * step, 1e-3),
              {{-step, ""}, {0, "1"}, {step, ""}}};
  for (const Comparison& own : outcome.cases) {
    if (own.verdict == Verdict::not_compared) continue;
    chart.bars.push_back({own.name, fmt::format("{:.3f}", own.ratio), std::log(own.low), std::log(own.high),
                          std::log(own.ratio), tone_of(own)});
    chart.high = std::clamp(1.25 * std::abs(std::log(own.ratio)), chart.high, 10.0);
  }
  chart.low = -chart.high;
  return chart;
}

std::size_t name_width(const auto& cases) {
  constexpr std::size_t least = 24, most = 60;
  std::size_t width = least;
  for (const auto& own : cases) width = std::clamp(width_of(own.name), width, most);
  return width;
}

/// "3 same, 1 slower"
template <class Kind>
std::string tally(const auto& cases, const auto& kind_of, Kind last) {
  std::vector<std::string> parts;
  for (int n = 0; n <= static_cast<int>(last); ++n) {
    const auto count = std::ranges::count(cases, static_cast<Kind>(n), kind_of);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(static_cast<Kind>(n))));
  }
  return parts.empty() ? "No cases" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() || part.empty() ? "" : ", ") + part;
  return text;
}

std::string build_of(const Run& run) {
  return joined(
      {run.version.empty() ? "" : "Squall " + run.version, run.commit.empty() ? "" : "commit " + run.commit, run.date});
}

std::string software_of(const Machine& machine) { return joined({machine.driver, machine.compiler}); }

std::string memory_of(const Machine& machine) {
  return joined(
      {machine.copy_gb_per_s > 0 ? fmt::format("a copy moves {:.0f} GB/s", machine.copy_gb_per_s) : "",
       machine.peak_gb_per_s > 0 ? fmt::format("more than {:.0f} GB/s is impossible", machine.peak_gb_per_s) : ""});
}

std::ostream& with_notes(std::ostream& stream, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) stream << "\n  " << printable(note);
  return stream;
}

}  // namespace

std::vector<Row> rows_of(const Record& record, const Machine& machine) {
  std::vector<Row> rows{row_of(record, machine)};
  for (const Record& peer : record.peers) {
    Row& row = rows.emplace_back(row_of(peer, machine));
    row.is_nested = true;
    if (const auto ratio = ratio_of(peer, record))
      row.notes.insert(row.notes.begin(), fmt::format("takes {:.2f} times as long", *ratio));
  }
  return rows;
}

Document report_on(const Run& run) {
  Document document{"Benchmarks",
                    {{"device", run.machine.device},
                     {"memory", memory_of(run.machine)},
                     {"software", software_of(run.machine)},
                     {"build", build_of(run)}},
                    {{"case", name_width(run.cases) + 8, false},
                     {"ms", 9},
                     {"±", 6},
                     {"GB/s", 7},
                     {"of copy", 7},
                     {"of floor", 8},
                     {"checksum", 8},
                     {"status", 0, false}}};
  std::erase_if(document.facts, [](const auto& fact) { return fact.second.empty(); });
  document.charts = {limit_chart(), peer_chart(run)};
  for (const Record& record : run.cases) {
    for (const Row& row : rows_of(record, run.machine)) document.rows.push_back(row);
    add_share(document.charts[0], record.name, record, run.machine, Tone::plain);
  }
  document.conclusions = {tally(run.cases, &Record::status, Status::failed) + "."};
  return document;
}

Document report_on(const Outcome& outcome) {
  Document document{"Benchmarks compared",
                    {{"device", outcome.base.machine.device},
                     {"base", joined({outcome.base_name, build_of(outcome.base), software_of(outcome.base.machine)})},
                     {"head", joined({outcome.head_name, build_of(outcome.head), software_of(outcome.head.machine)})}},
                    {{"case", name_width(outcome.cases), false},
                     {"base ms", 9},
                     {"head ms", 9},
                     {"ratio", 6},
                     {"interval", 15},
                     {"verdict", 12, false},
                     {"bits", 0, false}}};
  document.charts = {ratio_chart(outcome), limit_chart()};
  for (const Comparison& own : outcome.cases) {
    const bool is_compared = own.verdict != Verdict::not_compared;
    const Status worse = is_usable(own.head.status) ? own.base.status : own.head.status;
    document.rows.push_back({{own.name, time_of(own.base.median_ms), time_of(own.head.median_ms),
                              is_compared ? fmt::format("{:.3f}", own.ratio) : "", is_compared ? interval_of(own) : "",
                              std::string(is_usable(worse) ? name_of(own.verdict) : name_of(worse)), bits_of(own)},
                             notes_on(own, outcome.is_interleaved),
                             {{5, tone_of(own)}, {6, own.changes.empty() ? Tone::plain : Tone::bad}}});
    add_share(document.charts[1], own.name + " · base", {own.base}, outcome.base.machine, Tone::muted);
    add_share(document.charts[1], own.name + " · head", {own.head}, outcome.head.machine, Tone::plain);
  }
  const auto count = [&](const auto& holds) { return std::ranges::count_if(outcome.cases, holds); };
  document.conclusions = {
      fmt::format("{}. Failing: {}. With changed bits: {}.",
                  tally(outcome.cases, &Comparison::verdict, Verdict::not_compared), count(&Comparison::fails),
                  count([](const Comparison& own) { return !own.changes.empty(); })),
      fmt::format("The intervals hold together with {:.4g}% confidence. The threshold is {:.4g}%.",
                  100 * outcome.confidence, 100 * outcome.threshold)};
  if (!outcome.is_interleaved)
    document.conclusions.emplace_back(
        "These runs were not interleaved, so a change in the machine's load can pass for one in the code.");
  return document;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  if (result.median_ms > 0) {
    const std::string spread = spread_of(result);
    stream << fmt::format("{} ms{}{}, {} samples{}{}, ", time_of(result.median_ms), spread.empty() ? "" : " ± ", spread,
                          result.samples_ms.size(), result.batch > 1 ? fmt::format(" of {} calls", result.batch) : "",
                          result.is_flushed ? " with flushed caches" : "");
  }
  stream << name_of(result.status) << (result.checksum.empty() ? "" : ", checksum " + printable(result.checksum));
  return with_notes(stream, notes_on(result));
}

std::ostream& operator<<(std::ostream& stream, const Comparison& comparison) {
  stream << name_of(comparison.verdict);
  if (comparison.verdict != Verdict::not_compared) {
    stream << fmt::format(": {} ms against {}, a ratio of {:.3f} ({})", time_of(comparison.head.median_ms),
                          time_of(comparison.base.median_ms), comparison.ratio, interval_of(comparison));
  }
  if (bits_of(comparison) == "same") stream << ", with the same bits";
  return with_notes(stream, notes_on(comparison, true));
}

}  // namespace squall::bench
