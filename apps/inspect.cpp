#include "inspect.hpp"

#include <fmt/format.h>

#include "io/mesh_read.hpp"
#include "mesh_report.hpp"

namespace squall::apps {

void inspect_mesh(const std::string& path, bool as_json) {
  fmt::print("{}", report_mesh(path, io::read_mesh_quietly(path), as_json));
}

}  // namespace squall::apps
