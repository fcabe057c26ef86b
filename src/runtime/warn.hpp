#pragma once

#include <string>

namespace squall::runtime {

/// Prints a warning on standard error, unless this process has printed the same one already.
void warn_once(const std::string& message);

}  // namespace squall::runtime
