#include "vortex/read/compare.hpp"

#include <algorithm>
#include <cmath>

#include "core/dtypes.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/read/exact.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using enum Relation;

/// A range that wraps around holds signed integers as well as unsigned ones.
Step integers_at_most(const std::vector<Step>& words, const Type& type, const std::optional<Words>& bound) {
  if (!bound) return steps::constant(0, 1, words[0].rows);
  const auto up_to = [&](std::size_t n) {
    return steps::between(words[n], n + 1 == words.size() ? least_of(type)[n] : 0, (*bound)[n]);
  };
  Step step = up_to(0);
  for (std::size_t n = 1; n < words.size(); ++n)
    step = steps::choose(steps::between(words[n], (*bound)[n], (*bound)[n]), std::move(step), up_to(n));
  return step;
}

Step compare_integers(const std::vector<Step>& words, const Type& type, Relation relation, const Literal& value) {
  const Floor floor = floor_of(value, type, relation == less || relation == at_least);
  if (relation == less || relation == at_most || is_nan(value)) return integers_at_most(words, type, floor.value);
  if (relation != equal) return steps::negation(integers_at_most(words, type, floor.value));
  if (!floor.is_equal) return steps::constant(0, 1, words[0].rows);
  const auto is_same = [&](std::size_t n) { return steps::between(words[n], (*floor.value)[n], (*floor.value)[n]); };
  Step step = is_same(0);
  for (std::size_t n = 1; n < words.size(); ++n) step = steps::both(std::move(step), is_same(n));
  return step;
}

/// Floats that are not NaN are in the order of their signed magnitudes, their keys. Both zeros have key 0.
Step compare_floats(const Step& bits, DType dtype, Relation relation, long double value) {
  const auto infinity = static_cast<std::int64_t>(infinity_bits(dtype));
  const auto real_at = [&](std::int64_t key) -> long double {
    const std::int64_t magnitude = std::abs(key);
    const double real = dtype == DType::f16   ? float{std::bit_cast<Half>(static_cast<std::uint16_t>(magnitude))}
                        : dtype == DType::f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(magnitude))
                                              : std::bit_cast<double>(magnitude);
    return key < 0 ? -real : real;
  };
  std::int64_t floor = value < 0 ? -infinity : 0;
  for (std::int64_t above = value < 0 ? 0 : infinity + 1; above - floor > 1;) {
    const std::int64_t middle = floor + (above - floor) / 2;
    (real_at(middle) <= value ? floor : above) = middle;
  }
  const std::int64_t ceiling = real_at(floor) == value ? floor : floor + 1;
  const std::int64_t low = relation == less || relation == at_most ? -infinity
                           : relation == greater                   ? floor + 1
                                                                   : ceiling;
  const std::int64_t high = relation == greater || relation == at_least ? infinity
                            : relation == less                          ? ceiling - 1
                                                                        : floor;
  if (low > high || std::isnan(value)) return steps::constant(0, 1, bits.rows);
  const std::uint64_t sign = std::uint64_t{1} << (8 * bits.width - 1);
  Step positive = steps::between(bits, std::max<std::int64_t>(low, 0), high);
  Step negative = steps::between(bits, sign + std::max<std::int64_t>(-high, 0), sign - low);
  return low > 0 ? positive : high < 0 ? negative : steps::either(std::move(positive), std::move(negative));
}

Buffer compare_text(const Data& data, Relation relation, std::string_view value, Budget& budget) {
  Buffer passes = budget.allocate(data.rows, 1);
  const auto* offsets = data.offsets.as<std::int64_t>();
  for (std::int64_t row = 0; row < data.rows; ++row) {
    const int order = text_of(Bytes(data.values.data + offsets[row], offsets[row + 1] - offsets[row])).compare(value);
    passes.as<bool>()[row] = order < 0   ? relation == less || relation == at_most
                             : order > 0 ? relation == greater || relation == at_least
                                         : relation != less && relation != greater;
  }
  return passes;
}

}  // namespace

Buffer compare(const Data& data, const Type& type, Relation relation, const Literal& value, Budget& budget) {
  if (!is_fixed(type) && !is_text(type)) throw ArgumentError(fmt::format("{} cannot be compared", type.describe()));
  const Relation own = relation == unequal ? equal : relation;
  Cascade cascade = cascade_of(data);
  Step step = is_text(type)               ? steps::plain(compare_text(data, own, text_of(value, type), budget))
              : core::is_real(type.dtype) ? compare_floats(cascade.words[0], type.dtype, own, real_of(value, type))
                                          : compare_integers(cascade.words, type, own, value);
  if (relation == unequal) step = steps::negation(std::move(step));
  if (cascade.valid) step = steps::both(std::move(*cascade.valid), std::move(step));
  return evaluate(std::move(step), data.values.device, budget);
}

}  // namespace squall::vortex
