#pragma once

#include <optional>

#include "squall/graph/field.hpp"

namespace squall::graph {

/// Finds the neighbours that a reduction of `field` along `dim` takes in. The answer is nothing if `dim` is no slot,
/// and else the bool fields that must all hold, of which a table without gaps has none.
/// The gathers that gave the field its slot decide. Without any, the tables that have that slot do.
std::optional<std::vector<Field>> find_presence(const Field& field, Dim dim);

}  // namespace squall::graph
