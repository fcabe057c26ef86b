#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "squall/core/device.hpp"

namespace squall::bench {

struct VortexReport {
  /// Nothing unless it is verified.
  std::optional<double> ms{};
  /// More for the case's JSON, and the same for its line of the table.
  nlohmann::ordered_json details = nlohmann::ordered_json::object();
  std::string remark{};
};

std::vector<std::string> vortex_cases();

VortexReport measure_vortex(const std::string& name, Device device, double copy_bandwidth);

}  // namespace squall::bench
