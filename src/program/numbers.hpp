#pragma once

#include <array>

#include "graph/problem.hpp"

namespace squall::program {

/// The part of a graph that depends on literals and number arguments alone, which the host computes in each call.
class Numbers {
 public:
  /// Keeps the nodes that `wanted` needs, and those that check a number. Replaces each of `wanted` by its place.
  Numbers(const graph::Problem& problem, const std::vector<bool>& is_number, std::span<graph::NodeId* const> wanted);

  /// Throws ArgumentError if a number does not fit the dtype of a field that it meets.
  void compute(std::span<const graph::Value> arguments, std::vector<graph::Value>& values) const;

 private:
  struct Step {
    graph::Kind kind;
    graph::Op op;
    DType dtype, operand_dtype;
    bool must_fit;
    std::array<int, 3> operands;
    graph::Value value;
    /// The arguments that a number which must fit comes from, for the message.
    std::string sources{};
  };
  std::vector<Step> steps_;
};

}  // namespace squall::program
