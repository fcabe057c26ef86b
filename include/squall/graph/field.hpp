#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "squall/core/dim.hpp"
#include "squall/core/dtype.hpp"

namespace squall {

class Array;
namespace graph {
class Tracer;
}

/// `I + 1`, as in `u(I + 1)`.
struct Shift {
  Dim dim;
  std::int64_t offset = 0;
};

inline Shift operator+(Dim dim, std::int64_t offset) { return {dim, offset}; }
inline Shift operator-(Dim dim, std::int64_t offset) { return {dim, -offset}; }

/// Shifts are whole. Faces have whole indices too, so `u(K + 0.5)` is `u` or `u(K + 1)`.
void operator+(Dim, std::floating_point auto) = delete;
void operator-(Dim, std::floating_point auto) = delete;

namespace detail {

/// A C++ number as the language sees it: a bool, an i64 or an f64.
struct Number {
  DType dtype = DType::i64;
  std::int64_t bits = 0;

  Number() = default;
  template <class T>
  requires std::is_arithmetic_v<T>
  explicit Number(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      dtype = DType::f64;
      bits = std::bit_cast<std::int64_t>(static_cast<double>(value));
    } else {
      dtype = std::is_same_v<T, bool> ? DType::boolean : DType::i64;
      bits = static_cast<std::int64_t>(value);
    }
  }
};

}  // namespace detail

/// A value inside a program. It exists only while `jit` traces the function that made it.
class Field {
 public:
  /// Has no value until it is assigned.
  Field() = default;
  /// A literal, which takes the dtype of the field it meets.
  template <class T>
  requires std::is_arithmetic_v<T> Field(T value) : trace_(literal), number_(value) {}
  /// Throws: an array reaches a program only as an argument.
  Field(const Array& captured);

  DType dtype() const;
  std::vector<Dim> dims() const;
  bool has(Dim dim) const;

  /// `u(I + 1)` at index i is `u` at i + 1.
  Field operator()(Shift shift) const;
  template <std::same_as<Shift>... More>
  Field operator()(Shift shift, Shift next, More... more) const {
    return (*this)(shift)(next, more...);
  }

  /// This field on part of its range.
  Field operator[](const Range& range) const;
  Field operator[](const FieldRange& range) const;

  /// Throws: a field has no value while it is traced. Use `where`.
  explicit operator bool() const;

 private:
  friend class graph::Tracer;
  static constexpr std::uint64_t unset = 0;
  static constexpr std::uint64_t literal = 1;

  std::uint64_t trace_ = unset;
  int node_ = 0;
  detail::Number number_;
};

struct FieldRange {
  Dim dim;
  Field begin;
  Field end;
};

/// The first index, last index and length of a field's own range, as integers inside the program.
Field first(const Field& field, Dim dim);
Field last(const Field& field, Dim dim);
Field size(const Field& field, Dim dim);

/// The index along `dim`, as an i64 field without bounds.
Field index(Dim dim);

/// Makes the scheduler keep `x` in memory. It changes no bit of any result.
Field store(const Field& x);
/// Makes the scheduler compute `x` wherever it is used, from arguments, scans and fields marked with `store`.
Field recompute(const Field& x);

}  // namespace squall
