// The Protocol Buffers in a file: metadata and scalars.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "squall/vortex/type.hpp"
#include "vortex/format/bytes.hpp"

namespace squall::vortex {

/// The dtypes in the order of the file's numbers for them.
inline constexpr std::array ptypes{DType::u8,  DType::u16, DType::u32, DType::u64, DType::i8, DType::i16,
                                   DType::i32, DType::i64, DType::f16, DType::f32, DType::f64};
DType dtype_of_ptype(std::uint64_t ptype);

/// Fields by tag. An absent one is 0 or empty.
class Message {
 public:
  explicit Message(Bytes bytes);

  bool has(int tag) const { return find(tag) != nullptr; }
  std::uint64_t number(int tag) const;
  /// Checked to be at most `most`.
  std::int64_t count(int tag, std::string_view name, std::int64_t most) const;
  std::int64_t count(int tag, std::string_view name) const;
  /// Checked to be an integer's.
  DType ptype(int tag) const;
  Bytes bytes(int tag) const;
  std::vector<Bytes> all_bytes(int tag) const;
  /// Packed or not.
  std::vector<std::uint64_t> all_numbers(int tag) const;

 private:
  struct Entry {
    std::uint32_t tag;
    std::uint64_t number;
    std::optional<Bytes> bytes;
  };
  const Entry* find(int tag) const;

  std::vector<Entry> entries_;
};

enum ScalarTag : std::uint8_t {
  null_tag = 1,
  boolean_tag,
  signed_tag,
  unsigned_tag,
  f32_tag,
  f64_tag,
  string_tag,
  bytes_tag,
  list_tag,
  f16_tag
};

/// A value of up to 256 bits, the lowest word first.
using Words = std::array<std::uint64_t, 4>;

bool is_null_scalar(Bytes scalar);
/// The bits of a scalar of a fixed type, with the sign extended. A null is 0.
Words read_scalar(Bytes scalar, const Type& type);
/// The bytes of a string, or the scalars of a list or structure.
Bytes read_text_scalar(Bytes scalar);
std::vector<Bytes> read_nested_scalar(Bytes scalar);

}  // namespace squall::vortex
