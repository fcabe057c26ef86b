#pragma once

#include "codegen/indexing.hpp"
#include "schedule/dependence.hpp"

namespace squall::codegen {

/// Prints flat code into one scope, for either device.
class Expressions {
 public:
  /// On a CPU every value is a vector. Its lanes lie along `lane_dim`, or there is only one if that is -1.
  Expressions(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Code& code,
              int lane_dim = -1);

  /// Prints any instruction. A load is made element by element.
  void compute(int value);
  /// Declares a value with the given expression.
  void declare(int value, std::string_view expression);
  /// Gives a value an expression that stands for it wherever it is used.
  void alias(int value, std::string expression) { names_[value] = std::move(expression); }
  const std::string& name(int value) const { return names_[value]; }

  std::string type(DType dtype) const;
  /// Whether the lanes of a vector may have different indices.
  bool varies(schedule::Index index) const;

  Indexing indexing;
  const schedule::Dependence dependence;

 private:
  std::string of_indices(const schedule::Instruction& instruction);
  void compute_from_indices(int value);
  void write_loop_part(int value);
  std::string operation(const schedule::Instruction& instruction) const;
  std::string uniform(DType dtype, const std::string& scalar) const;

  Module& module_;
  Text& text_;
  const schedule::Code& code_;
  bool as_vectors_;
  int lane_dim_;
  std::vector<std::string> names_;
};

std::string literal(graph::Value bits, DType dtype);

/// A lambda that combines two values as a reduction does.
std::string combiner(const graph::Node& reduction);

}  // namespace squall::codegen
