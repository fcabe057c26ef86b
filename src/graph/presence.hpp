#pragma once

#include <optional>

#include "squall/graph/field.hpp"

namespace squall::graph {

/// Finds the neighbours that a reduction of `field` along `dim` takes in. The answer is nothing if `dim` is no slot,
/// and else the bool fields that must all hold, of which a table without gaps has none.
/// The gathers that gave the field its slot decide. Without any, the first table that has that slot does, unless the
/// field only asks which neighbours are present.
std::optional<std::vector<Field>> find_presence(const Field& field, Dim dim);

/// Whether a dimension is the slot of a table, or belongs to no argument and so may be a slot by another name.
bool may_be_slot(Dim dim);

}  // namespace squall::graph
