#pragma once

#include <map>
#include <string>

#include "squall/core/error.hpp"
#include "squall/graph/field.hpp"

namespace squall::graph {

/// A term whose derivative is not a band. The message says why, as in "is dense along k: it has a scan".
struct NotBanded : TraceError {
  using TraceError::TraceError;
  /// The numbers of the variables that it depends on.
  std::vector<int> variables;
  /// Where the user wrote it, as a line to end a message with.
  std::string origin;
};

/// The derivatives of `value`, on the rows that `row` has along `dim`, by the numbers of the `variables` that it
/// depends on. Those come from `independent`. Each derivative is a set of diagonals, as `column::Band` takes them.
std::map<int, std::map<int, Field>> linearise(const Field& value, const Field& row, const std::vector<Field>& variables,
                                              Dim dim);

/// The same for a value that reads the variables only at its own point.
std::map<int, Field> point_slopes(const Field& value, const std::vector<Field>& variables);

}  // namespace squall::graph
