#pragma once

#include <optional>

#include "program/numbers.hpp"
#include "tree.hpp"

namespace squall::python {

/// How to make the result of each call from what the function returned when it was traced.
/// What comes from numbers alone stays a number: as an f64 array it would widen the f32 fields of the next call.
class ResultForm {
 public:
  /// For use while tracing. `received` are the fields that stood for the arguments' leaves.
  ResultForm(Tree result, const Tree& arguments, std::span<const Field> received);

  /// The fields that need arrays. They are valid only while tracing.
  const std::vector<Field>& fields() const { return fields_; }

  /// `make_array` is called for each of `fields()`.
  nb::object build(const Tree& arguments, const std::function<nb::object()>& make_array) const;

 private:
  /// A leaf that is an `array` is new. A `field` is the argument at the position `count`, passed through. A `number` is
  /// computed at `places_[count]` and, if it is complex, the next.
  Tree tree_;
  std::vector<Field> fields_;
  std::optional<program::Numbers> numbers_;
  std::vector<int> places_;
};

/// The position of the number among `arguments` that `leaf` is, untouched. For use while tracing.
std::optional<std::size_t> number_passed_through(const Tree::Part& leaf, const Tree& arguments,
                                                 std::span<const Field> received);

}  // namespace squall::python
