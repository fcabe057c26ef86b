#include "bench/saved.hpp"

#include "bench/json.hpp"
#include "bench/judge.hpp"
#include "bench/report.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

using bench::Json;
using bench::Status;
using bench::Verdict;

/// Version 2, as it must stay readable. The probes are the f32 values 1 and 2.
const Json saved = Json::parse(R"({
  "format_version": 2, "version": "0.1.0", "commit": "abc", "date": "2026-12-30T08:00:00Z",
  "device": "Card", "gpu": true, "driver": "580, CUDA 13.0", "compiler": "NVRTC 13.0", "library_compiler": "GCC 12",
  "cache_bytes": 50000000, "copy_gb_per_s": 3000.0, "peak_gb_per_s": 3350.0,
  "cases": [{
    "name": "a", "median_ms": 0.5, "verified": true, "status": "verified", "low_ms": 0.5, "high_ms": 0.5,
    "gb_per_s": 2400.0, "share_of_copy": 0.8, "memory_floor_ms": 0.4, "errors": {"w": 1e-6},
    "kernels": [{"name": "k", "launches": 2, "registers": 40, "spilled_bytes": 8, "occupancy": 0.75}],
    "inputs": [{"dtype": "f32", "ranges": [["i", -1, 3]], "checksum": "11"}],
    "outputs": [{"dtype": "f32", "ranges": [["i", 0, 2]], "checksum": "22", "probes": "0000803f00000040"}],
    "reason": "", "batch": 1, "flushed": false, "host_ms": 0.004, "least_bytes": 1200000000,
    "arithmetic_floor_ms": 0.1, "parameters": "n 2", "checksum": "22", "remarks": ["one"],
    "samples_ms": [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]}]})");

bench::Run run_of(const Json& json) { return std::get<bench::Run>(bench::parse_saved(json.dump())); }

Json with(const std::string& pointer, const Json& value, Json json = saved) {
  json[Json::json_pointer(pointer)] = value;
  return json;
}

Json taking(double ms) { return with("/cases/0/median_ms", ms, with("/cases/0/samples_ms", std::vector(11, ms))); }

bench::Outcome compare(const Json& base, const Json& head) { return compare_saved(run_of(base), run_of(head), "", {}); }

TEST(BenchSaved, OpensWholeAndIsWrittenAgainUnchanged) {
  EXPECT_EQ(Json::parse(bench::to_json(run_of(saved))), saved);
  const std::string comparison = bench::to_json(compare(saved, with("/cases/0/outputs/0/checksum", "33", taking(0.6))));
  EXPECT_EQ(bench::to_json(bench::parse_saved(comparison)), comparison);
  EXPECT_EQ(Json::parse(comparison)["comparisons"][0]["base"], saved["cases"][0]);
}

TEST(BenchSaved, OpensVersion1ButDoesNotCompareIt) {
  const Json old =
      Json::parse(R"({"format_version": 1, "commit": "abc", "device": "Card", "copy_gb_per_s": 3000.0, "cases": [
    {"name": "a", "median_ms": 0.5, "verified": true, "gb_per_s": 2400.0, "kernels": 1, "registers": 40, "peers": [
      {"name": "p", "median_ms": 1.0, "verified": true},
      {"name": "q", "median_ms": null, "verified": false, "skipped": "no library"}]},
    {"name": "b", "median_ms": null, "verified": false}]})");
  const bench::Run run = run_of(old);
  EXPECT_EQ(run.cases[0].least_bytes, 1'200'000'000);
  EXPECT_EQ(run.cases[0].peers[0].median_ms, 1);
  EXPECT_EQ(run.cases[0].peers[1].status, Status::skipped);
  EXPECT_EQ(run.cases[1].status, Status::wrong);
  const Json again = Json::parse(bench::to_json(run))["cases"][0];
  EXPECT_EQ(again["registers"], 40);
  EXPECT_EQ(again["kernel_count"], 1);
  EXPECT_EQ(compare(old, saved).cases[0].reason, "the base was saved without samples");
}

