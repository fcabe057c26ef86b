#include "vortex/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/fork.hpp"
#include "squall/core/error.hpp"

namespace squall::vortex {

const Type& plain_type(DType dtype) {
  return core::made_once([] {
    std::vector<Type> types;
    for (int n = 0; n <= static_cast<int>(DType::f64); ++n)
      types.push_back({.kind = n == 0 ? Kind::boolean : Kind::number, .dtype = static_cast<DType>(n)});
    return types;
  })[static_cast<int>(dtype)];
}

std::string_view name_of(Kind kind) {
  constexpr std::array names{"null",   "boolean", "number", "decimal",    "date",      "time",       "timestamp",
                             "string", "binary",  "list",   "fixed_list", "structure", "unsupported"};
  return names.at(static_cast<int>(kind));
}

std::string_view name_of(TimeUnit unit) { return std::array{"ns", "us", "ms", "s", "days"}.at(static_cast<int>(unit)); }

std::size_t position_of(std::string_view name, const std::vector<std::string>& names, std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  constexpr std::size_t most_listed = 20;
  std::string listed;
  for (std::size_t n = 0; n < std::min(names.size(), most_listed); ++n)
    listed += fmt::format("{}'{}'", n > 0 ? ", " : "", names[n]);
  if (names.size() > most_listed) listed += fmt::format(" and {} more", names.size() - most_listed);
  throw ArgumentError(fmt::format("there is no {} '{}' among {}", what, name, names.empty() ? "none" : listed));
}

std::string Type::describe() const {
  std::string text(name_of(kind));
  if (kind == Kind::number) text = name_of(dtype);
  if (kind == Kind::decimal) text += fmt::format("({}, {})", precision, scale);
  if (is_temporal(*this)) text += fmt::format("[{}{}{}]", name_of(unit), zone.empty() ? "" : ", ", zone);
  if (kind == Kind::list) text += fmt::format("<{}>", children.at(0).describe());
  if (kind == Kind::fixed_list) text += fmt::format("<{}, {}>", children.at(0).describe(), size);
  if (kind == Kind::structure) {
    text += '<';
    for (std::size_t n = 0; n < names.size(); ++n)
      text += fmt::format("{}{}: {}", n > 0 ? ", " : "", names[n], children.at(n).describe());
    text += '>';
  }
  return is_nullable && kind != Kind::null ? text + '?' : text;
}

}  // namespace squall::vortex
