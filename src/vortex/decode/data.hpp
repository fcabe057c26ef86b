// Decoded rows of any type, and the ways to rearrange them.
#pragma once

#include <vector>

#include "squall/vortex/type.hpp"
#include "vortex/decode/lower.hpp"

namespace squall::vortex {

/// Rows of one length are rearranged on any device, and the others on the host.
struct Data {
  std::int64_t rows = 0;
  /// The words of fixed types, or the bytes of strings.
  Buffer values{};
  /// rows + 1 of i64, into the bytes or the elements, for strings and lists. They need not start at 0.
  Buffer offsets{};
  /// Without it, every row is valid.
  Buffer valid{};
  /// A structure's fields, or a list's elements.
  std::vector<Data> children{};
  /// Without offsets, how many values or rows of children each row has.
  std::int64_t per_row = 1;
  /// Known once it is settled.
  std::int64_t null_count = 0;
};

/// Whether it or a type inside it is a string or a list of any length.
bool has_offsets(const Type& type);

/// Throws the FileError for a type that is not supported, or that has one inside it.
void require_supported(const Type& type);

Data no_rows(const Type& type, Device device);

/// It shares the memory.
Data slice(const Data& data, std::int64_t begin, std::int64_t end);

/// The rows that `indices` names, as i64. -1 gives a null if `may_be_null`. No other index may be out of range.
Data take(const Data& data, const Buffer& indices, bool may_be_null, Budget& budget);

/// The offsets of the result start at 0. The parts are on `device`.
Data concatenate(const std::vector<Data>& parts, const Type& type, Device device, Budget& budget);

/// Makes the rows null where `valid` is false.
void mask(Data& data, const Buffer& valid, Budget& budget);

/// Counts the nulls at every level, and drops validity that is all true. It waits for the device.
void settle(Data& data);

Data moved(const Data& data, Device device);

/// Steps that read the rows, if their type is fixed, and else only their validity.
Cascade cascade_of(const Data& data);

/// Runs the steps for all `rows`.
Data evaluate(Cascade cascade, std::int64_t rows, Device device, Budget& budget);

}  // namespace squall::vortex
