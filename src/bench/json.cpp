#include "bench/json.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "core/shape.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {
namespace {

template <class T, class Wanted>
concept Is = std::is_same_v<std::remove_const_t<T>, Wanted>;

// Each lists a type's plain members once, for writing and for reading.

void members(Is<Result::Kernel> auto& own, auto&& visit) {
  visit("name", own.name), visit("launches", own.launches), visit("registers", own.registers);
  visit("spilled_bytes", own.spilled_bytes), visit("occupancy", own.occupancy);
}

void members(Is<Record> auto& own, auto&& visit) {
  visit("reason", own.reason), visit("batch", own.batch), visit("flushed", own.is_flushed);
  visit("host_ms", own.host_ms), visit("least_bytes", own.least_bytes);
  visit("arithmetic_floor_ms", own.arithmetic_floor_ms), visit("parameters", own.parameters);
  visit("checksum", own.checksum), visit("remarks", own.remarks), visit("samples_ms", own.samples_ms);
}

void members(Is<Run> auto& own, auto&& visit) {
  visit("version", own.version), visit("commit", own.commit), visit("date", own.date);
  visit("device", own.machine.device), visit("gpu", own.machine.is_gpu), visit("driver", own.machine.driver);
  visit("compiler", own.machine.compiler), visit("library_compiler", own.machine.library_compiler);
  visit("cache_bytes", own.machine.cache_bytes), visit("copy_gb_per_s", own.machine.copy_gb_per_s);
  visit("peak_gb_per_s", own.machine.peak_gb_per_s);
}

void members(Is<Comparison::Change> auto& own, auto&& visit) {
  visit("output", own.output), visit("count", own.count), visit("compared", own.compared);
  visit("ranges", own.ranges), visit("worst", own.worst), visit("difference", own.difference);
  visit("share", own.share), visit("ulps", own.ulps);
}

void members(Is<Comparison> auto& own, auto&& visit) {
  visit("name", own.name), visit("reason", own.reason), visit("ratio", own.ratio), visit("low", own.low);
  visit("high", own.high), visit("fails", own.fails), visit("notes", own.notes);
}

void members(Is<Outcome> auto& own, auto&& visit) {
  visit("base_name", own.base_name), visit("head_name", own.head_name), visit("threshold", own.threshold);
  visit("confidence", own.confidence), visit("interleaved", own.is_interleaved);
}

Json write_members(const auto& own, Json json = Json::object()) {
  members(own, [&](const char* key, const auto& value) { json[key] = value; });
  return json;
}

[[noreturn]] void refuse(std::string_view key, std::string_view wanted) {
  throw FileError(fmt::format("'{}' must be {}", key, wanted));
}

void read(const Json& json, const char* key, std::string& value) {
  if (!json.is_string()) refuse(key, "a string");
  value = json.get<std::string>();
}

void read(const Json& json, const char* key, bool& value) {
  if (!json.is_boolean()) refuse(key, "true or false");
  value = json.get<bool>();
}

/// JSON has no infinity, so that is written as null.
void read(const Json& json, const char* key, double& value) {
  const bool is_unbounded =
      json.is_null() && std::set<std::string>{"high", "high_ms", "difference", "share"}.contains(key);
  if (!is_unbounded && (!json.is_number() || json.get<double>() < 0)) refuse(key, "a number that is not negative");
  value = json.is_null() ? HUGE_VAL : json.get<double>();
}

template <std::integral T>
void read(const Json& json, const char* key, T& value) {
  if (!json.is_number_unsigned() || !std::in_range<T>(json.get<std::uint64_t>())) refuse(key, "a count");
  value = json.get<T>();
}

template <class T>
void read(const Json& json, const char* key, std::vector<T>& values) {
  if (!json.is_array()) refuse(key, "a list");
  for (const Json& element : json) read(element, key, values.emplace_back());
}

const Json& member(const Json& json, const char* key) {
  if (!json.is_object() || !json.contains(key)) throw FileError(fmt::format("'{}' is missing", key));
  return json[key];
}

template <class T>
T get(const Json& json, const char* key) {
  T value{};
  read(member(json, key), key, value);
  return value;
}

/// Those that are absent keep their defaults.
template <class T>
T read_members(const Json& json) {
  if (!json.is_object()) throw FileError(fmt::format("expected an object, but found a {}", json.type_name()));
  T own;
  members(own, [&](const char* key, auto& value) {
    if (json.contains(key)) read(json[key], key, value);
  });
  return own;
}

template <class Convert>
auto read_list(const Json& json, const char* key, Convert convert) {
  std::vector<decltype(convert(json))> values;
  if (!json.contains(key)) return values;
  if (!json[key].is_array()) refuse(key, "a list");
  for (const Json& element : json[key]) {
    try {
      values.push_back(convert(element));
    } catch (Error& error) {
      error.add_context(fmt::format("{}[{}]", key, values.size()));
      throw;
    }
  }
  return values;
}

Json write_list(const auto& values, const auto& convert) {
  Json list = Json::array();
  for (const auto& value : values) list.push_back(convert(value));
  return list;
}

template <class Enum>
Enum named(const Json& json, const char* key, Enum last) {
  const auto name = get<std::string>(json, key);
  for (int n = 0; n <= static_cast<int>(last); ++n) {
    if (name_of(static_cast<Enum>(n)) == name) return static_cast<Enum>(n);
  }
  throw FileError(fmt::format("'{}' is no {}", name, key));
}

Json json_of_print(const Fingerprint& print) {
  std::string probes;
  for (const unsigned char byte : print.probes) probes += fmt::format("{:02x}", byte);
  const auto range = [](const Range& own) { return Json::array({own.dim.name(), own.begin, own.end}); };
  Json json{{"dtype", name_of(print.dtype)}, {"ranges", write_list(print.ranges, range)}, {"checksum", print.checksum}};
  if (!probes.empty()) json["probes"] = probes;
  return json;
}

Range range_from(const Json& json) {
  if (!json.is_array() || json.size() != 3 || !json[0].is_string() || !json[1].is_number_integer() ||
      !json[2].is_number_integer())
    throw FileError("a range is a name, a begin and an end");
  return {Dim(json[0].get<std::string>()), json[1].get<std::int64_t>(), json[2].get<std::int64_t>()};
}

Fingerprint input_from(const Json& json) {
  Fingerprint print{named(json, "dtype", DType::c128), read_list(json, "ranges", range_from),
                    get<std::string>(json, "checksum")};
  (void)core::check_ranges(print.ranges);
  return print;
}

Fingerprint output_from(const Json& json) {
  Fingerprint print = input_from(json);
  const std::string digits = print.size() > 0 ? get<std::string>(json, "probes") : "";
  if (std::ssize(digits) != 2 * print.probe_count() * size_of(print.dtype))
    refuse("probes", fmt::format("the bytes of {} values", print.probe_count()));
  for (const char* digit = digits.data(); digit != digits.data() + digits.size(); digit += 2) {
    unsigned char byte = 0;
    if (std::from_chars(digit, digit + 2, byte, 16).ptr != digit + 2) refuse("probes", "hexadecimal");
    print.probes += static_cast<char>(byte);
  }
  return print;
}

Record joined(const Result& result, Record rest) {
  static_cast<Result&>(rest) = result;
  return rest;
}

void add_shares(Json& json, const Record& record, const Machine& machine) {
  const double floor_ms = memory_floor_ms(record, machine);
  if (record.median_ms <= 0 || floor_ms <= 0) return;
  json["gb_per_s"] = static_cast<double>(record.least_bytes) / record.median_ms / 1e6;
  json["share_of_copy"] = floor_ms / record.median_ms;
  json["memory_floor_ms"] = floor_ms;
}

}  // namespace

