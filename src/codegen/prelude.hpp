// The text of the files in prelude/, which the build embeds.
#pragma once

#include <string_view>

namespace squall::codegen::prelude {

extern const std::string_view common;
extern const std::string_view cuda;
extern const std::string_view feeds;
extern const std::string_view cpu;
extern const std::string_view cpu_maths;

}  // namespace squall::codegen::prelude
