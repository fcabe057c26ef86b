#pragma once

#include <memory>

#include "squall/vortex/file.hpp"
#include "vortex/format/bytes.hpp"

namespace squall::vortex {

/// A range of a file's bytes.
struct Segment {
  std::int64_t offset = 0, length = 0;
};

/// Bytes, and what keeps them.
struct HeldBytes {
  Bytes bytes{};
  std::shared_ptr<const void> owner{};
};

/// Where a file's bytes come from.
struct Input {
  Source source;
  /// All of them, if they are in memory already.
  HeldBytes whole{};

  /// Files are read, not mapped, so that one that is cut short meanwhile gives an error and no signal.
  static Input of_path(const std::string& path);
  static Input of_memory(HeldBytes whole);

  /// Copies only if it must.
  HeldBytes fetch(const Segment& segment) const;
};

}  // namespace squall::vortex
