#pragma once

#include "squall/core/array.hpp"
#include "squall/graph/field.hpp"

namespace squall {

/// Copies the ranges of `destination` from `source`, between any devices and layouts. Dimensions match by name, and
/// the arrays may overlap. If either is on the CPU, the copy is finished on return.
void copy(const Array& destination, const Array& source);

namespace detail {
void fill(const Array& destination, Number value);
}

/// Sets every element to `value`, cast to the array's dtype.
template <detail::Numeric T>
void fill(const Array& destination, T value) {
  detail::fill(destination, detail::Number(value));
}

}  // namespace squall
