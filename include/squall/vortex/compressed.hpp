#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "squall/vortex/column.hpp"

namespace squall::vortex {

/// A column that stays compressed on a device. Threads may share it.
/// Without nulls it can be an argument of a program, whose function gets a Field along Dim("row").
class Compressed {
 public:
  const Type& type() const;
  std::int64_t size() const;
  Device device() const;
  std::int64_t null_count() const;
  /// The memory that it holds.
  std::int64_t bytes() const;

  // Both stay compressed, and share this column's memory. Each call prepares kernels, so keep the result.
  /// The column with `filler` for each null. An integer, decimal or time that the type cannot hold is an error.
  Compressed fill_null(const Literal& filler) const;
  /// A boolean for each row, which is false for a null.
  Compressed valid() const;

  /// On a GPU both only queue kernels on the current stream.
  Column decode() const;
  /// Allocates nothing. The arrays are dense, and shaped as the column's. `valid` is needed if there are nulls.
  void decode_into(const Array& values, const std::optional<Array>& valid = {}) const;

 private:
  friend class File;
  friend struct detail::ColumnStructure<Compressed>;
  struct State;
  explicit Compressed(std::shared_ptr<const State> state);
  /// An array without an address, through which a program reads the column.
  const Array& as_argument() const;

  std::shared_ptr<const State> state_;
  Array argument_;
};

}  // namespace squall::vortex

template <>
struct squall::detail::Structure<squall::vortex::Compressed> : ColumnStructure<vortex::Compressed> {};
