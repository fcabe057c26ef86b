#pragma once

#include <string>

#include "graph/op.hpp"

namespace squall::graph {

struct Type {
  DType dtype;
  bool weak;
  bool operator==(const Type&) const = default;
};

/// NumPy 2's promotion.
Type promote(Type a, Type b);

/// The message for a weak integer, called `noun`, that is too large for the field that it meets.
std::string describe_misfit(std::string_view noun, Value value, DType from, DType to);
/// Throws ArgumentError with that message unless the value fits.
void require_fit(Value value, DType from, DType to);

}  // namespace squall::graph
