// Sets of indices, followed through the tables of a mesh.
#pragma once

#include "distributed/indices.hpp"
#include "graph/neighbours.hpp"

namespace squall::distributed {

/// The neighbours that some rows have in some slots.
Indices neighbours_of(const graph::Neighbours& table, const Indices& rows, Interval slots);

/// Those of `rows` that have all their neighbours in `allowed`.
Indices rows_within(const graph::Neighbours& table, const Indices& rows, const Indices& allowed);

/// The table with only the rows that `from` keeps. A neighbour that `to` does not keep is still present, but gets a
/// number beyond all that are kept.
std::shared_ptr<const graph::Neighbours> renumbered(const graph::Neighbours& table, const Numbering& from,
                                                    const Numbering& to);

}  // namespace squall::distributed
