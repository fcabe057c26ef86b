#include "io/netcdf_decode.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <span>

#include "io/netcdf_file.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::io {
namespace {

bool is_real(nc_type type) { return type == NC_FLOAT || type == NC_DOUBLE; }

/// What unwritten elements hold. By convention bytes have no such value.
std::vector<double> default_fill(nc_type type) {
  switch (type) {
    case NC_SHORT: return {NC_FILL_SHORT};
    case NC_USHORT: return {NC_FILL_USHORT};
    case NC_INT: return {NC_FILL_INT};
    case NC_UINT: return {NC_FILL_UINT};
    case NC_INT64: return {static_cast<double>(NC_FILL_INT64)};
    case NC_UINT64: return {static_cast<double>(NC_FILL_UINT64)};
    case NC_FLOAT: return {NC_FILL_FLOAT};
    case NC_DOUBLE: return {NC_FILL_DOUBLE};
    default: return {};
  }
}

/// How stored numbers map to values.
class Decoder {
 public:
  Decoder(int group, int variable, std::map<std::string, Attribute>& attributes)
      : group_(group), variable_(variable), attributes_(attributes) {
    check(nc_inq_vartype(group, variable, &type_));

    if (const auto flag = attributes.extract("_Unsigned");
        flag && (flag.mapped() == Attribute("true") || flag.mapped() == Attribute("True"))) {
      wrap_ = type_ == NC_BYTE ? 0x1p8 : type_ == NC_SHORT ? 0x1p16 : type_ == NC_INT ? 0x1p32 : 0;
    }
    is_packed_ = attributes.contains("scale_factor") || attributes.contains("add_offset");
    declares_missing_ = attributes.contains("_FillValue") || attributes.contains("missing_value");
    const auto is_single = [&](const char* name) { return !attributes.contains(name) || type_of(name) == NC_FLOAT; };
    const bool is_narrow =
        type_ == NC_FLOAT || (is_packed_ && (type_ <= NC_SHORT || type_ == NC_UBYTE || type_ == NC_USHORT));
    real_dtype_ = is_narrow && is_single("scale_factor") && is_single("add_offset") ? DType::f32 : DType::f64;
    scale_ = take("scale_factor", 1).value_or(std::vector{1.0})[0];
    offset_ = take("add_offset", 1).value_or(std::vector{0.0})[0];
    missing_ = take("_FillValue").value_or(default_fill(type_));
    for (const double value : take("missing_value").value_or(std::vector<double>())) missing_.push_back(value);
    for (double& value : missing_) value = as_stored(value);
    take_valid_range();
  }

  /// Whether the values stay integers if none turns out to be missing. f64 would round 64-bit ones.
  bool may_be_integers() const { return !is_real(type_) && !is_packed_ && (!declares_missing_ || is_wide()); }
  bool is_wide() const { return type_ == NC_INT64 || type_ == NC_UINT64; }
  bool fits_i32() const { return !is_wide() && type_ != NC_UINT && wrap_ < 0x1p32; }
  DType real_dtype() const { return real_dtype_; }

  double operator()(double read) const {
    const double stored = as_stored(read);
    const double value = is_packed_ ? stored * scale_ + offset_ : stored;
    const double limited = limits_are_unpacked_ ? value : stored;
    return std::ranges::count(missing_, stored) > 0 || limited < least_ || limited > greatest_ ? std::nan("") : value;
  }

 private:
  /// An attribute may be more precise than the variable, or signed like the storage of unsigned values.
  double as_stored(double value) const {
    if (type_ == NC_FLOAT && std::abs(value) < 0x1.ffffffp127) return static_cast<float>(value);
    return value < 0 ? value + wrap_ : value;
  }

  nc_type type_of(const char* name) const {
    nc_type type = NC_NAT;
    check(nc_inq_atttype(group_, variable_, name, &type));
    return type;
  }

  std::optional<std::vector<double>> take(const char* name, std::size_t count = 0) {
    const auto entry = attributes_.extract(name);
    if (!entry) return std::nullopt;
    std::vector<double> numbers;
    if (const auto* text = std::get_if<std::string>(&entry.mapped())) {
      char* end = nullptr;
      numbers = {std::strtod(text->c_str(), &end)};
      if (text->empty() || (*end != '\0' && *end != 'f'))
        throw FileError(fmt::format("its {} is '{}', not a number", name, *text));
    } else if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&entry.mapped())) {
      numbers.assign(integers->begin(), integers->end());
    } else {
      numbers = std::get<std::vector<double>>(entry.mapped());
    }
    if (count != 0 && numbers.size() != count)
      throw FileError(fmt::format("its {} has {} numbers, not {}", name, numbers.size(), count));
    return numbers;
  }

  void take_valid_range() {
    // CF gives the limits as stored numbers, but many packed files give them as reals, in the values' units.
    for (const char* name : {"valid_range", "valid_min", "valid_max"}) {
      if (attributes_.contains(name) && is_packed_ && !is_real(type_) && is_real(type_of(name)))
        limits_are_unpacked_ = true;
    }
    const auto limit = [&](double value) { return limits_are_unpacked_ ? value : as_stored(value); };
    if (const auto range = take("valid_range", 2))
      std::tie(least_, greatest_) = std::pair(limit((*range)[0]), limit((*range)[1]));
    if (const auto least = take("valid_min", 1)) least_ = limit((*least)[0]);
    if (const auto greatest = take("valid_max", 1)) greatest_ = limit((*greatest)[0]);
    // A value on a limit may have been packed to just beyond it.
    if (limits_are_unpacked_)
      std::tie(least_, greatest_) = std::pair(least_ - std::abs(scale_) / 2, greatest_ + std::abs(scale_) / 2);
  }

  int group_, variable_;
  std::map<std::string, Attribute>& attributes_;
  nc_type type_ = NC_NAT;
  DType real_dtype_ = DType::f64;
  bool is_packed_ = false, declares_missing_ = false, limits_are_unpacked_ = false;
  double wrap_ = 0, scale_ = 1, offset_ = 0, least_ = -HUGE_VAL, greatest_ = HUGE_VAL;
  std::vector<double> missing_;
};

template <class T>
Array converted(std::span<const double> values, const std::vector<Range>& ranges) {
  Array array = empty(dtype_of<T>, ranges);
  std::ranges::transform(values, array.data<T>(), [](double value) { return static_cast<T>(value); });
  return array;
}

}  // namespace

Array read_values(int group, int variable, const std::vector<Range>& ranges,
                  std::map<std::string, Attribute>& attributes) {
  const Decoder decode(group, variable, attributes);
  Array wide = empty(DType::f64, ranges);
  const std::span values(wide.data<double>(), wide.size());
  if (!values.empty()) check(nc_get_var_double(group, variable, values.data()));
  std::ranges::transform(values, values.begin(), std::cref(decode));

  if (!decode.may_be_integers() || std::ranges::any_of(values, [](double value) { return std::isnan(value); })) {
    return decode.real_dtype() == DType::f32 ? converted<float>(values, ranges) : wide;
  }
  if (!decode.is_wide())
    return decode.fits_i32() ? converted<std::int32_t>(values, ranges) : converted<std::int64_t>(values, ranges);
  Array exact = empty(DType::i64, ranges);
  if (!values.empty()) check(nc_get_var_longlong(group, variable, exact.data<long long>()));
  return exact;
}

}  // namespace squall::io
