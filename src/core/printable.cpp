#include "core/printable.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace squall::core {
namespace {

/// The length of the printable character that `text` starts with, or 0.
std::size_t printable_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first >= 0x20 && first != 0x7f ? 1 : 0;
  const std::size_t length = first >= 0xf8 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 0;
  if (length == 0 || length > text.size()) return 0;
  char32_t code = first & 0xff >> (length + 1);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  const auto within = [=](char32_t low, char32_t high) { return code >= low && code <= high; };
  const bool is_valid = within(length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000, 0x10ffff) && !within(0xd800, 0xdfff);
  return is_valid && !within(0x2028, 0x202e) && !within(0x2066, 0x2069) ? length : 0;
}

std::string escaped(std::string_view text, bool keeps_lines) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = keeps_lines && text[0] == '\n' ? 1 : printable_length(text);
    result += length > 0 ? std::string(text.substr(0, length))
                         : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, false); }
std::string printable_lines(std::string_view text) { return escaped(text, true); }

}  // namespace squall::core
