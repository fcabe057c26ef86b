#pragma once

#include <string>

namespace squall::apps {

/// Prints what a file holds, and what is wrong with it. A build without squall::io has inspect_without_io.cpp.
void inspect(const std::string& path, bool as_json);

}  // namespace squall::apps
