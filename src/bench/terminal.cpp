#include <fmt/format.h>

#include <algorithm>

#include "bench/document.hpp"

namespace squall::bench {
namespace {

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
