#pragma once

#include "codegen/module.hpp"
#include "schedule/unroll.hpp"

namespace squall::codegen {

/// Prints flat code into one scope, for either device. Edge terms and pointers are declared when first asked for.
/// The scope has the kernel's variables, and in a column kernel `lane`, the column's place in local memory.
class Expressions {
 public:
  /// With `as_vectors`, every value is a vector along the kernel's fastest dimension.
  Expressions(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Code& code, bool as_vectors);

  /// Declares the value of any instruction but a load.
  void compute(int value);
  /// Declares a value with the given expression.
  void declare(int value, std::string_view expression);
  /// Gives a value an expression that stands for it wherever it is used.
  void alias(int value, std::string expression) { names_[value] = std::move(expression); }
  const std::string& name(int value) const { return names_[value]; }

  struct Address {
    std::string pointer;
    std::int64_t offset;
    std::string element() const { return fmt::format("{}[{}]", pointer, offset); }
    std::string sum() const { return fmt::format("{} {} {}", pointer, offset < 0 ? '-' : '+', std::abs(offset)); }
  };
  Address address(int buffer, const schedule::Point& at);

  /// "if (...) " for a write that may fall outside its buffer or depends on `also`; else empty.
  std::string guard(const schedule::Write& write, std::string_view also = "");

  std::string type(DType dtype) const;

 private:
  std::string index(schedule::Index index);
  std::string term(int number);
  std::string inside(schedule::Index at, graph::Interval range);
  std::string operation(const schedule::Instruction& instruction) const;
  std::string uniform(DType dtype, const std::string& scalar) const;

  Module& module_;
  Text& text_;
  const schedule::Kernel& kernel_;
  const schedule::Code& code_;
  bool as_vectors_;
  std::vector<std::string> names_;
  std::set<int> declared_terms_;
  std::map<std::string, std::string> pointers_;  // by their expressions
};

}  // namespace squall::codegen
