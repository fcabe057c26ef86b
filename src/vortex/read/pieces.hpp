// Which parts of a file hold the wanted rows of a column, and where they go. It reads nothing.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vortex/format/contents.hpp"

namespace squall::vortex {

/// From a type down to one inside it: positions among children, of structures and of fixed-size lists.
using Path = std::vector<std::size_t>;

const Type& type_at(const Type& root, std::span<const std::size_t> path);

/// A piece's rows from `begin` up to `end` are the result's from `place` on.
struct Window {
  std::int64_t begin = 0, end = 0, place = 0;
};

/// A layout that is decoded as one array. It is flat, unless the file nests layouts in a way that no default does.
struct Piece {
  const Layout* layout = nullptr;
  /// What is left of the leaf's path, inside that array.
  Path path{};
  std::vector<Window> windows{};
  /// Whether the array's booleans are the validity of a structure.
  bool is_validity = false;
  /// If the array holds codes, the rows of the leaf's dictionaries that they count from and to.
  std::optional<Rows> dictionary{};
  /// The column's row that it starts with, for errors.
  std::int64_t first_row = 0;
};

/// A part of a column that is decoded on its own: values of a fixed type, strings, lists, or else only the validity of
/// a structure or a fixed-size list.
struct Leaf {
  const Type* type = nullptr;
  std::string name{};
  std::int64_t rows = 0;
  std::vector<Piece> pieces{};
  /// None, or the values of all dictionaries that pieces share, one after the other.
  std::vector<Leaf> dictionaries{};
};

/// `ranges` ascend, and do not overlap.
Leaf plan_leaf(const Layout& root, const Path& path, std::string name, std::span<const Rows> ranges);

/// "column 'depth', chunk from row 8192 (5000 bytes at byte 1024)"
std::string describe(const Leaf& leaf, const Piece& piece);

}  // namespace squall::vortex
