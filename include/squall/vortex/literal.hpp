#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace squall::vortex {

/// A value that a column is compared with, or that its nulls are filled with.
/// For a date, time or timestamp, a number counts the column's own units. For a decimal, text such as "12.50" is exact.
class Literal {
 public:
  template <std::integral Integer>
  Literal(Integer value) : form_(Form::integer), text_(std::to_string(value)) {}
  Literal(double value) : form_(Form::real), real_(value) {}
  Literal(std::string value) : form_(Form::text), text_(std::move(value)) {}
  Literal(std::string_view value) : Literal(std::string(value)) {}
  Literal(const char* value) : Literal(std::string(value)) {}

  /// A time since 1970 or since midnight, whatever the column's unit.
  static Literal time(std::int64_t seconds, std::int64_t nanoseconds = 0);

 private:
  friend struct LiteralAccess;
  enum class Form : std::uint8_t { integer, real, decimal, text, seconds, instant, time_of_day };
  Literal(Form form, std::string text) : form_(form), text_(std::move(text)) {}

  Form form_;
  std::string text_;
  double real_ = 0;
};

}  // namespace squall::vortex
