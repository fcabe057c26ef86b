// What `squall inspect` shows of a file.
#pragma once

#include <map>

#include "squall/vortex/file.hpp"

namespace squall::vortex {

/// By its first bytes, or else by its name.
bool is_vortex_file(const std::string& path);

struct ColumnSummary {
  /// Its segments, statistics included. Columns that share one each count all of it.
  std::int64_t stored_bytes = 0;
  /// Its values and offsets as plain arrays.
  std::int64_t decoded_bytes = 0;
  /// How many chunks have each tree of encodings.
  std::map<std::string, std::int64_t> encodings{};
  /// Why it cannot be read, if it cannot.
  std::string problem{};
};

/// It decodes the whole column, a batch at a time.
ColumnSummary summarise(const File& file, std::size_t column);

}  // namespace squall::vortex
