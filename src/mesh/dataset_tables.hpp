// Tables as files store them: either way round, from 0 or 1, with any padding.
#pragma once

#include "mesh/assemble.hpp"
#include "mesh/conventions.hpp"

namespace squall::mesh {

/// Vertices, edges or cells.
struct Elements {
  const char* noun;
  /// The file's dimension, if it is known.
  std::string dim{};
  std::int64_t count = 0;
};

class TableReader {
 public:
  TableReader(const Dataset& dataset, const Layout& layout, std::vector<std::string>& warnings)
      : dataset_(dataset), layout_(layout), warnings_(warnings) {}

  /// The vertices of each cell, without padding or repeats. It comes first, and throws BadVariable if it is broken.
  Table read_cells(const Elements& vertices);

  /// Any other table that the file has. Only for edges may `from.count` be 0, if it is not known yet.
  /// Throws BadVariable for a shape or entry that cannot be right.
  Table read(const std::string& name, const Elements& from, const Elements& to);

  /// The variable, turned to have a row for each of `from`.
  Rows rows_of(const std::string& name, const Elements& from) const;

  const Elements& cells() const { return cells_; }

 private:
  void read_sides();
  Table read_entries(const Rows& rows, const Elements& to, bool is_essential);
  int choose_base(const Rows& rows, const Table& table, const Elements& to, bool is_essential);
  void tidy_cell(const Rows& rows, Table& c2v, std::int64_t cell) const;

  const Dataset& dataset_;
  const Layout& layout_;
  std::vector<std::string>& warnings_;
  Elements cells_{"cells"};
  std::vector<std::uint8_t> sides_;
  /// That of the cells' vertices.
  int base_ = 0;
};

}  // namespace squall::mesh
