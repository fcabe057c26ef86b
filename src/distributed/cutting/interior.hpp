#pragma once

#include "distributed/cutting/steps.hpp"

namespace squall::distributed {

/// Along each split dimension, the indices of this rank at which a step's targets need nothing from other ranks.
/// It may leave some out. Nothing if a target needs something of another rank wherever it is computed.
std::optional<Need> find_interior(const Whole& whole, const Step& step);

}  // namespace squall::distributed
