#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace squall::runtime {

/// The value of an environment variable; an empty one counts as unset.
inline std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace squall::runtime
