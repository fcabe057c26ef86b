// The text of the files in this folder, which the build embeds.
#pragma once

#include <string_view>

namespace squall::vortex::text {

extern const std::string_view lanes, operands, common, general, tile, steps, packing, places, decode, reader;

}  // namespace squall::vortex::text
