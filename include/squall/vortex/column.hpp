#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "squall/core/array.hpp"
#include "squall/graph/structure.hpp"
#include "squall/vortex/literal.hpp"
#include "squall/vortex/type.hpp"

namespace squall::detail {

/// A program takes a column as one array.
template <class Column>
struct ColumnStructure {
  static constexpr bool has_fields = false;
  static void walk(const Column& column, auto& visitor) { visitor.leaf(column.as_argument()); }
  static auto transform(const Column& column, auto& function) { return function(column.as_argument()); }
};

}  // namespace squall::detail

namespace squall::vortex {

/// Decoded rows of one type on one device. Its arrays run along Dim("row") from 0, and copies share them.
/// Where it converts to an `Array`, it can be an argument of a program.
class Column {
 public:
  /// Numbers or booleans: a vector, or a matrix whose rows become fixed-size lists. A dense array is not copied.
  Column(const Array& values);
  /// `valid` has a boolean for each row, which is false for a null.
  Column(const Array& values, const Array& valid);

  const Type& type() const { return *type_; }
  std::int64_t size() const;
  Device device() const { return device_; }
  std::int64_t null_count() const;
  /// Whether a row is null, or an element of a fixed-size list.
  bool has_nulls() const;

  /// What stands under a null is arbitrary. Fixed-size lists add Dim("item"), and decimals of more than 18 digits add
  /// Dim("word") for their two or four 64-bit words, the lowest first. For strings it is all their bytes.
  Array values() const;
  /// A boolean for each row.
  Array valid() const;
  /// Row r of a string, binary or list column is [offsets[r], offsets[r + 1]) of its bytes or elements.
  Array offsets() const;
  /// The elements of a list, of fixed size or not.
  Column elements() const;
  /// A field of a structure. Its rows are null wherever the structure's are.
  Column field(std::string_view name) const;

  /// `values`, with `filler` for each null. An integer, decimal or time that the type cannot hold is an error.
  Array fill_null(const Literal& filler) const;
  /// `values`. It is an ArgumentError if there are nulls, or if the rows differ in length.
  operator Array() const;

  Column to(Device device) const;

 private:
  friend struct ColumnAccess;
  friend struct detail::ColumnStructure<Column>;
  struct Argument;
  Column(std::shared_ptr<const Type> type, std::shared_ptr<const void> data, Device device);
  /// The conversion, which lives as long as the column.
  const Array& as_argument() const;

  std::shared_ptr<const Type> type_;
  std::shared_ptr<const void> data_;
  Device device_;
  std::shared_ptr<Argument> argument_;
};

/// Named columns of one length.
class Table {
 public:
  Table(std::vector<std::pair<std::string, Column>> columns);
  Table(std::initializer_list<std::pair<std::string, Column>> columns) : Table(std::vector(columns)) {}

  std::int64_t num_rows() const { return columns_.empty() ? 0 : columns_.front().size(); }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Column>& columns() const { return columns_; }
  const Column& operator[](std::string_view name) const;

  Table to(Device device) const;

 private:
  std::vector<std::string> names_;
  std::vector<Column> columns_;
};

}  // namespace squall::vortex

template <>
struct squall::detail::Structure<squall::vortex::Column> : ColumnStructure<vortex::Column> {};
