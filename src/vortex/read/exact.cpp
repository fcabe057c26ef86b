#include "vortex/read/exact.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <sstream>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using LiteralForm = LiteralAccess::Form;
using Access = LiteralAccess;
__extension__ using Double = unsigned __int128;

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
/// 10^76 is below 2^255, and above every value of every type.
constexpr int most_digits = 76;

Words multiply_add(Words words, std::uint64_t factor, std::uint64_t carry) {
  for (std::uint64_t& word : words) {
    const Double sum = Double{word} * factor + carry;
    word = static_cast<std::uint64_t>(sum);
    carry = static_cast<std::uint64_t>(sum >> 64);
  }
  return words;
}

Words complement(Words words) {
  for (std::uint64_t& word : words) word = ~word;
  return words;
}
Words negated(const Words& words) { return multiply_add(complement(words), 1, 1); }

bool is_below(Words a, Words b) {
  a[3] ^= sign_bit, b[3] ^= sign_bit;
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

std::string describe(const Literal& literal) {
  const LiteralForm form = Access::form(literal);
  if (form == LiteralForm::real) return fmt::format("{}", Access::real(literal));
  if (form == LiteralForm::integer || form == LiteralForm::decimal) return Access::text(literal);
  if (form == LiteralForm::text) return fmt::format("the text '{:.40}'", Access::text(literal));
  return fmt::format("a time of {} s{}", Access::text(literal),
                     form == LiteralForm::instant       ? " since 1970"
                     : form == LiteralForm::time_of_day ? " since midnight"
                                                        : "");
}

[[noreturn]] void refuse(const Literal& literal, const Type& type) {
  throw ArgumentError(fmt::format("{} is not a value of {}", describe(literal), type.describe()));
}

/// The floor of text * 10^shift / divisor, held at plus or minus 10^76. Nothing if it is no decimal number.
std::optional<Floor> parse(std::string_view text, int shift, std::uint64_t divisor) {
  const auto skip = [&](char sign) { return text.starts_with(sign) && (text.remove_prefix(1), true); };
  const bool is_negative = !skip('+') && skip('-');
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  const std::size_t point = std::min(mantissa.find('.'), mantissa.size());
  const std::string digits =
      fmt::format("{}{}", mantissa.substr(0, point), mantissa.substr(std::min(point + 1, mantissa.size())));
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  int exponent = 0;
  if (mantissa.size() < text.size()) {
    text.remove_prefix(mantissa.size() + 1);
    (void)skip('+');
    const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
    if (error != std::errc() || end != text.end()) return std::nullopt;
  }
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return Floor{Words{}, true};
  const std::string_view significant = std::string_view(digits).substr(first, digits.find_last_not_of('0') + 1 - first);
  const std::int64_t whole_digits =
      std::ssize(mantissa.substr(0, point)) - static_cast<std::int64_t>(first) + exponent + shift;
  bool is_whole = whole_digits >= std::ssize(significant) && whole_digits <= most_digits;
  Words magnitude{whole_digits > most_digits ? 1U : 0U};
  for (std::int64_t n = 0; n < std::min<std::int64_t>(whole_digits, most_digits); ++n)
    magnitude = multiply_add(magnitude, 10,
                             whole_digits <= most_digits && n < std::ssize(significant) ? significant[n] - '0' : 0);
  Double rest = 0;
  for (int n = 3; n >= 0; --n) {
    rest = rest << 64 | magnitude[n];
    magnitude[n] = static_cast<std::uint64_t>(rest / divisor);
    rest %= divisor;
  }
  is_whole = is_whole && rest == 0;
  return Floor{!is_negative ? magnitude : is_whole ? negated(magnitude) : complement(magnitude), is_whole};
}

/// 0.1 means one tenth beside decimals. Beside integers its exact floor counts, and whether there is more.
std::string decimal_text(double value, const Type& type) {
  if (std::isinf(value)) return value > 0 ? "1e999" : "-1e999";
  if (type.kind == Kind::decimal) return fmt::format("{}", value);
  return fmt::format("{:.0f}{}", std::trunc(value), value == std::trunc(value) ? "" : ".5");
}

long double rounded(const std::string& text, int direction) {
  std::istringstream digits(text);
  digits.imbue(std::locale::classic());
  const int usual = std::fegetround();
  long double real = 0;
  std::fesetround(direction);
  digits >> real;
  std::fesetround(usual);
  return real;
}

bool is_time(LiteralForm form) {
  return form == LiteralForm::seconds || form == LiteralForm::instant || form == LiteralForm::time_of_day;
}

bool suits(LiteralForm form, const Type& type) {
  if (form == LiteralForm::text) return type.kind == Kind::decimal;
  if (!is_time(form)) return true;
  return is_temporal(type) && form != (type.kind == Kind::time ? LiteralForm::instant : LiteralForm::time_of_day);
}

bool has_too_many_digits(const Words& value, const Type& type) {
  if (type.kind != Kind::decimal) return false;
  Words bound{1};
  for (int n = 0; n < std::min(type.precision, most_digits); ++n) bound = multiply_add(bound, 10, 0);
  return !is_below(value, bound) || !is_below(negated(bound), value);
}

Words greatest_of(const Type& type) {
  if (type.kind == Kind::boolean) return {1};
  const int bits = 8 * size_of(type.dtype) * words_of(type) - (core::is_signed(type.dtype) ? 1 : 0);
  Words words{};
  for (int n = 0; n < 4; ++n) words[n] = low_bits(std::max(bits - 64 * n, 0));
  return words;
}

}  // namespace

