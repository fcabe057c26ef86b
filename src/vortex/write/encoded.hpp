// Arrays as they go into a file, and a function for each encoding that puts one together.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "vortex/format/node.hpp"

namespace squall::vortex {

/// Numbers or booleans of any dtype, each in 64 bits, with their signs extended.
struct Values {
  DType dtype;
  std::vector<std::uint64_t> bits{};
  /// Empty if there are no nulls.
  std::vector<std::uint8_t> valid{};

  std::int64_t size() const { return std::ssize(bits); }
  bool is_valid(std::int64_t row) const { return valid.empty() || valid[row] != 0; }
  /// Nothing for a null.
  std::optional<std::uint64_t> at(std::int64_t row) const {
    return is_valid(row) ? std::optional(bits[row]) : std::nullopt;
  }
  void push(std::optional<std::uint64_t> value);
};

/// The same integers in the narrowest dtype of their signedness.
Values narrowed(Values integers);

struct Encoded {
  Encoding encoding;
  std::string metadata{};
  std::vector<std::string> buffers{};
  std::vector<Encoded> children{};

  /// About what it takes in a file.
  std::int64_t bytes() const;
};

/// The rows that are patched, which ascend, and their values.
struct Exceptions {
  Values rows{DType::u64};
  Values values;
};

/// Encodes the children of an encoding.
using Compressor = std::function<Encoded(const Values&)>;

namespace encode {

/// Each of these leaves validity to `with_validity`.
Encoded plain(const Values& values);
Encoded constant(std::optional<std::uint64_t> value, DType dtype);
Encoded sequence(std::uint64_t base, std::int64_t step, DType dtype);
/// Values that are too wide become patches. None is negative.
Encoded bitpacked(const Values& values, int bits);

/// For an array that has none yet.
Encoded with_validity(Encoded values, Encoded valid);

Encoded frame_of_reference(std::uint64_t reference, DType dtype, Encoded differences);
Encoded zigzag(Encoded folded);
Encoded dictionary(const Values& codes, const Values& values, const Compressor& for_codes,
                   const Compressor& for_values);
Encoded run_end(const Values& ends, const Values& values, const Compressor& for_ends, const Compressor& for_values);
Encoded sparse(std::optional<std::uint64_t> fill, const Exceptions& others, const Compressor& for_rows,
               const Compressor& for_values);
Encoded alp(int e, int f, Encoded integers, const Exceptions& exceptions, const Compressor& for_values);
Encoded alp_rd(int right_bits, const std::vector<std::uint32_t>& lefts, Encoded codes, Encoded rights,
               const Exceptions& exceptions);
Encoded decimal_parts(const Values& integers, const Compressor& compress);
Encoded datetime_parts(const std::array<Values, 3>& parts, const Compressor& compress);

/// The metadata of a dictionary layout.
std::string dictionary_layout(DType code_type);

}  // namespace encode
}  // namespace squall::vortex