TEST(BenchSaved, OpensAsEditorsAndShellsSaveIt) {
  const std::string text = with("/commit", "\xc3\xa9").dump(1);
  EXPECT_EQ(std::get<bench::Run>(bench::parse_saved("\xef\xbb\xbf" + text + "\r\n")).commit, "\xc3\xa9");
  std::string little = "\xff\xfe", big = "\xfe\xff";
  for (const char byte : text) {
    if (byte == '\xc3') continue;
    const char unit = byte == '\xa9' ? '\xe9' : byte;
    little += {unit, '\0'}, big += {'\0', unit};
  }
  for (const std::string& wide : {little, big})
    EXPECT_EQ(std::get<bench::Run>(bench::parse_saved(wide)).commit, "\xc3\xa9");
}

TEST(BenchSaved, DamageIsNamed) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is not JSON"},
           {saved.dump().substr(0, 300), "it is not JSON"},
           {"[1]", "no format_version"},
           {std::string(100000, '['), "nested more than 32"},
           {with("/format_version", 3).dump(), "version 3, but this Squall reads 1 to 2"},
           {with("/cases/0/samples_ms/3", "x").dump(), "cases[0]: 'samples_ms' must be a number"},
           {with("/cases/0/samples_ms/3", 0).dump(), "times above 0"},
           {with("/cases/0/status", "fine").dump(), "'fine' is no status"},
           {with("/cases/0/outputs/0/probes", "00").dump(), "outputs[0]: 'probes' must be the bytes of 2 values"},
           {with("/cases/1", saved["cases"][0]).dump(), "two cases are named 'a'"}})
    EXPECT_THAT(message_of<FileError>([&, &own = text] { bench::parse_saved(own); }), HasSubstr(message));
}

