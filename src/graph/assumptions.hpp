// A trace serves every shape, but the width of a derivative depends on where ranges end relative to each other. So
// library code may ask about the call that is being traced, and another call with other answers is traced again.
#pragma once

#include <map>

#include "graph/graph.hpp"
#include "squall/graph/field.hpp"

namespace squall::graph {

/// The value of a symbolic integer or bool. Ask about differences and comparisons, which few shapes change.
std::int64_t assume(const Field& symbolic);
/// The same without a promise, to choose between questions.
std::int64_t peek(const Field& symbolic);

/// The ranges of a call's arrays and the values of its numbers, by argument of the graph.
struct Sample {
  std::vector<std::vector<Range>> ranges{};
  std::vector<Value> values{};
};

struct Assumptions {
  /// Its outputs are the questions.
  Graph graph{};
  std::vector<Value> answers{};

  bool hold_for(const Sample& sample) const;
  /// The arguments that are numbers and that the answers depend on.
  std::vector<int> numbers() const;
};

/// What a tracer has been asked.
struct Questions {
  Sample sample;
  std::map<NodeId, Value> known, assumed;

  Assumptions assumptions(const Graph& traced) const;
};

}  // namespace squall::graph
