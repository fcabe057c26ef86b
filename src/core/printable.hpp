// Text from users and files must not steer a terminal.
#pragma once

#include <string>
#include <string_view>

namespace squall::core {

/// With escapes for control characters, for those that reorder text, and for bytes that are not UTF-8.
std::string printable(std::string_view text);
/// The same, but line ends stay.
std::string printable_lines(std::string_view text);

}  // namespace squall::core
