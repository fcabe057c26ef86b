#include "graph/assumptions.hpp"

#include "graph/ranges.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"

namespace squall::graph {
namespace {

std::vector<Value> evaluate_outputs(const Graph& graph, const Sample& sample) {
  std::vector<Box> boxes;
  for (const std::vector<Range>& ranges : sample.ranges) {
    Box& box = boxes.emplace_back(graph.dims.size());
    for (const Range& range : ranges) box[graph.number_of(range.dim)] = {range.begin, range.end};
  }
  std::map<int, Value> numbers;
  for (const int argument : find_range_numbers(graph, graph.outputs)) numbers[argument] = sample.values[argument];
  const BoundGraph bound = infer_ranges(graph, boxes, numbers);
  std::vector<Value> values;
  values.reserve(bound.outputs.size());
  for (const NodeId output : bound.outputs) values.push_back(bound.nodes[output].value);
  return values;
}

/// Arithmetic is done here, since inferring a range costs time in proportion to the graph below it.
Value value_of(NodeId id, const Graph& graph, Questions& questions) {
  const Node& node = graph.nodes[id];
  if (node.kind == Kind::constant) return node.value;
  if (const auto known = questions.known.find(id); known != questions.known.end()) return known->second;
  if (node.kind != Kind::apply)
    return questions.known[id] = evaluate_outputs(extract(graph, {id}), questions.sample)[0];
  std::vector<Value> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(value_of(operand, graph, questions));
  return questions.known[id] = evaluate(node.op, node.dtype, graph.nodes[node.operands.back()].dtype, operands);
}

}  // namespace

std::int64_t peek(const Field& symbolic) {
  Tracer& tracer = Tracer::current();
  const NodeId id = tracer.id_of(symbolic);
  if (!tracer.is_symbolic(id)) throw TraceError("a value that is not known from ranges and numbers was asked for");
  return value_of(id, tracer.graph(), tracer.questions);
}

std::int64_t assume(const Field& symbolic) {
  Tracer& tracer = Tracer::current();
  const Value value = peek(symbolic);
  return tracer.questions.assumed[tracer.id_of(symbolic)] = value;
}

Assumptions Questions::assumptions(const Graph& traced) const {
  if (assumed.empty()) return {};
  std::vector<NodeId> asked;
  std::vector<Value> answers;
  for (const auto& [question, answer] : assumed) {
    asked.push_back(question);
    answers.push_back(answer);
  }
  return {extract(traced, asked), answers};
}

bool Assumptions::hold_for(const Sample& sample) const {
  try {
    return answers.empty() || evaluate_outputs(graph, sample) == answers;
  } catch (const RangeError&) {
    return false;  // a new trace reports it, if it still asks
  }
}

std::vector<int> Assumptions::numbers() const { return find_range_numbers(graph, graph.outputs); }

}  // namespace squall::graph
