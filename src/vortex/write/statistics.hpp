#pragma once

#include "vortex/write/container.hpp"

namespace squall::vortex {

inline constexpr std::int64_t zone_rows = 8192;

/// What lets readers skip a zone. Bounds leave out nulls and NaNs.
struct Zone {
  std::optional<std::uint64_t> least{}, greatest{};
  std::int64_t nulls = 0, nans = 0;
};

/// The values start with a zone.
std::vector<Zone> zones_of(const Values& values);

/// Writes the table of zones, and gives the layout that joins it to the data.
Layout add_zones(Container& container, Layout data, const Type& type, const std::vector<Zone>& zones);

}  // namespace squall::vortex
