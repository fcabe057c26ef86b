#include "vortex/summary.hpp"

#include "vortex/read/leaves.hpp"
#include "vortex/read/zones.hpp"

namespace squall::vortex {
namespace {

using Form = Layout::Form;

std::int64_t decoded_bytes(const Data& data) {
  std::int64_t bytes = data.values.bytes() + (data.offsets ? 8 * data.rows : 0);
  for (const Data& child : data.children) bytes += decoded_bytes(child);
  return bytes;
}

/// A dictionary that chunks share is shown as if each had its own.
std::vector<std::string> trees_of(const Contents& contents, const Layout& layout, const Path& path) {
  if (layout.form == Form::zoned) return trees_of(contents, layout.children[0], path);
  if (layout.form == Form::structure && !path.empty()) return trees_of(contents, layout.field(path[0]), {});
  std::vector<std::string> trees;
  if (layout.form == Form::dictionary) {
    const std::string values = describe(fetch_node(contents, layout.children[0]).node);
    for (const std::string& codes : trees_of(contents, layout.children[1], {}))
      trees.push_back(fmt::format("dict({}, {})", codes, values));
  } else if (layout.form == Form::chunked || layout.form == Form::structure) {
    for (const Layout& child : layout.children) {
      for (std::string& tree : trees_of(contents, child, path)) trees.push_back(std::move(tree));
    }
  } else {
    const Fetched fetched = fetch_node(contents, layout);
    const bool is_apart = !path.empty() && fetched.node.encoding == Encoding::structure;
    trees.push_back(describe(is_apart ? fetched.node.children[path[0]] : fetched.node));
  }
  return trees;
}

std::int64_t stored_bytes_of(const Layout& layout, const Path& path) {
  if (path.empty() || layout.children.empty()) return layout.stored_bytes();
  if (layout.form == Form::structure) return layout.field(path[0]).stored_bytes();
  if (layout.form != Form::chunked) return stored_bytes_of(layout.children[0], path);
  std::int64_t bytes = 0;
  for (const Layout& chunk : layout.children) bytes += stored_bytes_of(chunk, path);
  return bytes;
}

}  // namespace

bool is_vortex_file(const std::string& path) {
  try {
    if (text_of(Input::of_path(path).fetch({0, std::ssize(magic)}).bytes) == magic) return true;
  } catch (const FileError&) {  // whichever reader gets it says so
  }
  return path.ends_with(".vortex");
}

ColumnSummary summarise(const File& file, std::size_t column) {
  constexpr std::int64_t batch_rows = 1 << 22;
  const Contents& contents = FileAccess::contents(file);
  const Path path = path_of_column(contents, column);
  ColumnSummary summary{stored_bytes_of(contents.layout, path)};
  try {
    // A few bytes can say that a constant has 2^48 rows. Writers start a new chunk long before.
    expect(file.num_rows() >> 20 <= std::max<std::int64_t>(summary.stored_bytes, 1024),
           "{} rows in {} bytes are too many to be checked", file.num_rows(), summary.stored_bytes);
    for (std::int64_t begin = 0; begin < std::max<std::int64_t>(file.num_rows(), 1); begin += batch_rows) {
      Budget budget(contents.limits.max_decoded_bytes);
      const Rows rows{begin, std::min(begin + batch_rows, file.num_rows())};
      const Part part{path, fmt::format("column '{}'", contents.schema.names[column])};
      summary.decoded_bytes += decoded_bytes(read_parts(contents, contents.layout, {part}, {&rows, 1}, {}, budget)[0]);
    }
  } catch (const FileError& error) {
    summary.problem = error.what();
  }
  try {
    for (const std::string& tree : trees_of(contents, contents.layout, path)) ++summary.encodings[tree];
  } catch (const FileError& error) {
    if (summary.problem.empty()) summary.problem = error.what();
  }
  return summary;
}

}  // namespace squall::vortex
