#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bench/document.hpp"
#include "bench/embedded.hpp"

namespace squall::bench {
namespace {

std::string as_text(std::string_view text) {
  std::string result;
  for (const char character : printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(character) != std::string_view::npos;
    result += is_markup ? fmt::format("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  return result;
}

const char* class_of(Tone tone) { return std::array{"plain", "good", "bad", "muted"}[static_cast<int>(tone)]; }

std::string chart_of(const Chart& chart) {
  const auto percent = [&](double value) {
    return 100 * (std::clamp(value, chart.low, chart.high) - chart.low) / (chart.high - chart.low);
  };
  std::string marks, labels;
  for (const auto& [value, label] : chart.marks) {
    marks += fmt::format(R"(<i class="mark" style="left:{:.2f}%"></i>)", percent(value));
    labels += fmt::format(R"(<span style="left:{:.2f}%">{}</span>)", percent(value), as_text(label));
  }
  std::string page = fmt::format(
      "<section><h2>{}</h2>\n<p>{}</p>\n<div class=\"chart\"><div></div><div class=\"axis\">{}</div><div></div>\n",
      as_text(chart.title), as_text(chart.caption), labels);
  for (const Chart::Bar& bar : chart.bars) {
    const std::string point =
        bar.point ? fmt::format(R"(<i class="point" style="left:{:.2f}%"></i>)", percent(*bar.point)) : "";
    page += fmt::format(R"(<div class="name">{}</div><div class="track {}">{})"
                        R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%"></i>{}</div><div class="value">{}</div>)"
                        "\n",
                        as_text(bar.label), class_of(bar.tone), marks, bar.point ? "span" : "bar", percent(bar.from),
                        percent(bar.to) - percent(bar.from), point, as_text(bar.text));
  }
  return page + "</div></section>\n";
}

std::string table_of(const Document& document) {
  const auto kind = [&](std::size_t n) { return n == 0 ? "name" : document.columns[n].is_number ? "number" : "word"; };
  const std::size_t count = document.columns.size();
  std::string page = "<section><h2>Cases</h2>\n<div class=\"scroll\"><table><thead><tr>";
  for (std::size_t n = 0; n < count; ++n)
    page += fmt::format(R"(<th class="{}">{}</th>)", kind(n), as_text(document.columns[n].heading));
  page += "</tr></thead>\n<tbody>\n";
  for (const Row& row : document.rows) {
    const char* nesting = row.is_nested ? " nested" : "";
    page += fmt::format(R"(<tr class="case{}">)", nesting);
    for (std::size_t n = 0; n < count; ++n)
      page += fmt::format(R"(<td class="{} {}">{}</td>)", kind(n), class_of(row.tone_of(n)),
                          n < row.cells.size() ? as_text(row.cells[n]) : "");
    page += "</tr>\n";
    for (const std::string& note : row.notes)
      page += fmt::format("<tr class=\"note{}\"><td colspan=\"{}\">{}</td></tr>\n", nesting, count, as_text(note));
  }
  return page + "</tbody></table></div></section>\n";
}

}  // namespace

std::string to_html(const Document& document) {
  std::string page = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}</style></head>
<body><main><h1>{0}</h1>
)",
                                 as_text(document.title), text::page);
  for (const std::string& conclusion : document.conclusions) page += fmt::format("<p>{}</p>\n", as_text(conclusion));
  page += "<dl>\n";
  for (const auto& [label, value] : document.facts)
    page += fmt::format("<dt>{}</dt><dd>{}</dd>\n", as_text(label), as_text(value));
  page += "</dl>\n";
  for (const Chart& chart : document.charts) {
    if (!chart.bars.empty()) page += chart_of(chart);
  }
  return page + table_of(document) + "</main></body></html>\n";
}

}  // namespace squall::bench
