// The text of the files that the build embeds.
#pragma once

#include <string_view>

namespace squall::distributed::text {

extern const std::string_view move, mover;

}  // namespace squall::distributed::text
