#pragma once

#include "squall/vortex/type.hpp"

namespace squall::vortex {

/// More rows than this are refused, so that sums and byte counts of them fit 64 bits.
inline constexpr std::int64_t most_rows = std::int64_t{1} << 48;

/// Not nullable. It lives for good.
const Type& plain_type(DType dtype);

constexpr bool is_temporal(const Type& type) { return type.kind >= Kind::date && type.kind <= Kind::timestamp; }
/// Whether each row is one value, or a few words.
constexpr bool is_fixed(const Type& type) { return type.kind >= Kind::boolean && type.kind <= Kind::timestamp; }
constexpr bool is_text(const Type& type) { return type.kind == Kind::string || type.kind == Kind::binary; }

/// How many values of `type.dtype` hold one row of a fixed type.
constexpr int words_of(const Type& type) {
  return type.kind != Kind::decimal || type.precision <= 18 ? 1 : type.precision <= 38 ? 2 : 4;
}

constexpr DType unsigned_of(int bytes) {
  return bytes == 1 ? DType::u8 : bytes == 2 ? DType::u16 : bytes == 4 ? DType::u32 : DType::u64;
}
constexpr DType signed_of(int bytes) {
  return bytes == 1 ? DType::i8 : bytes == 2 ? DType::i16 : bytes == 4 ? DType::i32 : DType::i64;
}
constexpr std::uint64_t low_bits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

constexpr std::uint64_t infinity_bits(DType real) {
  return real == DType::f16 ? 0x7c00 : real == DType::f32 ? 0x7f800000 : 0x7ff0000000000000;
}

/// For units up to a second.
constexpr std::int64_t ticks_per_second(TimeUnit unit) {
  return unit == TimeUnit::ns ? 1'000'000'000 : unit == TimeUnit::us ? 1'000'000 : unit == TimeUnit::ms ? 1000 : 1;
}
inline constexpr std::int64_t seconds_per_day = 86400;

std::string_view name_of(Kind kind);
std::string_view name_of(TimeUnit unit);

/// Where `name` is among `names`. Throws an ArgumentError that lists them, with `what` for "column" or "field".
std::size_t position_of(std::string_view name, const std::vector<std::string>& names, std::string_view what);

/// Calls `work` with a zero of the unsigned type of that many bytes.
template <class Work>
decltype(auto) with_unsigned(int bytes, Work&& work) {
  if (bytes == 1) return work(std::uint8_t{});
  if (bytes == 2) return work(std::uint16_t{});
  if (bytes == 4) return work(std::uint32_t{});
  return work(std::uint64_t{});
}

}  // namespace squall::vortex
