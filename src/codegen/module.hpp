#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "codegen/codegen.hpp"

namespace squall::codegen {

/// Indented lines of source.
class Text {
 public:
  explicit Text(int depth = 0) : depth_(depth) {}

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    add_line(fmt::format(format, std::forward<Values>(values)...));
  }
  /// Writes the line with an opening brace, and indents what follows.
  template <class... Values>
  void open(fmt::format_string<Values...> format, Values&&... values) {
    const std::string head = fmt::format(format, std::forward<Values>(values)...);
    add_line(head.empty() ? "{" : head + " {");
    ++depth_;
  }
  void close(int braces = 1, std::string_view after = "");
  void append(const Text& other) { text_ += other.text_; }
  const std::string& str() const { return text_; }

 private:
  void add_line(std::string_view line);

  std::string text_;
  int depth_;
};

/// The source of one plan while it is written: its names, and what its kernels turn out to need.
class Module {
 public:
  Module(std::string_view program_name, const graph::Problem& for_problem, const schedule::Plan& for_plan);

  std::string variable(int dim) const;
  std::string buffer(int number) const;
  /// "const f32* __restrict__"
  std::string pointer_type(const schedule::Kernel& kernel, int buffer) const;
  /// The parameter that holds a value which the host computes.
  std::string number(graph::NodeId id);

  /// An integer for index arithmetic, and that integer as the second operand of a sum.
  std::string index(std::int64_t value);
  std::string plus(std::int64_t value);
  /// Notes that index arithmetic reaches this magnitude.
  void reaches(double magnitude) { needs_64_bits_ = needs_64_bits_ || magnitude > 2.1e9; }
  bool needs_64_bits() const { return needs_64_bits_; }

  /// Ends the kernel whose body was just written.
  const Entry& finish_kernel(const schedule::Kernel& kernel, std::int64_t work);
  const std::vector<Entry>& entries() const { return entries_; }

  const graph::Problem& problem;
  const schedule::Plan& plan;

 private:
  std::string program_;
  std::set<graph::NodeId> numbers_;
  std::vector<Entry> entries_;
  bool needs_64_bits_ = false;
};

/// The type of an element in memory.
std::string_view stored_type(DType dtype);

/// "value / divisor % count", without the parts that do nothing. `is_last` says that the quotient is below `count`.
std::string digit(std::string_view value, std::int64_t divisor, std::int64_t count, bool is_last);

}  // namespace squall::codegen
