// Python's values as Squall's: numbers, operands, dtypes, devices and dimensions.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <complex>
#include <optional>

#include "bindings.hpp"
#include "squall/core/device.hpp"
#include "squall/graph/edges.hpp"

namespace squall::python {

/// In Python a region is a kind of field, so that it has all the operators.
struct RegionField : Field {
  RegionField(const Region& given) : Field(given), region(given) {}
  Region region;
};

/// The value of a bool, int, float or complex. Throws ArgumentError for an integer beyond 64 bits.
detail::Number number_of(nb::handle builtin);

/// Calls `function` on the number as a C++ value.
auto with_value(const detail::Number& number, const auto& function) {
  const auto real = std::bit_cast<double>(number.bits);
  switch (number.dtype) {
    case DType::boolean: return function(number.bits != 0);
    case DType::i64: return function(number.bits);
    case DType::u64: return function(static_cast<std::uint64_t>(number.bits));
    case DType::f64: return function(real);
    default: return function(std::complex(real, std::bit_cast<double>(number.imaginary_bits)));
  }
}

inline Field literal(const detail::Number& number) {
  return with_value(number, [](auto value) { return Field(value); });
}

/// Throws the TraceError that says to pass an array as an argument.
[[noreturn]] void refuse_captured_array();

// A caster cannot raise, so these keep what was passed, and say what is wrong with it when they are converted.

struct Operand {
  /// Fields and numbers, and also arrays, for which a better message than "unsupported operand" follows.
  static bool accepts(nb::handle value);
  operator Field() const;
  nb::object given;
};

struct DTypeLike {
  static bool accepts(nb::handle) { return true; }
  operator DType() const;
  nb::object given;
};

struct DeviceLike {
  static bool accepts(nb::handle) { return true; }
  operator Device() const;
  nb::object given;
};

struct DimLike {
  static bool accepts(nb::handle) { return true; }
  operator Dim() const;
  nb::object given;
};

struct DimsLike {
  static bool accepts(nb::handle) { return true; }
  Dims dims() const;
  nb::object given;
};

/// A numpy.dtype
struct NumpyDType {
  NumpyDType() = default;
  explicit NumpyDType(DType dtype);
  nb::object given;
};

}  // namespace squall::python

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name
#define SQUALL_KEPT_AS_GIVEN(Type, annotation)                                                                        \
  template <>                                                                                                         \
  struct nanobind::detail::type_caster<squall::python::Type> {                                                        \
    NB_TYPE_CASTER(squall::python::Type, const_name(annotation))                                                      \
    template <class Given = Value>                                                                                    \
    bool from_python(handle source, std::uint32_t, cleanup_list*) noexcept {                                          \
      value.given = borrow(source);                                                                                   \
      return Given::accepts(source);                                                                                  \
    }                                                                                                                 \
    static handle from_cpp(const Value& result, rv_policy, cleanup_list*) noexcept { return result.given.inc_ref(); } \
  }
// NOLINTEND(bugprone-macro-parentheses)

SQUALL_KEPT_AS_GIVEN(Operand, "squall.typing.FieldLike");
SQUALL_KEPT_AS_GIVEN(DTypeLike, "numpy.typing.DTypeLike");
SQUALL_KEPT_AS_GIVEN(DeviceLike, "str");
SQUALL_KEPT_AS_GIVEN(DimLike, "squall.typing.DimLike");
SQUALL_KEPT_AS_GIVEN(DimsLike, "squall.typing.DimsLike");
SQUALL_KEPT_AS_GIVEN(NumpyDType, "numpy.dtype[typing.Any]");
