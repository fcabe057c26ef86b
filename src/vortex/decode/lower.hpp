// Encodings in, steps out. Validity is one more tree of the same steps.
#pragma once

#include <optional>

#include "vortex/decode/step.hpp"
#include "vortex/format/node.hpp"

namespace squall::vortex {

struct Cascade {
  /// One for each word of a fixed type, and none for other types.
  std::vector<Step> words{};
  /// Nothing if no row can be null.
  std::optional<Step> valid{};
};

/// `shift` is the distance from the node's buffers to their copies on the device that will run the steps.
Cascade lower(const Node& node, Budget& budget, std::intptr_t shift = 0);

/// Whether the steps would read memory that lowering fills on the host.
bool needs_host(const Node& node);

/// The decoded values of a dictionary.
struct Dictionary {
  std::int64_t count = 0;
  std::vector<SidePointer> words{};
  SidePointer valid{};
};

/// A code outside the dictionary is a fault, unless it is null.
Cascade look_up(Cascade codes, DType code_type, const Dictionary& dictionary);

/// Holds what `step` gives once a decoder has been made for steps that read it.
SidePointer stored(Step step, Budget& budget);

/// ALP's 10^exponent and 10^-exponent, as the format rounds them.
template <class Real>
Real power_of_ten(int exponent);

}  // namespace squall::vortex
