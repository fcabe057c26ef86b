// Marks that change what `column::jacobian` finds. They change no value, and cost nothing.
#pragma once

#include <utility>
#include <vector>

#include "squall/graph/field.hpp"

namespace squall {

/// `x`, without a derivative.
Field frozen(const Field& x);

/// `value`, with the given derivatives in place of its own: each pair is a field and the slope of `value` with respect
/// to it, point by point. `custom_derivative(exact, {{simpler, 1}})` borrows the derivative of another expression.
Field custom_derivative(const Field& value, const std::vector<std::pair<Field, Field>>& slopes);

}  // namespace squall