TEST(BenchSaved, NoChangedMemberDoesHarm) {
  int refused = 0;
  const Json leaves = saved.flatten();
  for (const auto& [pointer, value] : leaves.items()) {
    for (const Json& other : {Json(), Json(-1), Json(1e308), Json(~std::uint64_t{0}), Json("x"), Json::array()}) {
      try {
        const Json damaged = with(pointer, other);
        EXPECT_THAT(to_html(report_on(run_of(damaged))), HasSubstr("</html>"));
        EXPECT_THAT(to_html(report_on(compare(saved, damaged))), HasSubstr("</html>"));
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 200);
}

TEST(BenchSaved, GivesVerdicts) {
  EXPECT_EQ(compare(saved, taking(0.502)).cases[0].verdict, Verdict::same);
  EXPECT_EQ(compare(saved, taking(0.45)).cases[0].verdict, Verdict::faster);
  const bench::Outcome slower = compare(saved, taking(0.55));
  EXPECT_DOUBLE_EQ(slower.cases[0].ratio, 1.1);
  EXPECT_EQ(exit_status(slower, false), 1);
  EXPECT_THAT(to_terminal(report_on(slower)), HasSubstr("not interleaved"));
}

TEST(BenchSaved, RefusesAnotherDeviceOrWorkload) {
  for (const auto& [head, message] : std::vector<std::pair<Json, std::string>>{
           {with("/device", "Other"), "the base ran on Card, and the head on Other"},
           {with("/cases/0/parameters", "n 3"),
            "a: the workloads differ: the parameters are 'n 2' in the base, and 'n 3'"},
           {with("/cases/0/inputs/0/ranges/0/2", 4), "input 0 is f32 (i: [-1, 3)) in the base, and f32 (i: [-1, 4))"},
           {with("/cases/0/outputs/0/dtype", "i32"), "output 0 is f32"},
           {with("/cases/0/inputs", Json::array()), "the base has 1 inputs, and the head 0"},
           {with("/cases/0/inputs/0/checksum", "12"), "input 0 has other values"}})
    EXPECT_THAT(message_of<ArgumentError>([&, &own = head] { compare(saved, own); }), HasSubstr(message));
}

TEST(BenchSaved, ABadReferenceIsNoBaseline) {
  for (const auto& [base, reason] : std::vector<std::pair<Json, std::string>>{
           {taking(0.35), "base impossible: 0.35 ms would move its least traffic at 3429 GB/s, but the peak is 3350"},
           {with("/cases/0/median_ms", 0.9),
            "base failed: it was saved as 0.9 ms, but the median of its samples is 0.5"},
           {with("/cases/0/verified", false), "base wrong: it was saved as not verified"},
           {with("/cases/0/status", "skipped"), "base skipped: "}}) {
    const bench::Outcome outcome = compare(base, saved);
    EXPECT_EQ(outcome.cases[0].reason, reason);
    EXPECT_EQ(outcome.cases[0].verdict, Verdict::not_compared);
    EXPECT_EQ(exit_status(outcome, false), 2);
  }
  EXPECT_EQ(compare(with("/peak_gb_per_s", 1e9, taking(0.01)), saved).cases[0].base.status, Status::impossible);
  EXPECT_THAT(compare(with("/cases/0/samples_ms", {0.5, 0.5}), saved).cases[0].reason,
              HasSubstr("2 and 11 samples are too few"));
  EXPECT_EQ(run_of(taking(0.36)).cases[0].status, Status::verified);
  // A cache is faster than the memory, unless it was flushed.
  const Json small = with("/cases/0/least_bytes", 40'000'000, taking(0.01));
  EXPECT_EQ(run_of(small).cases[0].status, Status::verified);
  EXPECT_EQ(run_of(with("/cases/0/flushed", true, small)).cases[0].status, Status::impossible);
}

TEST(BenchSaved, ChangedBitsAreEstimatedFromTheProbes) {
  const Json head = with("/cases/0/outputs/0/checksum", "33", with("/cases/0/outputs/0/probes", "0000803f02000040"));
  const bench::Outcome outcome = compare(saved, head);
  EXPECT_THAT(to_terminal(report_on(outcome)),
              HasSubstr("bits changed in output 0: 1 of 2 saved values, by up to 2 ulp, and 4.77e-07 (2.4e-07 of the "
                        "largest value); all within (i: [1, 2)), worst at i = 1"));
  EXPECT_EQ(exit_status(outcome, false), 0);
  EXPECT_EQ(exit_status(outcome, true), 1);
}

TEST(BenchReport, ShowsSharesKernelsAndPeersAndLeavesSkippedCasesEmpty) {
  bench::Run run = run_of(saved);
  run.cases[0].peers = {run_of(with("/cases/0/name", "peer", taking(1.25))).cases[0]};
  run.cases.push_back({{.name = "b", .status = Status::skipped, .reason = "no card"}});
  const bench::Document document = report_on(run);
  EXPECT_THAT(document.rows[0].cells, ElementsAre("a", "0.5000", "0.0%", "2400.0", "80%", "80%", "22", "verified"));
  EXPECT_THAT(document.rows[0].notes,
              ElementsAre("k (2 launches): 40 registers, 8 bytes spilled, occupancy 75%", "one"));
  EXPECT_EQ(document.rows[1].notes[0], "takes 2.50 times as long");
  EXPECT_THAT(document.rows[2].cells, ElementsAre("b", "", "", "", "", "", "", "skipped"));
  EXPECT_THAT(document.charts[0].bars, ElementsAre(testing::Field(&bench::Chart::Bar::to, testing::DoubleEq(0.8))));
  EXPECT_THAT(document.charts[1].bars, ElementsAre(testing::Field(&bench::Chart::Bar::to, 2.5)));
}

TEST(BenchReport, ATerminalGetsNoControlCharacters) {
  EXPECT_EQ(bench::printable("a\x1b[2J\r\n\x7f"), R"(a\x1b[2J\x0d\x0a\x7f)");
  EXPECT_EQ(bench::printable("\xc2\x9b \xff \xc0\x80 \xe2\x82"), R"(\xc2\x9b \xff \xc0\x80 \xe2\x82)");
  EXPECT_EQ(bench::printable("θ 雲 🌧"), "θ 雲 🌧");
  EXPECT_THAT(to_terminal(report_on(run_of(with("/cases/0/name", "\x1b]0;x\a", with("/device", "\x1b[1m"))))),
              testing::Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace squall::test
