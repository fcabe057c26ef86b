#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "graph/assumptions.hpp"
#include "graph/extract.hpp"
#include "graph/promotion.hpp"
#include "squall/graph/edges.hpp"

namespace squall::graph {

/// Calls `function` on a field for each parameter, and returns the graph of its results.
/// `output_dims` are those of the arrays that the results will be written to.
std::pair<Graph, Assumptions> trace(const std::vector<Parameter>& parameters, std::span<const Dim> output_dims,
                                    const Sample& sample,
                                    const std::function<std::vector<Field>(std::span<const Field>)>& function);

/// Records the nodes of the function that this thread is tracing. Equal nodes are recorded once.
class Tracer {
 public:
  Tracer();
  ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  /// Throws TraceError if nothing is being traced.
  static Tracer& current();

  static bool is_tracing();

  /// Makes the nodes that can cause a range error remember what `locate` says when they are recorded.
  void set_locator(std::string (*locate)()) { locate_ = locate; }

  /// Throws TraceError unless the field is a literal or belongs to this trace.
  NodeId id_of(const Field& field);
  Node node_of(const Field& field) { return graph_.nodes[id_of(field)]; }
  Field field_of(NodeId id) const;
  /// The field of the graph's argument `number`.
  Field argument(Value number) const;
  Type type_of(const Field& field);

  /// The type in which an operation on these fields computes.
  Type common_type(std::initializer_list<Field> operands);
  /// The type of a choice between `a` and `b`.
  Type chosen_type(const Field& condition, const Field& a, const Field& b);

  /// Fills in the node's operands and scope, and adds the operands' dimensions to its own.
  /// A complex node is applied to each part by itself.
  Field add(Node node, std::span<const Field> operands);
  Field add(const Node& node, std::initializer_list<Field> operands = {}) {
    return add(node, std::span(operands.begin(), operands.size()));
  }
  /// Records the node just as it is.
  Field intern(const Node& node);

  /// `field` with another dtype, as promotion needs it.
  Field convert(const Field& field, DType dtype);
  /// The same, as the user asks for it.
  Field cast(const Field& field, DType dtype);

  /// The real (0) or imaginary (1) part of a complex field. Any other field is both of its parts.
  Field part(const Field& field, int number);
  /// The two parts of a complex field, or else just the field.
  std::vector<Field> parts(const Field& field);
  /// A complex field from two of one real dtype that have the same ranges.
  Field pair(const Field& real, const Field& imaginary);
  /// The same from parts whose ranges may differ.
  Field join(const Field& real, const Field& imaginary);

  /// The dimension's number, which is new if the program has not used it yet.
  int declare(Dim dim);
  /// The number of a dimension that `field` has, or -1 if it broadcasts along it.
  /// Throws ArgumentError if no argument has it either, which is most likely a mistake.
  int find(const Field& field, Dim dim, std::string_view action);

  /// Throws TraceError if the field depends on the carry of a loop.
  void require_outside_loops(const Field& field, std::string_view action);
  /// Throws TraceError unless the field is an integer that is known once the ranges and numbers of a call are.
  Field require_symbolic_integer(const Field& field, std::string_view use);

  /// An integer with a value that an i64 holds. Larger ones are beyond every range, and saturate.
  Field to_index(const Field& integer);

  int open_scope();
  void close_scope(int scope) { std::erase(open_scopes_, scope); }

  static Region region(const Field& mask) { return Region(mask); }
  Graph& graph() { return graph_; }
  /// Whether a node is known once the ranges and numbers of a call are.
  bool is_symbolic(NodeId id) const { return is_symbolic_[id]; }

  Questions questions;

 private:
  bool has_open_dtype(const Field& field);
  Origin origin_of(const Node& node);

  Tracer* outer_;
  std::uint64_t serial_;
  Graph graph_;
  std::unordered_map<Node, NodeId, NodeHash> known_;
  std::vector<bool> is_symbolic_;
  std::vector<int> open_scopes_;
  int scope_count_ = 0;
  std::string (*locate_)() = nullptr;
  std::unordered_map<std::string, int> origins_;
};

}  // namespace squall::graph
