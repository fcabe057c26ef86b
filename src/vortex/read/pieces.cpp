#include "vortex/read/pieces.hpp"

#include <algorithm>

#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using Form = Layout::Form;

/// The layouts of a dictionary's values or codes, unless they hold dictionaries themselves.
bool is_simple(const Layout& layout) {
  if (layout.form == Form::zoned) return is_simple(layout.children[0]);
  return layout.form == Form::chunked ? std::ranges::all_of(layout.children, is_simple) : layout.form == Form::flat;
}

/// `like` has what the pieces below inherit. The windows are in the layout's rows.
void add_pieces(Leaf& leaf, const Layout& layout, Piece like, std::span<const Window> windows) {
  if (windows.empty()) return;
  const bool is_nested = layout.type->kind == Kind::structure || layout.type->kind == Kind::fixed_list;
  if (layout.form == Form::zoned) return add_pieces(leaf, layout.children[0], std::move(like), windows);
  if (layout.form == Form::chunked) {
    std::int64_t start = 0;
    for (const Layout& chunk : layout.children) {
      while (!windows.empty() && windows.front().end <= start) windows = windows.subspan(1);
      std::vector<Window> own;
      for (std::size_t n = 0; chunk.rows > 0 && n < windows.size() && windows[n].begin < start + chunk.rows; ++n) {
        const std::int64_t begin = std::max(windows[n].begin, start);
        own.push_back(
            {begin - start, std::min(windows[n].end - start, chunk.rows), windows[n].place + begin - windows[n].begin});
      }
      if (!own.empty()) add_pieces(leaf, chunk, like, own);
      start += chunk.rows;
      like.first_row += chunk.rows;
    }
  } else if (layout.form == Form::structure) {
    like.is_validity = like.path.empty();
    if (like.is_validity && !layout.has_validity()) return;
    const Layout& child = like.is_validity ? layout.children[0] : layout.field(like.path.front());
    if (!like.is_validity) like.path.erase(like.path.begin());
    add_pieces(leaf, child, std::move(like), windows);
  } else if (layout.form == Form::dictionary && !is_nested && is_simple(layout.children[0]) &&
             is_simple(layout.children[1])) {
    if (leaf.dictionaries.empty()) leaf.dictionaries.push_back({layout.type, leaf.name + ", dictionary"});
    Leaf& values = leaf.dictionaries.front();
    const Window all{0, layout.children[0].rows, values.rows};
    if (all.end > 0) add_pieces(values, layout.children[0], {.first_row = like.first_row}, {&all, 1});
    values.rows += all.end;
    expect(values.rows <= most_rows, "{}: its dictionaries have more than 2^48 values", leaf.name);
    like.dictionary = {all.place, values.rows};
    add_pieces(leaf, layout.children[1], std::move(like), windows);
  } else {
    like.layout = &layout;
    like.windows.assign(windows.begin(), windows.end());
    leaf.pieces.push_back(std::move(like));
  }
}

}  // namespace

const Type& type_at(const Type& root, std::span<const std::size_t> path) {
  return path.empty() ? root : type_at(root.children[path.front()], path.subspan(1));
}

Leaf plan_leaf(const Layout& root, const Path& path, std::string name, std::span<const Rows> ranges) {
  Leaf leaf{&type_at(*root.type, path), std::move(name)};
  std::int64_t per_row = 1;
  for (std::size_t n = 0; n < path.size(); ++n) {
    const Type& outer = type_at(*root.type, {path.data(), n});
    if (outer.kind != Kind::fixed_list) continue;
    expect(outer.size == 0 || std::max<std::int64_t>(root.rows, 1) * per_row <= most_rows / outer.size,
           "{}: it has more than 2^48 elements", leaf.name);
    per_row *= outer.size;
  }
  std::vector<Window> windows;
  for (const auto [begin, end] : ranges) {
    if (begin < end && per_row > 0) windows.push_back({begin, end, leaf.rows});
    leaf.rows += end - begin;
  }
  const bool is_nested = leaf.type->kind == Kind::structure || leaf.type->kind == Kind::fixed_list;
  if (!is_nested || leaf.type->is_nullable) add_pieces(leaf, root, {.path = path}, windows);
  leaf.rows *= per_row;
  for (Piece& piece : leaf.pieces) {
    for (Window& own : piece.windows) own = {own.begin * per_row, own.end * per_row, own.place * per_row};
  }
  return leaf;
}

std::string describe(const Leaf& leaf, const Piece& piece) {
  const Segment& segment = piece.layout->segment;
  if (piece.layout->form != Form::flat) return leaf.name;
  return fmt::format("{}, chunk from row {} ({} bytes at byte {})", leaf.name, piece.first_row, segment.length,
                     segment.offset);
}

}  // namespace squall::vortex
