#pragma once

#include <functional>
#include <map>
#include <span>

#include "graph/graph.hpp"
#include "squall/graph/edges.hpp"

namespace squall::graph {

/// Calls `function` on a field for each parameter, and returns the graph of its results.
/// `output_dims` are those of the arrays that the results will be written to.
Graph trace(std::vector<Parameter> parameters, std::span<const Dim> output_dims,
            const std::function<std::vector<Field>(std::span<const Field>)>& function);

struct Type {
  DType dtype;
  bool weak;
  bool operator==(const Type&) const = default;
};

/// NumPy 2's promotion.
Type promote(Type a, Type b);

/// Records the nodes of the function that this thread is tracing. Equal nodes are recorded once.
class Tracer {
 public:
  Tracer();
  ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  /// Throws TraceError if nothing is being traced.
  static Tracer& current();

  /// Throws TraceError unless the field is a literal or belongs to this trace.
  NodeId id_of(const Field& field);
  Node node_of(const Field& field) { return graph_.nodes[id_of(field)]; }
  Type type_of(const Field& field);

  /// The type in which an operation on these fields computes.
  Type common_type(std::initializer_list<Field> operands);
  /// The type of a choice between `a` and `b`.
  Type chosen_type(const Field& condition, const Field& a, const Field& b);

  /// Fills in the node's operands and scope, and adds the operands' dimensions to its own.
  Field add(Node node, std::span<const Field> operands);
  Field add(const Node& node, std::initializer_list<Field> operands = {}) {
    return add(node, std::span(operands.begin(), operands.size()));
  }
  /// Records the node just as it is.
  Field intern(const Node& node);

  /// `field` with another dtype, as promotion needs it.
  Field convert(const Field& field, DType dtype);

  /// The dimension's number, which is new if the program has not used it yet.
  int declare(Dim dim);
  /// The number of a dimension that `field` has, or -1 if it broadcasts along it.
  /// Throws ArgumentError if no argument has it either, which is most likely a mistake.
  int find(const Field& field, Dim dim, std::string_view action);

  /// Throws TraceError if the field depends on the carry of a scan.
  void require_outside_loops(const Field& field, std::string_view action);
  /// Throws TraceError unless the field is an integer that is known once the ranges are.
  Field require_symbolic_integer(const Field& field, std::string_view use);

  int open_scope();
  void close_scope(int scope) { std::erase(open_scopes_, scope); }

  static Region region(const Field& mask) { return Region(mask); }
  Graph& graph() { return graph_; }

 private:
  bool has_open_dtype(const Field& field);

  Tracer* outer_;
  std::uint64_t serial_;
  Graph graph_;
  std::map<Node, NodeId> known_;
  std::vector<bool> is_symbolic_;
  std::vector<int> open_scopes_;
  int scope_count_ = 0;
};

}  // namespace squall::graph
