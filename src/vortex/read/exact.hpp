// Literals in the terms of a column's type, without rounding.
#pragma once

#include <optional>

#include "squall/vortex/literal.hpp"
#include "vortex/format/message.hpp"

namespace squall::vortex {

struct LiteralAccess {
  using Form = Literal::Form;
  static Literal make(Literal::Form form, std::string text) { return {form, std::move(text)}; }
  static Literal::Form form(const Literal& literal) { return literal.form_; }
  static const std::string& text(const Literal& literal) { return literal.text_; }
  static double real(const Literal& literal) { return literal.real_; }
};

/// Where a literal lies among the values of a type that counts in integers.
struct Floor {
  /// The greatest value that is not above it. Nothing if all are.
  std::optional<Words> value{};
  bool is_equal = false;
};

/// Each throws an ArgumentError if the literal is of a kind that the type has nothing to do with.
/// With `is_strict` the value is the greatest below the literal. A NaN has none.
Floor floor_of(const Literal& literal, const Type& type, bool is_strict = false);
long double real_of(const Literal& literal, const Type& type);
const std::string& text_of(const Literal& literal, const Type& type);

bool is_nan(const Literal& literal);

/// The least value of a type that counts in integers.
Words least_of(const Type& type);

/// The bits of the value that stands for the literal. Only floats are rounded.
Words value_of(const Literal& literal, const Type& type);

}  // namespace squall::vortex
