// What bands and block matrices need to know of the fields that give them their levels.
#pragma once

#include <string>

#include "squall/column/block_matrix.hpp"

namespace squall::column {

/// Whether two fields have the same range along `dim`, or both lack it.
bool have_same_levels(const Field& a, const Field& b, Dim dim);

/// "[0, 63)" or "no levels", for a message.
std::string describe_levels(const Field& field, Dim dim);

/// Zeros with the dtype and ranges of a field, which is not read.
Field zeros_like(const Field& field);

/// "(rho, w)", for a message.
std::string list_names(const State& state);

/// Throws ArgumentError, with the names that there are, if the state lacks this one.
const Field& variable_of(const State& state, const std::string& name);

}  // namespace squall::column
