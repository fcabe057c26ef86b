// ALP for floats that were decimals, and ALP-RD for those that use all their digits.
#include <algorithm>
#include <cmath>
#include <map>

#include "vortex/decode/lower.hpp"
#include "vortex/types.hpp"
#include "vortex/write/compress.hpp"

namespace squall::vortex {
namespace {

using Int = std::int64_t;

template <class Real>
class Scaling {
 public:
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

  Scaling(int e, int f)
      : e_(e),
        f_(f),
        up_e_(power_of_ten<Real>(e)),
        down_e_(power_of_ten<Real>(-e)),
        up_f_(power_of_ten<Real>(f)),
        down_f_(power_of_ten<Real>(-f)) {}

  /// Nothing unless it decodes to the very bits.
  std::optional<Int> integer_for(std::uint64_t bits) const {
    constexpr auto bound = static_cast<Real>(Bits{1} << (8 * sizeof(Real) - 2));
    const Real scaled = std::bit_cast<Real>(static_cast<Bits>(bits)) * up_e_ * down_f_;
    if (!(std::abs(scaled) < bound)) return std::nullopt;
    const auto integer = static_cast<Int>(scaled + std::copysign(0.5, scaled));
    if (std::bit_cast<Bits>(static_cast<Real>(integer) * up_f_ * down_e_) != bits) return std::nullopt;
    return integer;
  }

  /// In bits for each value.
  double cost(const Values& sample, Int stride) const {
    Int least = std::numeric_limits<Int>::max(), greatest = -least, count = 0, exceptions = 0;
    for (Int row = 0; row < sample.size(); row += stride, ++count) {
      if (!sample.is_valid(row)) continue;
      if (const std::optional<Int> integer = integer_for(sample.bits[row])) {
        least = std::min(least, *integer), greatest = std::max(greatest, *integer);
      } else {
        ++exceptions;
      }
    }
    const double range = least <= greatest ? std::log2(static_cast<double>(greatest - least) + 1) : 0;
    return range + static_cast<double>(exceptions * (8 * sizeof(Real) + 32)) / static_cast<double>(count);
  }

  Encoded encode(const Values& values, Without without) const {
    Values integers{signed_of(sizeof(Real)), std::vector<std::uint64_t>(values.size()), values.valid};
    Exceptions exceptions{.values = {values.dtype}};
    // A gap takes the integer before it, which widens no range and breaks no run.
    std::optional<Int> last;
    for (Int row = 0; row < values.size(); ++row) {
      const std::optional<Int> integer = values.is_valid(row) ? integer_for(values.bits[row]) : std::nullopt;
      if (integer && !last) std::fill_n(integers.bits.begin(), row, *integer);
      if (integer) last = integer;
      if (!integer && values.is_valid(row)) exceptions.rows.push(row), exceptions.values.push(values.bits[row]);
      integers.bits[row] = last.value_or(0);
    }
    // Repeats are looked for among the floats.
    without.dictionary = without.runs = true;
    return encode::alp(e_, f_, compress(integers, without), exceptions, encode::plain);
  }

 private:
  int e_, f_;
  Real up_e_, down_e_, up_f_, down_f_;
};

/// All pairs of exponents on a few values, and the best of them on the whole sample.
template <class Real>
std::pair<double, Scaling<Real>> best_scaling(const Values& sample) {
  constexpr int most = sizeof(Real) == 4 ? 10 : 18, finalists = 24;
  using Rated = std::pair<double, Scaling<Real>>;
  std::vector<Rated> rated;
  for (int e = 0; e <= most; ++e) {
    for (int f = 0; f <= e; ++f) {
      const Scaling<Real> scaling(e, f);
      rated.emplace_back(scaling.cost(sample, sample.size() / 64 | 1), scaling);
    }
  }
  std::ranges::stable_sort(rated, {}, &Rated::first);
  for (int n = 0; n < finalists; ++n) rated[n].first = rated[n].second.cost(sample, 1);
  return *std::ranges::min_element(rated.begin(), rated.begin() + finalists, {}, &Rated::first);
}

struct Split {
  int right_bits = 0;
  std::vector<std::uint32_t> lefts{};
  double cost = HUGE_VAL;

  int code_bits() const { return std::max<int>(std::bit_width(lefts.size() - 1), 1); }
};

Split best_split(const Values& sample) {
  constexpr int exception_bits = 16 + 32;
  const int width = 8 * size_of(sample.dtype);
  std::map<std::uint32_t, Int> counts;
  for (Int row = 0; row < sample.size(); ++row) {
    if (sample.is_valid(row)) ++counts[static_cast<std::uint32_t>(sample.bits[row] >> (width - 16))];
  }
  Split best;
  for (int left_bits = 16; left_bits > 0; --left_bits) {
    std::vector<std::pair<std::uint32_t, Int>> common(counts.begin(), counts.end());
    std::ranges::stable_sort(common, std::greater(), &std::pair<std::uint32_t, Int>::second);
    Split split{width - left_bits};
    Int exceptions = 0;
    for (const auto& [left, count] : common) exceptions += count;
    for (std::size_t n = 0; n < std::min<std::size_t>(common.size(), 8); ++n) {
      split.lefts.push_back(common[n].first);
      exceptions -= common[n].second;
      split.cost = split.right_bits + split.code_bits() +
                   static_cast<double>(exceptions * exception_bits) / static_cast<double>(sample.size());
      if (split.cost <= best.cost) best = split;
    }
    counts.clear();
    for (const auto& [left, count] : common) counts[left >> 1] += count;
  }
  return best;
}

Encoded encode_split(const Values& values, const Split& split) {
  Values codes{DType::u16, std::vector<std::uint64_t>(values.size())}, rights = codes;
  rights.dtype = unsigned_of(size_of(values.dtype));
  Exceptions exceptions{.values = {DType::u16}};
  std::vector<std::int8_t> code_of(std::size_t{1} << (8 * size_of(values.dtype) - split.right_bits), -1);
  for (std::size_t n = 0; n < split.lefts.size(); ++n) code_of[split.lefts[n]] = static_cast<std::int8_t>(n);
  for (Int row = 0; row < values.size(); ++row) {
    if (!values.is_valid(row)) continue;
    const std::uint64_t left = values.bits[row] >> split.right_bits;
    rights.bits[row] = values.bits[row] & low_bits(split.right_bits);
    codes.bits[row] = std::max<int>(code_of[left], 0);
    if (code_of[left] < 0) exceptions.rows.push(row), exceptions.values.push(left);
  }
  return encode::alp_rd(split.right_bits, split.lefts,
                        with_nulls_of(values, encode::bitpacked(codes, split.code_bits())),
                        encode::bitpacked(rights, split.right_bits), exceptions);
}

template <class Real>
std::optional<Encoded> compress_reals(const Values& values, Without without) {
  const Values sample = sample_of(values);
  const auto [cost, scaling] = best_scaling<Real>(sample);
  const Split split = best_split(sample);
  if (std::min(cost, split.cost) >= 8 * sizeof(Real)) return std::nullopt;
  return cost <= split.cost ? scaling.encode(values, without) : encode_split(values, split);
}

}  // namespace

std::optional<Encoded> compress_floats(const Values& values, Without without) {
  return values.dtype == DType::f32 ? compress_reals<float>(values, without) : compress_reals<double>(values, without);
}

}  // namespace squall::vortex
