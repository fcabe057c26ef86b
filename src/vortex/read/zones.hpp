// A file keeps the least and greatest value of each zone of rows, so most zones need not be read for a narrow filter.
#pragma once

#include "vortex/read/compare.hpp"
#include "vortex/read/pieces.hpp"

namespace squall::vortex {

/// The path from the file's type to a column.
Path path_of_column(const Contents& contents, std::size_t column);

/// The ranges within `rows` in which the statistics do not rule out that a row passes. They ascend.
std::vector<Rows> candidate_rows(const Contents& contents, const Condition& condition, const Rows& rows);

}  // namespace squall::vortex
