// Compares a file's optional tables with those that follow from its cells.
#pragma once

#include <functional>

#include "mesh/assemble.hpp"

namespace squall::mesh {

/// A copy of a mesh's table.
Table table_of(const Connectivity& connectivity);

/// Whether a row of the file may have a neighbour that the derived row lacks.
using Excuse = std::function<bool(std::int64_t row, std::int32_t neighbour)>;

/// The rows that have other neighbours. Their order, repeats and gaps do not count, since conventions differ in those.
std::vector<std::int64_t> differing_rows(const Table& given, const Table& derived, const Excuse& excuse = {});

/// Whether two tables of edges have the same pairs of vertices, under any numbers.
bool have_same_edges(const Table& first, const Table& second);

/// The vertices of each edge as a file's `c2e` numbers them, or nothing if the cells do not agree on them.
Table edges_of_cells(const Table& c2v, const Table& c2e);

}  // namespace squall::mesh
