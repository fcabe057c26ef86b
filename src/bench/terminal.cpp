#include <fmt/format.h>

#include <algorithm>

#include "bench/document.hpp"

namespace squall::bench {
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

std::string line_of(const std::vector<Column>& columns, const Row& row) {
  std::string line;
  for (std::size_t n = 0; n < row.cells.size(); ++n) {
    const std::string cell = (n == 0 && row.is_nested ? "  " : "") + row.cells[n];
    const std::string padding(columns[n].width - std::min(width_of(cell), columns[n].width), ' ');
    line += (n > 0 ? "  " : "") + (columns[n].is_number ? padding + printable(cell) : printable(cell) + padding);
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + "\n";
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, false); }
std::string printable_lines(std::string_view text) { return escaped(text, true); }

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string terminal_heading(const Document& document) {
  std::string text;
  for (const auto& [label, value] : document.facts) text += fmt::format("{:10}{}\n", label, printable(value));
  Row headings;
  for (const Column& column : document.columns) headings.cells.push_back(column.heading);
  return text + "\n" + line_of(document.columns, headings);
}

std::string terminal_rows(const std::vector<Column>& columns, const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) {
    text += line_of(columns, row);
    for (const std::string& note : row.notes) text += (row.is_nested ? "      " : "    ") + printable(note) + "\n";
  }
  return text;
}

std::string terminal_ending(const Document& document) {
  std::string text = document.conclusions.empty() ? "" : "\n";
  for (const std::string& conclusion : document.conclusions) text += conclusion + "\n";
  return text;
}

std::string to_terminal(const Document& document) {
  return terminal_heading(document) + terminal_rows(document.columns, document.rows) + terminal_ending(document);
}

}  // namespace squall::bench
