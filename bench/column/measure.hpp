#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "column/cases.hpp"

namespace squall::bench {

/// A line of the benchmark's report.
struct ColumnResult {
  std::string name;
  /// Nothing unless it is verified.
  std::optional<double> ms{};
  /// True if a library is missing.
  bool is_skipped = false;
  /// For the table, and for JSON.
  std::string remark{};
  nlohmann::ordered_json details = nlohmann::ordered_json::object();
};

struct ColumnReport {
  ColumnResult squall;
  std::int64_t least_bytes = 0;
  Explanation explanation{};
  std::vector<ColumnResult> stand_ins{};
};

ColumnReport measure_column(const ColumnCase& test, Device device);

/// The parts of `measure_column` that need a process of their own: a first call, for its empty caches, and another
/// library, so that its failure loses no other result. It prints for `measure_column`, and is false for other names.
bool run_column_part(const std::string& name, Device device);

}  // namespace squall::bench
