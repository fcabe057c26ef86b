#include "runtime/profiling.hpp"

namespace squall::runtime::gpu {

NamedRange::NamedRange(const char*) {}
NamedRange::~NamedRange() = default;

std::vector<Launched> watch_launches(const std::function<void()>& work) {
  work();
  return {};
}

double peak_bandwidth(Device) { return 0; }
std::string driver_version() { return ""; }

}  // namespace squall::runtime::gpu
