// What the reports of a run and of a comparison say.
#pragma once

#include "bench/document.hpp"
#include "bench/record.hpp"

namespace squall::bench {

Document report_on(const Run& run);
Document report_on(const Outcome& outcome);

/// A case's row, and its peers'.
std::vector<Row> rows_of(const Record& record, const Machine& machine);

}  // namespace squall::bench
