#include "vortex/write/statistics.hpp"

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "vortex/types.hpp"
#include "vortex/write/compress.hpp"

namespace squall::vortex {

std::vector<Zone> zones_of(const Values& values) {
  const DType dtype = values.dtype;
  const std::uint64_t sign = std::uint64_t{1} << (core::is_real(dtype) ? 8 * size_of(dtype) - 1 : 63);
  // Vortex puts -0.0 below 0.0.
  const auto key = [&](std::uint64_t bits) {
    if (core::is_real(dtype)) return (bits & sign) != 0 ? ~bits & (sign - 1) : bits | sign;
    return core::is_signed(dtype) ? bits ^ sign : bits;
  };
  std::vector<Zone> zones(core::divide_up(values.size(), zone_rows));
  for (std::int64_t row = 0; row < values.size(); ++row) {
    Zone& zone = zones[row / zone_rows];
    const std::uint64_t bits = values.bits[row];
    if (!values.is_valid(row)) {
      ++zone.nulls;
    } else if (core::is_real(dtype) && (bits & ~sign) > infinity_bits(dtype)) {
      ++zone.nans;
    } else {
      if (!zone.least || key(bits) < key(*zone.least)) zone.least = bits;
      if (!zone.greatest || key(bits) > key(*zone.greatest)) zone.greatest = bits;
    }
  }
  return zones;
}

Layout add_zones(Container& container, Layout data, const Type& type, const std::vector<Zone>& zones) {
  Values least{type.dtype}, greatest{type.dtype}, nulls{DType::u64}, nans{DType::u64};
  for (const Zone& zone : zones)
    least.push(zone.least), greatest.push(zone.greatest), nulls.push(zone.nulls), nans.push(zone.nans);
  const Encoded is_truncated = encode::constant(0, DType::boolean);
  Encoded table{Encoding::structure,
                "",
                {},
                {compress_as(type, greatest), is_truncated, compress_as(type, least), is_truncated, compress(nulls)}};
  // The length of a zone, then a bit for each of max, min and null_count, and for floats one for nan_count.
  const std::array<std::uint16_t, 3> metadata{zone_rows, 0, std::uint16_t(core::is_real(type.dtype) ? 0x158 : 0x58)};
  if (core::is_real(type.dtype)) table.children.push_back(compress(nans));
  const std::int64_t rows = data.rows;
  return parent_layout(Layout::Form::zoned, rows, {std::move(data), container.add(table, std::ssize(zones))},
                       std::string(text_of(std::as_bytes(std::span(metadata)))));
}

}  // namespace squall::vortex
