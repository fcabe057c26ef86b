// Records as JSON, for saved results and between processes. docs/benchmarks.md describes the members.
#pragma once

#include <nlohmann/json.hpp>

#include "bench/record.hpp"

namespace squall::bench {

using Json = nlohmann::ordered_json;

/// `machine` gives the shares of its limits, which are for other readers.
Json json_of(const Record& record, const Machine& machine = {});
Json json_of(const Run& run);
Json json_of(const Outcome& outcome);

/// These throw FileError, which names the member that is missing or wrong.
Record record_from(const Json& json);
Run run_from(const Json& json);
Outcome outcome_from(const Json& json);

/// Throws FileError.
Json parse_json(std::string_view text);
/// Bytes that are not UTF-8 become U+FFFD.
std::string text_of(const Json& json, int indent = -1);

}  // namespace squall::bench
