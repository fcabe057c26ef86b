#include <fmt/format.h>

#include "bench/document.hpp"

namespace squall::bench {
namespace {

/// Escapes would stop the markup, but only in code do "@name", "#12" and addresses mean nothing to a forge.
std::string as_code(std::string_view text, bool is_in_table) {
  if (text.empty()) return "";
  std::string body, fence = "`";
  for (const char character : printable(text)) body.append(character == '|' && is_in_table ? "\\" : "") += character;
  while (body.find(fence) != std::string::npos) fence += '`';
  const bool needs_spaces = fence.size() > 1 || body.starts_with(' ');
  return fmt::format("{0}{1}{2}{1}{0}", fence, needs_spaces ? " " : "", body);
}

}  // namespace

std::string to_markdown(const Document& document) {
  std::string text = fmt::format("### {}\n\n", document.title), rule = "|", notes;
  for (const std::string& conclusion : document.conclusions) text += conclusion + "\n\n";
  for (const auto& [label, value] : document.facts) text += fmt::format("- {}: {}\n", label, as_code(value, false));
  text += "\n|";
  for (const Column& column : document.columns) {
    text += fmt::format(" {} |", column.heading);
    rule += column.is_number ? "--:|" : "---|";
  }
  text += "\n" + rule + "\n";
  for (const Row& row : document.rows) {
    text += fmt::format("| {}{} |", row.is_nested ? "&emsp;" : "", as_code(row.cells[0], true));
    for (std::size_t n = 1; n < document.columns.size(); ++n) {
      const std::string cell = n < row.cells.size() ? row.cells[n] : "";
      const bool stands_out = row.tone_of(n) == Tone::bad;
      text += fmt::format(" {0}{1}{0} |", stands_out ? "**" : "", cell);
    }
    text += "\n";
    if (!row.notes.empty()) notes += fmt::format("- {}\n", as_code(row.cells[0], false));
    for (const std::string& note : row.notes) notes += fmt::format("  - {}\n", as_code(note, false));
  }
  return notes.empty() ? text : fmt::format("{}\n<details><summary>Notes</summary>\n\n{}\n</details>\n", text, notes);
}

}  // namespace squall::bench
