#include <fmt/format.h>

#include "inspect.hpp"
#include "report.hpp"
#include "squall/core/error.hpp"
#include "vortex/summary.hpp"

namespace squall::apps {

void inspect_vortex(const std::string& path, bool as_json) {
  constexpr std::size_t most_shown = 5;
  const vortex::File file = vortex::open(path);
  const vortex::Type& schema = file.schema();
  Report report{
      {{"format_version", 1},
       {"kind", "vortex"},
       {"path", path},
       {"rows", file.num_rows()},
       {"columns", Json::array()}},
      fmt::format("file     {}\nrows     {}\ncolumns  {}\n", printable(path), file.num_rows(), schema.names.size())};
  int problems = 0;
  for (std::size_t n = 0; n < schema.names.size(); ++n) {
    const auto [stored, decoded, encodings, problem] = vortex::summarise(file, n);
    problems += problem.empty() ? 0 : 1;
    const bool has_ratio = problem.empty() && stored > 0;
    const double ratio = has_ratio ? static_cast<double>(decoded) / static_cast<double>(stored) : 0;
    report.json["columns"].push_back({{"name", schema.names[n]},
                                      {"type", schema.children[n].describe()},
                                      {"stored_bytes", stored},
                                      {"decoded_bytes", problem.empty() ? Json(decoded) : Json()},
                                      {"ratio", has_ratio ? Json(ratio) : Json()},
                                      {"encodings", encodings},
                                      {"problem", problem.empty() ? Json() : Json(problem)}});
    report.text +=
        fmt::format("\n{}: {}\n  {} bytes{}\n", printable(schema.names[n]), printable(schema.children[n].describe()),
                    stored, has_ratio ? fmt::format(", ratio {:.2f}", ratio) : "");
    std::multimap<std::int64_t, std::string, std::greater<>> by_chunks;
    for (const auto& [tree, chunks] : encodings) by_chunks.emplace(chunks, tree);
    for (std::size_t shown = 0; const auto& [chunks, tree] : by_chunks) {
      if (shown++ < most_shown) report.text += fmt::format("  {} x {}\n", chunks, printable(tree));
    }
    if (by_chunks.size() > most_shown)
      report.text += fmt::format("  and {} more; see --json\n", by_chunks.size() - most_shown);
    if (!problem.empty()) report.text += fmt::format("  problem: {}\n", printable(problem));
  }
  fmt::print("{}", report.written(as_json));
  if (problems > 0) throw FileError(fmt::format("{} of {} columns cannot be read", problems, schema.names.size()));
}

}  // namespace squall::apps
