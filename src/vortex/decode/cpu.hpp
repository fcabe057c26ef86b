#pragma once

#include "vortex/decode/decoder.hpp"

namespace squall::vortex::cpu {

std::unique_ptr<Decoder> make_decoder(Outputs outputs, const Faults* faults);

/// Gives `count` rows of a step, at most a block's, whose sides have been decoded.
using RunStep = void (*)(const Step& step, std::int64_t first, int count, void* out);

/// For the widest vectors of this CPU.
RunStep step_runner();

}  // namespace squall::vortex::cpu
