#pragma once

#include <string>

namespace squall::apps {

/// Each prints what a file holds, and what is wrong with it. A build without squall::io has inspect_without_io.cpp.
void inspect_mesh(const std::string& path, bool as_json);
void inspect_vortex(const std::string& path, bool as_json);

}  // namespace squall::apps
