#include "vortex/write/encoded.hpp"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "vortex/kernels/lanes.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using Numbers = std::initializer_list<std::pair<int, std::uint64_t>>;

std::string message(Numbers numbers) {
  std::string text;
  protozero::pbf_writer writer(text);
  for (const auto& [tag, number] : numbers) writer.add_uint64(tag, number);
  return text;
}

/// Messages that follow each other are one message.
std::string field(int tag, const std::string& bytes) {
  std::string text;
  protozero::pbf_writer(text).add_bytes(tag, bytes);
  return text;
}

std::uint64_t ptype(DType dtype) { return std::ranges::find(ptypes, dtype) - ptypes.begin(); }

std::string scalar(std::optional<std::uint64_t> value, DType dtype) {
  std::string text;
  protozero::pbf_writer writer(text);
  if (!value) {
    writer.add_enum(null_tag, 0);
  } else if (dtype == DType::f32) {
    writer.add_fixed32(f32_tag, static_cast<std::uint32_t>(*value));
  } else if (dtype == DType::f64) {
    writer.add_fixed64(f64_tag, *value);
  } else if (core::is_signed(dtype)) {
    writer.add_sint64(signed_tag, static_cast<std::int64_t>(*value));
  } else {
    writer.add_uint64(dtype == DType::boolean ? boolean_tag : dtype == DType::f16 ? f16_tag : unsigned_tag, *value);
  }
  return text;
}

template <class... Children>
Encoded parent(Encoding encoding, std::string metadata, Children... children) {
  Encoded encoded{encoding, std::move(metadata)};
  (encoded.children.push_back(std::move(children)), ...);
  return encoded;
}

Encoded leaf(Encoding encoding, std::string metadata, std::string buffer) {
  Encoded encoded{encoding, std::move(metadata)};
  encoded.buffers.push_back(std::move(buffer));
  return encoded;
}

Encoded patched(Encoded encoded, int tag, const Exceptions& exceptions, const Compressor& for_rows,
                const Compressor& for_values) {
  if (exceptions.rows.size() == 0) return encoded;
  const Values rows = narrowed(exceptions.rows);
  encoded.metadata += field(tag, message({{1, rows.size()}, {3, ptype(rows.dtype)}}));
  encoded.children.push_back(for_rows(rows));
  encoded.children.push_back(for_values(exceptions.values));
  return encoded;
}

template <class T>
void pack_block(const T* values, int width, char* packed) {
  constexpr int bits = 8 * sizeof(T), lanes = block_rows / bits;
  T words[block_rows + lanes] = {};
  for (int row = 0; row < bits; ++row) {
    const int shift = row * width % bits;
    T* low = words + row * width / bits * lanes;
    const T* own = values + position_of_row(row);
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) {
      low[lane] |= static_cast<T>(own[lane] << shift);
      low[lanes + lane] |= static_cast<T>(own[lane] >> 1 >> (bits - 1 - shift));
    }
  }
  std::memcpy(packed, words, std::size_t{lane_row_bytes} * width);
}

Encoded plain_or_constant(const Values& values) {
  const bool is_constant = std::ranges::adjacent_find(values.bits, std::not_equal_to()) == values.bits.end();
  return is_constant ? encode::constant(values.bits.front(), values.dtype) : encode::plain(values);
}

}  // namespace

void Values::push(std::optional<std::uint64_t> value) {
  if (!value || !valid.empty()) {
    valid.resize(bits.size(), 1);
    valid.push_back(value ? 1 : 0);
  }
  bits.push_back(value.value_or(0));
}

Values narrowed(Values integers) {
  const bool is_signed = core::is_signed(integers.dtype);
  std::uint64_t all = 0;
  for (const std::uint64_t bits : integers.bits) all |= is_signed ? bits ^ bits << 1 : bits;
  const auto bytes = static_cast<int>(std::bit_ceil<std::uint64_t>(core::divide_up(std::bit_width(all), 8)));
  integers.dtype = is_signed ? signed_of(bytes) : unsigned_of(bytes);
  return integers;
}

std::int64_t Encoded::bytes() const {
  constexpr std::int64_t node_bytes = 32, buffer_bytes = 16;
  std::int64_t total = node_bytes + std::ssize(metadata);
  for (const std::string& buffer : buffers) total += buffer_bytes + std::ssize(buffer);
  for (const Encoded& child : children) total += child.bytes();
  return total;
}

Encoded encode::plain(const Values& values) {
  if (values.dtype == DType::boolean) {
    std::string bits(core::divide_up(values.size(), 8), 0);
    for (std::int64_t row = 0; row < values.size(); ++row)
      bits[row / 8] = static_cast<char>(bits[row / 8] | values.bits[row] << row % 8);
    return leaf(Encoding::bits, "", std::move(bits));
  }
  std::string buffer(values.size() * size_of(values.dtype), 0);
  with_unsigned(size_of(values.dtype), [&]<class T>(T) {
    for (std::int64_t row = 0; row < values.size(); ++row)
      std::memcpy(&buffer[row * sizeof(T)], &values.bits[row], sizeof(T));
  });
  return leaf(Encoding::primitive, "", std::move(buffer));
}

