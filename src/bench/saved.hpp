// Saved results, in every version of their format.
#pragma once

#include <filesystem>
#include <variant>

#include "bench/record.hpp"

namespace squall::bench {

using Saved = std::variant<Run, Outcome>;

std::string to_json(const Saved& saved);

/// A time is not taken on trust: one that disagrees with its samples, or beats the peak, is flagged.
/// Throws FileError.
Saved parse_saved(std::string_view text);
Saved load_saved(const std::filesystem::path& path);

}  // namespace squall::bench
