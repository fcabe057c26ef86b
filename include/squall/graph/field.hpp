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
class Connectivity;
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

/// One dimension or several: `K`, `{I, J}` or a vector.
struct Dims : std::vector<Dim> {
  Dims(Dim dim) : vector{dim} {}
  Dims(std::initializer_list<Dim> dims) : vector(dims) {}
  Dims(const std::vector<Dim>& dims) : vector(dims) {}
};

namespace detail {

template <class T>
concept Numeric = std::is_arithmetic_v<T> || Complex<T>;

/// A C++ number as the language sees it: a bool, an i64, an f64 or a c128, or a u64 if an i64 cannot hold it.
struct Number {
  DType dtype = DType::i64;
  std::int64_t bits = 0;
  std::int64_t imaginary_bits = 0;

  Number() = default;
  template <Numeric T>
  explicit Number(T value) {
    if constexpr (Complex<T>) {
      dtype = DType::c128;
      bits = Number(value.real()).bits;
      imaginary_bits = Number(value.imag()).bits;
    } else if constexpr (std::is_integral_v<T>) {
      bits = static_cast<std::int64_t>(value);
      dtype = std::is_same_v<T, bool> ? DType::boolean : std::is_unsigned_v<T> && bits < 0 ? DType::u64 : DType::i64;
    } else {
      dtype = DType::f64;
      bits = std::bit_cast<std::int64_t>(static_cast<double>(value));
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
  template <detail::Numeric T>
  Field(T value) : trace_(literal), number_(value) {}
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

  /// This field at the neighbours, with the dimensions `from` and `slot` in place of `to`. Absent ones read 0.
  Field operator()(const Connectivity& neighbours) const;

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

/// `field` with the dimension `from` called `to`, which it must not have already.
Field rename(const Field& field, Dim from, Dim to);

/// `field` at absolute indices along `dim`, which the result has only if `indices` does. Indices outside the field's
/// own range are clamped to it.
Field take(const Field& field, Dim dim, const Field& indices);
/// The same along several dimensions at once: `take(table, {T, P}, {row, column})`.
Field take(const Field& field, const Dims& dims, const std::vector<Field>& indices);

/// Makes the scheduler keep `x` in memory. It changes no bit of any result.
Field store(const Field& x);
/// Makes the scheduler compute `x` wherever it is used, from arguments, scans and fields marked with `store`.
Field recompute(const Field& x);

}  // namespace squall
