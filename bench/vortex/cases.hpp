// Columns in chosen encodings, which no writer would pick on request.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "squall/core/array.hpp"

namespace squall::bench {

/// The bits of a row. It is cheap, and threads call it at once.
using RowBits = std::function<std::uint64_t(std::int64_t row)>;

struct EncodedColumn {
  /// A file with the one column "values".
  std::string file;
  RowBits expected;
};

struct DecodeCase {
  std::string name;
  std::function<EncodedColumn(std::int64_t rows)> make;
};

std::vector<DecodeCase> decode_cases();

/// One u64 in every row.
EncodedColumn constant_column(std::int64_t rows);

/// Random bits that depend on both.
std::uint64_t mix(std::uint64_t stream, std::int64_t row);

/// Compares every value of a vector on any device.
bool has_bits(const Array& values, const RowBits& expected);

}  // namespace squall::bench