Encoded encode::constant(std::optional<std::uint64_t> value, DType dtype) {
  return leaf(Encoding::constant, "", scalar(value, dtype));
}

Encoded encode::sequence(std::uint64_t base, std::int64_t step, DType dtype) {
  return {Encoding::sequence, field(1, scalar(base, dtype)) + field(2, scalar(step, step < 0 ? DType::i64 : dtype))};
}

Encoded encode::bitpacked(const Values& values, int bits) {
  const std::int64_t blocks = core::divide_up(values.size(), block_rows);
  std::string buffer(blocks * lane_row_bytes * bits, 0);
  Exceptions exceptions{.values = {values.dtype}};
  const std::uint64_t mask = low_bits(bits);
  with_unsigned(size_of(values.dtype), [&]<class T>(T) {
    for (std::int64_t block = 0; block < blocks; ++block) {
      T own[block_rows] = {};
      const std::int64_t first = block * block_rows, count = std::min<std::int64_t>(block_rows, values.size() - first);
      for (std::int64_t n = 0; n < count; ++n) {
        const std::uint64_t value = values.bits[first + n];
        own[n] = static_cast<T>(value & mask);
        if (value <= mask || !values.is_valid(first + n)) continue;
        exceptions.rows.push(first + n);
        exceptions.values.push(value);
      }
      pack_block(own, bits, buffer.data() + block * lane_row_bytes * bits);
    }
  });
  return patched(leaf(Encoding::bitpacked, message({{1, bits}}), std::move(buffer)), 3, exceptions, plain,
                 plain_or_constant);
}

Encoded encode::with_validity(Encoded values, Encoded valid) {
  const Encoding encoding = values.encoding;
  if (encoding == Encoding::constant || encoding == Encoding::sequence)
    return parent(Encoding::masked, "", std::move(values), std::move(valid));
  values.children.push_back(std::move(valid));
  return values;
}

Encoded encode::frame_of_reference(std::uint64_t reference, DType dtype, Encoded differences) {
  return parent(Encoding::frame_of_reference, scalar(reference, dtype), std::move(differences));
}

Encoded encode::zigzag(Encoded folded) { return parent(Encoding::zigzag, "", std::move(folded)); }

Encoded encode::dictionary(const Values& codes, const Values& values, const Compressor& for_codes,
                           const Compressor& for_values) {
  return parent(Encoding::dictionary,
                message({{1, values.size()}, {2, ptype(codes.dtype)}, {3, codes.valid.empty() ? 0 : 1}}),
                for_codes(codes), for_values(values));
}

Encoded encode::run_end(const Values& ends, const Values& values, const Compressor& for_ends,
                        const Compressor& for_values) {
  return parent(Encoding::run_end, message({{1, ptype(ends.dtype)}, {2, ends.size()}}), for_ends(ends),
                for_values(values));
}

Encoded encode::sparse(std::optional<std::uint64_t> fill, const Exceptions& others, const Compressor& for_rows,
                       const Compressor& for_values) {
  return patched(leaf(Encoding::sparse, "", scalar(fill, others.values.dtype)), 1, others, for_rows, for_values);
}

Encoded encode::alp(int e, int f, Encoded integers, const Exceptions& exceptions, const Compressor& for_values) {
  return patched(parent(Encoding::alp, message({{1, e}, {2, f}}), std::move(integers)), 3, exceptions, plain,
                 for_values);
}

Encoded encode::alp_rd(int right_bits, const std::vector<std::uint32_t>& lefts, Encoded codes, Encoded rights,
                       const Exceptions& exceptions) {
  std::string metadata = message({{1, right_bits}, {2, lefts.size()}, {4, ptype(DType::u16)}});
  protozero::pbf_writer(metadata).add_packed_uint32(3, lefts.begin(), lefts.end());
  return patched(parent(Encoding::alp_rd, std::move(metadata), std::move(codes), std::move(rights)), 5, exceptions,
                 plain, plain);
}

Encoded encode::decimal_parts(const Values& integers, const Compressor& compress) {
  return parent(Encoding::decimal_parts, message({{1, ptype(integers.dtype)}}), compress(integers));
}

Encoded encode::datetime_parts(const std::array<Values, 3>& parts, const Compressor& compress) {
  return parent(Encoding::datetime_parts,
                message({{1, ptype(parts[0].dtype)}, {2, ptype(parts[1].dtype)}, {3, ptype(parts[2].dtype)}}),
                compress(parts[0]), compress(parts[1]), compress(parts[2]));
}

std::string encode::dictionary_layout(DType code_type) { return message({{1, ptype(code_type)}, {2, 0}}); }

}  // namespace squall::vortex
