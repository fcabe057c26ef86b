#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "column/cases.hpp"

namespace squall::bench {

struct ColumnReport {
  /// Nothing unless it is verified.
  std::optional<double> ms{};
  std::int64_t least_bytes = 0;
  Explanation explanation{};
  /// More for the case's JSON, with the stand-ins as its peers, and the same as lines of the table.
  nlohmann::ordered_json details{};
  std::string remarks{};
  /// One whose library is missing does not count.
  bool stand_ins_are_right = true;
};

ColumnReport measure_column(const ColumnCase& test, Device device);

/// The parts of `measure_column` that need a process of their own: a first call, for its empty caches, and another
/// library, so that its failure loses no other result. It prints for `measure_column`, and is false for other names.
bool run_column_part(const std::string& name, Device device);

}  // namespace squall::bench
