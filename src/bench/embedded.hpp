// The text of the files that the build embeds.
#pragma once

#include <string_view>

namespace squall::bench::text {

extern const std::string_view timing, page;

}  // namespace squall::bench::text