Json json_of(const Record& record, const Machine& machine) {
  const bool is_timed = record.median_ms > 0;
  Json json{{"name", record.name},
            {"median_ms", is_timed ? Json(record.median_ms) : Json()},
            {"verified", record.status == Status::verified},
            {"status", name_of(record.status)}};
  if (is_timed) json["low_ms"] = record.low_ms, json["high_ms"] = record.high_ms;
  add_shares(json, record, machine);
  const Json details = record.details.empty() ? Json::object() : parse_json(record.details);
  for (const auto& [key, value] : details.items()) {
    if (!json.contains(key)) json[key] = value;
  }
  json["kernels"] = write_list(record.kernels, [](const Result::Kernel& kernel) { return write_members(kernel); });
  json["inputs"] = write_list(record.inputs, json_of_print);
  json["outputs"] = write_list(record.outputs, json_of_print);
  json = write_members(record, std::move(json));
  for (const Record& peer : record.peers) {
    Json& own = json["peers"].emplace_back(json_of(peer, machine));
    if (is_timed && peer.median_ms > 0) own["ratio"] = peer.median_ms / record.median_ms;
  }
  return json;
}

Record record_from(const Json& json) {
  auto record = read_members<Record>(json);
  record.name = get<std::string>(json, "name");
  record.status = named(json, "status", Status::failed);
  if (record.status == Status::verified && !get<bool>(json, "verified"))
    record.status = Status::wrong, record.reason = "it was saved as not verified";
  if (!member(json, "median_ms").is_null()) {
    record.median_ms = get<double>(json, "median_ms");
    record.low_ms = get<double>(json, "low_ms"), record.high_ms = get<double>(json, "high_ms");
  }
  for (const double sample : record.samples_ms) {
    if (sample <= 0 || std::isinf(sample)) refuse("samples_ms", "times above 0");
  }
  if (record.batch < 1) refuse("batch", "at least 1");
  record.kernels = read_list(json, "kernels", read_members<Result::Kernel>);
  record.inputs = read_list(json, "inputs", input_from);
  record.outputs = read_list(json, "outputs", output_from);
  record.peers = read_list(json, "peers", record_from);
  Json details = json;
  members(record, [&](const char* key, const auto&) { details.erase(key); });
  for (const char* key :
       {"name", "median_ms", "verified", "status", "low_ms", "high_ms", "kernels", "inputs", "outputs", "peers"})
    details.erase(key);
  if (!details.empty()) record.details = text_of(details);
  return record;
}

