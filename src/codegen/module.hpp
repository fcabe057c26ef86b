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
  /// Adds whole lines at the current depth.
  void append_lines(std::string_view lines);
  const std::string& str() const { return text_; }

 private:
  void add_line(std::string_view line);

  std::string text_;
  int depth_;
};

struct Stride {
  /// Nothing if it is a parameter.
  std::optional<std::int64_t> known;
  std::string text;
};

/// The source of one plan while it is written: its names, and what its kernels turn out to need.
class Module {
 public:
  Module(std::string_view program_name, const graph::Problem& for_problem, const schedule::Plan& for_plan,
         bool for_gpu);

  std::string variable(int dim) const;
  std::string buffer(int number) const;
  /// The parameter that holds a value which the host computes.
  std::string number(graph::NodeId id);

  /// An integer for index arithmetic that is the same for every shape, and that integer as the second operand of a sum.
  std::string index(std::int64_t value);
  std::string plus(std::int64_t value);
  // Integers that depend on the shape: literals, or parameters of a shape-generic kernel. `kind` starts their names.
  std::string size(std::string_view kind, std::int64_t value);
  std::string plus_size(std::string_view kind, std::int64_t value);
  std::string begin(int dim, graph::Interval range) { return bound(dim, range, false); }
  std::string end(int dim, graph::Interval range) { return bound(dim, range, true); }
  /// Buffers with equal strides get the same parameters.
  Stride stride(int buffer, int dim);

  /// Declares the digits of `number`, each with its name and base, least significant first. Returns the bases' product.
  std::int64_t declare_digits(Text& text, std::string_view number,
                              const std::vector<std::pair<std::string, std::int64_t>>& digits);

  /// Notes that index arithmetic reaches this magnitude.
  void reaches(double magnitude) { needs_64_bits_ = needs_64_bits_ || magnitude > 2.1e9; }
  bool needs_64_bits() const { return needs_64_bits_; }

  struct Parameter {
    std::string type, qualifier, name;
  };
  struct Signature {
    std::string name;
    std::vector<Parameter> parameters;
  };
  /// Ends the kernel whose body was just written.
  Signature finish_kernel(const schedule::Kernel& kernel, std::int64_t work);
  /// `starts` has where each kernel starts in `kernels`.
  Source finish(const std::string& prelude, const Text& kernels, std::vector<std::size_t> starts);

  const graph::Problem& problem;
  const schedule::Plan& plan;
  const bool is_gpu;

 private:
  std::string bound(int dim, graph::Interval range, bool is_end);
  std::string add_size(std::string_view kind, std::int64_t value);

  /// The parameters that the current kernel has asked for.
  struct Needs {
    std::set<graph::NodeId> numbers;
    std::vector<std::pair<std::string, std::int64_t>> sizes;
    std::map<std::tuple<int, graph::Interval, bool>, std::string> bounds;
    std::map<std::vector<std::int64_t>, std::string> strides;
  };

  std::string program_;
  Needs needs_;
  std::vector<Entry> entries_;
  bool needs_64_bits_ = false;
};

/// The type of an element in memory.
std::string_view stored_type(DType dtype);

}  // namespace squall::codegen
