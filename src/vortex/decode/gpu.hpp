#pragma once

#include "vortex/decode/decoder.hpp"

namespace squall::vortex::gpu {

std::unique_ptr<Decoder> make_decoder(Device device, const Outputs& outputs, const Faults* faults,
                                      const Buffer& uploaded);

/// Lists the set bits of `words` in `rows`. `before` counts those that come before each word.
void list_rows(const Buffer& words, const Buffer& before, const Buffer& rows);

}  // namespace squall::vortex::gpu