Json json_of(const Run& run) {
  Json json = write_members(run);
  json["cases"] = write_list(run.cases, [&](const Record& record) { return json_of(record, run.machine); });
  return json;
}

Run run_from(const Json& json) {
  auto run = read_members<Run>(json);
  (void)member(json, "device"), (void)member(json, "cases");
  run.cases = read_list(json, "cases", record_from);
  std::set<std::string> names;
  for (const Record& record : run.cases) {
    if (!names.insert(record.name).second) throw FileError(fmt::format("two cases are named '{}'", record.name));
  }
  return run;
}

Json json_of(const Outcome& outcome) {
  Json json = write_members(outcome);
  json["base"] = json_of(outcome.base), json["head"] = json_of(outcome.head);
  json["comparisons"] = write_list(outcome.cases, [&](const Pairing& comparison) {
    Json own = write_members(static_cast<const Comparison&>(comparison));
    own["verdict"] = name_of(comparison.verdict);
    own["changes"] = write_list(comparison.changes, [](const auto& change) { return write_members(change); });
    own["base"] = json_of(joined(comparison.base, comparison.base_record), outcome.base.machine);
    own["head"] = json_of(joined(comparison.head, comparison.head_record), outcome.head.machine);
    return own;
  });
  return json;
}

Outcome outcome_from(const Json& json) {
  auto outcome = read_members<Outcome>(json);
  outcome.base = run_from(member(json, "base")), outcome.head = run_from(member(json, "head"));
  outcome.cases = read_list(json, "comparisons", [](const Json& own) {
    Pairing comparison{read_members<Comparison>(own)};
    comparison.verdict = named(own, "verdict", Verdict::not_compared);
    comparison.changes = read_list(own, "changes", read_members<Comparison::Change>);
    comparison.base = comparison.base_record = record_from(member(own, "base"));
    comparison.head = comparison.head_record = record_from(member(own, "head"));
    return comparison;
  });
  return outcome;
}

Json parse_json(std::string_view text) {
  static constexpr int deepest = 32;  // copies of a value recurse
  try {
    return Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
      if (depth > deepest) throw FileError(fmt::format("it is nested more than {} deep", deepest));
      return true;
    });
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw FileError(fmt::format("it is not JSON: {}", message.substr(message.find("] ") + 2, 300)));
  }
}

std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace squall::bench
