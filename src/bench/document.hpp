// What a report says, apart from how it is written. All text in it is plain, and each writer escapes it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/printable.hpp"

namespace squall::bench {

enum class Tone { plain, good, bad, muted };

struct Column {
  std::string heading;
  /// In a terminal, which shows rows before it knows the rest.
  std::size_t width;
  bool is_number = true;
};

struct Row {
  /// The first is a name. Cells may be missing at the end.
  std::vector<std::string> cells{};
  std::vector<std::string> notes{};
  /// Of the cells that stand out, by their numbers.
  std::map<std::size_t, Tone> tones{};
  /// Whether it belongs to the row above, as a peer does.
  bool is_nested = false;

  Tone tone_of(std::size_t cell) const { return tones.contains(cell) ? tones.at(cell) : Tone::plain; }
};

struct Chart {
  struct Bar {
    std::string label, text;
    double from, to;
    std::optional<double> point{};
    Tone tone = Tone::plain;
  };
  struct Mark {
    double value;
    std::string label;
  };

  std::string title, caption;
  double low = 0, high = 1;
  std::vector<Mark> marks{};
  std::vector<Bar> bars{};
};

struct Document {
  std::string title{};
  /// Each a label of Squall's own, and any text.
  std::vector<std::pair<std::string, std::string>> facts{};
  std::vector<Column> columns{};
  std::vector<Row> rows{};
  /// Squall's own words, with no user's text in them.
  std::vector<std::string> conclusions{};
  std::vector<Chart> charts{};
};

using core::printable;
using core::printable_lines;

/// In characters, once printable.
std::size_t width_of(std::string_view text);

std::string terminal_heading(const Document& document);
std::string terminal_rows(const std::vector<Column>& columns, const std::vector<Row>& rows);
std::string terminal_ending(const Document& document);
std::string to_terminal(const Document& document);

std::string to_markdown(const Document& document);

/// One page that loads nothing and runs nothing.
std::string to_html(const Document& document);

}  // namespace squall::bench