bool is_nan(const Literal& literal) {
  return Access::form(literal) == LiteralForm::real && std::isnan(Access::real(literal));
}

Words least_of(const Type& type) { return core::is_signed(type.dtype) ? complement(greatest_of(type)) : Words{}; }

Floor floor_of(const Literal& literal, const Type& type, bool is_strict) {
  const LiteralForm form = Access::form(literal);
  if (!suits(form, type)) refuse(literal, type);
  if (is_nan(literal)) return {};
  const int shift = is_time(form) ? std::max(9 - 3 * static_cast<int>(type.unit), 0) : type.scale;
  std::optional<Floor> floor =
      parse(form == LiteralForm::real ? decimal_text(Access::real(literal), type) : Access::text(literal), shift,
            is_time(form) && type.unit == TimeUnit::days ? seconds_per_day : 1);
  if (!floor) refuse(literal, type);
  const Words value = is_strict && floor->is_equal ? complement(negated(*floor->value)) : *floor->value;
  if (is_below(value, least_of(type))) return {};
  if (is_below(greatest_of(type), value)) return {greatest_of(type)};
  return {value, floor->is_equal && !is_strict};
}

long double real_of(const Literal& literal, const Type& type) {
  if (Access::form(literal) == LiteralForm::real) return Access::real(literal);
  if (Access::form(literal) != LiteralForm::integer && Access::form(literal) != LiteralForm::decimal)
    refuse(literal, type);
  // No double lies between the two, so one that is no double compares with them all as the digits do.
  const long double below = rounded(Access::text(literal), FE_DOWNWARD);
  return static_cast<double>(below) == below ? rounded(Access::text(literal), FE_UPWARD) : below;
}

const std::string& text_of(const Literal& literal, const Type& type) {
  if (Access::form(literal) != LiteralForm::text) refuse(literal, type);
  return Access::text(literal);
}

Words value_of(const Literal& literal, const Type& type) {
  if (core::is_real(type.dtype)) {
    const long double real = real_of(literal, type);
    if (type.dtype == DType::f16) return {Half(static_cast<double>(real)).bits};
    if (type.dtype == DType::f32) return {std::bit_cast<std::uint32_t>(static_cast<float>(real))};
    return {std::bit_cast<std::uint64_t>(static_cast<double>(real))};
  }
  const Floor floor = floor_of(literal, type);
  if (!floor.is_equal || has_too_many_digits(*floor.value, type)) refuse(literal, type);
  return *floor.value;
}

Literal Literal::time(std::int64_t seconds, std::int64_t nanoseconds) {
  constexpr std::int64_t billion = ticks_per_second(TimeUnit::ns);
  __extension__ const __int128 all = __int128{seconds} * billion + nanoseconds;
  const auto magnitude = static_cast<Double>(all < 0 ? -all : all);
  return {LiteralForm::seconds,
          fmt::format("{}{}.{:09}", all < 0 ? "-" : "", static_cast<std::uint64_t>(magnitude / billion),
                      static_cast<int>(magnitude % billion))};
}

}  // namespace squall::vortex
