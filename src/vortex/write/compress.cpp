#include "vortex/write/compress.hpp"

#include <algorithm>
#include <array>

#include "core/dtypes.hpp"
#include "vortex/types.hpp"
#include "vortex/write/distinct.hpp"

namespace squall::vortex {
namespace {

using Int = std::int64_t;
using Value = std::optional<std::uint64_t>;

constexpr Without nothing_more{true, true, true};

Compressor compressor(Without without) {
  return [without](const Values& values) { return compress(values, without); };
}

void keep_smaller(Encoded& best, std::optional<Encoded> other) {
  if (other && other->bytes() < best.bytes()) best = std::move(*other);
}

template <class Change>
Values changed(Values values, DType dtype, const Change& change) {
  values.dtype = dtype;
  for (Int row = 0; row < values.size(); ++row) values.bits[row] = values.is_valid(row) ? change(values.bits[row]) : 0;
  return values;
}

/// Exact, for integers of either sign.
__extension__ __int128 number_of(std::uint64_t bits, DType dtype) {
  __extension__ using Wide = __int128;
  return core::is_signed(dtype) ? Wide{static_cast<Int>(bits)} : Wide{bits};
}

std::optional<Encoded> as_sequence(const Values& values) {
  if (!core::is_integer(values.dtype) || !values.valid.empty()) return std::nullopt;
  const auto step_at = [&](Int row) {
    return number_of(values.bits[row], values.dtype) - number_of(values.bits[row - 1], values.dtype);
  };
  const auto step = step_at(1);
  const auto longest = static_cast<Int>(low_bits(8 * size_of(values.dtype) - 1));
  if (step > longest || step < -longest) return std::nullopt;
  for (Int row = 2; row < values.size(); ++row) {
    if (step_at(row) != step) return std::nullopt;
  }
  return encode::sequence(values.bits[0], static_cast<Int>(step), values.dtype);
}

struct Packing {
  int bits;
  /// In bits, patches included.
  Int cost;
};

/// `rows` is the length of what the values are a sample of.
Packing best_packing(const Values& values, Int rows) {
  const int width = 8 * size_of(values.dtype), patch_bits = width + (rows > 65536 ? 32 : 16);
  std::array<Int, 65> counts{};
  for (Int row = 0; row < values.size(); ++row)
    counts[std::bit_width(values.bits[row])] += values.is_valid(row) ? 1 : 0;
  Packing best{width, values.size() * width};
  Int wider = 0;
  for (int bits = width - 1; bits >= 0; --bits) {
    wider += counts[bits + 1];
    const Int cost = values.size() * bits + wider * patch_bits;
    if (cost < best.cost) best = {bits, cost};
  }
  return best;
}

std::optional<Encoded> compress_integers(const Values& values) {
  const DType dtype = values.dtype;
  const int width = 8 * size_of(dtype);
  const std::uint64_t sign = core::is_signed(dtype) ? std::uint64_t{1} << 63 : 0;
  std::uint64_t least = low_bits(64), greatest = 0;
  for (Int row = 0; row < values.size(); ++row) {
    if (!values.is_valid(row)) continue;
    least = std::min(least, values.bits[row] ^ sign), greatest = std::max(greatest, values.bits[row] ^ sign);
  }
  const bool has_negatives = least < sign;
  const bool has_frame = greatest - least <= low_bits(sign != 0 ? width - 1 : width);
  least ^= sign;
  const auto framed = [&](const Values& own) {
    return changed(own, dtype, [&](std::uint64_t bits) { return bits - least; });
  };
  const auto folded = [&](const Values& own) {
    return changed(own, unsigned_of(width / 8), [](std::uint64_t bits) { return bits << 1 ^ (0 - (bits >> 63)); });
  };
  const auto packed = [&](const Values& own) {
    const int bits = best_packing(own, own.size()).bits;
    return with_nulls_of(own, bits < width ? encode::bitpacked(own, bits) : encode::plain(own));
  };
  const Values sample = sample_of(values);
  const auto cost = [&](const Values& own) { return best_packing(own, values.size()).cost; };
  if (has_frame && least != 0 && cost(framed(sample)) < cost(has_negatives ? folded(sample) : sample))
    return encode::frame_of_reference(least, dtype, packed(framed(values)));
  return has_negatives ? encode::zigzag(packed(folded(values))) : packed(values);
}

/// What a row's number and its value take at the very least.
Int least_bytes(Int count, Int rows) { return count * std::bit_width(static_cast<std::uint64_t>(rows - 1)) / 8; }

Encoded as_runs(const Values& values, Without without) {
  Values ends{DType::u64}, of_runs{values.dtype};
  for (Int row = 0; row < values.size(); ++row) {
    if (row + 1 < values.size() && values.at(row) == values.at(row + 1)) continue;
    ends.push(row + 1);
    of_runs.push(values.at(row));
  }
  return encode::run_end(narrowed(std::move(ends)), of_runs, compressor(nothing_more),
                         compressor({without.dictionary, true, without.sparse}));
}

/// The value of more than half of the rows, if there is one (Boyer and Moore's vote).
Value majority_of(const Values& values) {
  Value leader;
  for (Int row = 0, lead = 0; row < values.size(); ++row) {
    if (lead == 0) leader = values.at(row);
    lead += values.at(row) == leader ? 1 : -1;
  }
  return leader;
}

std::optional<Encoded> as_sparse(const Values& values, Without without, Int to_beat) {
  const Value fill = majority_of(sample_of(values));
  Int count = 0;
  for (Int row = 0; row < values.size(); ++row) count += values.at(row) != fill ? 1 : 0;
  if (2 * count > values.size() || least_bytes(count, values.size()) >= to_beat) return std::nullopt;
  Exceptions others{.values = {values.dtype}};
  for (Int row = 0; row < values.size(); ++row) {
    if (values.at(row) == fill) continue;
    others.rows.push(row);
    others.values.push(values.at(row));
  }
  return encode::sparse(fill, others, compressor(nothing_more), compressor({without.dictionary, without.runs, true}));
}

std::optional<Encoded> as_dictionary(const Values& values, Without without, Int most_values) {
  Distinct distinct(values.dtype);
  Values codes{DType::u64};
  codes.bits.reserve(values.size());
  for (Int row = 0; row < values.size(); ++row) {
    codes.bits.push_back(distinct.add(values.at(row)));
    if (distinct.values().size() > most_values) return std::nullopt;
  }
  return encode::dictionary(narrowed(std::move(codes)), distinct.values(),
                            compressor({true, without.runs, without.sparse}), compressor(nothing_more));
}

std::array<Values, 3> split_times(const Values& ticks, Int per_second) {
  const auto part = [&](Int divisor, Int modulus) {
    Values own =
        changed(ticks, DType::i64, [&](Int bits) { return modulus > 0 ? bits / divisor % modulus : bits / divisor; });
    if (modulus > 0) own.valid.clear();
    return narrowed(std::move(own));
  };
  return {part(per_second * seconds_per_day, 0), part(per_second, seconds_per_day), part(1, per_second)};
}

}  // namespace

Values sample_of(const Values& values) {
  constexpr Int stretches = 32, stretch = 64;
  if (values.size() <= 2 * stretches * stretch) return values;
  Values sample{values.dtype};
  for (Int n = 0; n < stretches * stretch; ++n)
    sample.push(values.at(n / stretch * (values.size() - stretch) / (stretches - 1) + n % stretch));
  return sample;
}

Encoded with_nulls_of(const Values& values, Encoded encoded) {
  if (values.valid.empty()) return encoded;
  return encode::with_validity(std::move(encoded),
                               compress({DType::boolean, {values.valid.begin(), values.valid.end()}}));
}

Encoded compress(const Values& values, Without without) {
  const Int rows = values.size();
  if (rows == 0) return encode::plain(values);
  Int runs = 1;
  Value first = values.at(0);
  bool is_one_value = true;
  for (Int row = 1; row < rows; ++row) {
    const Value value = values.at(row);
    runs += value != values.at(row - 1) ? 1 : 0;
    if (!first) first = value;
    is_one_value = is_one_value && (!value || value == first);
  }
  if (runs == 1) return encode::constant(first, values.dtype);
  if (std::optional<Encoded> sequence = as_sequence(values)) return std::move(*sequence);

  Encoded best = with_nulls_of(values, is_one_value ? encode::constant(first, values.dtype) : encode::plain(values));
  if (is_one_value) return best;
  if (core::is_integer(values.dtype)) keep_smaller(best, compress_integers(values));
  if (values.dtype == DType::f32 || values.dtype == DType::f64) keep_smaller(best, compress_floats(values, without));
  const Int bits_per_row = 8 * best.bytes() / rows;
  if (!without.runs && 4 * runs <= 3 * rows && least_bytes(runs, rows) < best.bytes())
    keep_smaller(best, as_runs(values, without));
  if (!without.sparse) keep_smaller(best, as_sparse(values, without, best.bytes()));
  if (!without.dictionary && values.dtype != DType::boolean) {
    // Codes must be narrower than the values are packed, or take the place of their validity.
    const Int most_values = Int{1} << std::clamp<Int>(bits_per_row - 1, 1, 30);
    keep_smaller(best, as_dictionary(values, without, std::min(most_values, 3 * rows / 4)));
  }
  return best;
}

Encoded compress_as(const Type& type, const Values& values, Without without) {
  if (type.kind == Kind::decimal) return encode::decimal_parts(narrowed(values), compressor(without));
  Encoded best = compress(values, without);
  if (!is_temporal(type)) return best;
  best = {Encoding::extension, "", {}, {std::move(best)}};
  if (type.kind != Kind::timestamp) return best;
  const auto split = [&](const Values& own) {
    return encode::datetime_parts(split_times(own, ticks_per_second(type.unit)), compressor(without));
  };
  const Values sample = sample_of(values);
  if (split(sample).bytes() < 5 * compress(sample, without).bytes() / 4) keep_smaller(best, split(values));
  return best;
}

}  // namespace squall::vortex
