#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/box.hpp"
#include "graph/op.hpp"
#include "squall/core/dim.hpp"

namespace squall::graph {

using NodeId = int;

enum class Kind : std::uint8_t {
  argument,      ///< the program's argument number `value`
  constant,      ///< `value`
  range_end,     ///< the begin (`value` 0) or end (1) of operand 0's own range along `dim`; it reads no element
  index,         ///< the index along `dim`
  compare,       ///< whether the index along `dim` stands in relation `op` to operand 0
  apply,         ///< `op` of the operands
  shift,         ///< operand 0 at `value` further along `dim`
  restrict,      ///< operand 0 on [operand 1, operand 2) along `dim`
  extend,        ///< operand 0, continued along `dim` by the rule `edge()`; for padding, with operand 1
  piecewise,     ///< operand 1 inside the region that operand 0 masks, and operand 2 outside
  hint,          ///< operand 0, with `hint()` for the scheduler
  within,        ///< operand 0, on the range that it shares with operand 1, of which it reads no element
  rename,        ///< operand 0, with its dimension `taken[0]` called `dim`
  take,          ///< operand 0 at the other operands' values along `taken`, clamped to its own range
  gather,        ///< operand 0 at operand 1 along `taken[0]`, and any value where that is negative. Operand 1 is the
                 ///< table that is argument `value`, whose slot is `dim`, or one slot of it
  reduce,        ///< operand 0 reduced along `dim` by `op`; operand 1, if it is there, is the result for an empty range
  reduce_slots,  ///< the same left to right, inside its user. It skips where operand 2, if it is there, is false, and
                 ///< starts from operand 1 if it skips the first
  carry,         ///< in a loop's body: part `value` of the carry from the step before
  scan,          ///< a loop along `dim`; it has no value itself (see `LoopParts`)
  scan_result,   ///< part `value` of the carry of the scan that is operand 0, after each level
  iterate,       ///< a loop at each point; it has no value itself (see `LoopParts`)
  iterate_result,  ///< part `value` of the last carry of the loop that is operand 0
  pair,            ///< a complex value with two real operands. Only the tracer sees one: a finished graph has the parts
  derivative,      ///< operand 0, whose derivative is that of each further pair of operands: a field, times a slope.
                   ///< A `value` that is not 0 sets it apart from equal ones. Only the tracer sees one
};

enum class Edge : std::uint8_t { periodic, clamp, pad, mirror_cell, mirror_face };
enum class Hint : std::uint8_t { none, store, recompute };

/// Where the user wrote a node: a position in `Graph::origins`, or -1. Equal nodes keep the first one's.
struct Origin {
  int number = -1;
  bool operator==(const Origin&) const { return true; }
};

struct Node {
  Kind kind = Kind::constant;
  DType dtype = DType::f64;
  /// A literal, a number passed in a call, or what is computed from these alone: it has no dtype of its own yet.
  bool weak = false;
  Op op = Op::cast;
  /// A scan runs downward, or a mirror changes the sign.
  bool reversed = false;
  /// A cast that promotion made of a weak integer, which has to fit.
  bool must_fit = false;
  /// A constant that came from the ranges or numbers of one call, and may differ in the next.
  bool varies = false;
  int dim = -1;
  Value value = 0;
  /// Not 0 for a node that depends on a loop's carry, and so has a value only inside that loop. Inner loops have higher
  /// numbers.
  int scope = 0;
  /// The scope of a loop's body.
  int inner_scope = 0;
  DimSet dims{};
  std::vector<NodeId> operands{};
  std::vector<int> taken{};
  Origin origin{};

  Edge edge() const { return static_cast<Edge>(value); }
  Hint hint() const { return static_cast<Hint>(value); }
  bool operator==(const Node&) const = default;
};

/// The operands of a loop: the carry's first value, its next value, and inputs. A scan's inputs set its range. Those of
/// `iterate` are the test that ends it, and then the values from outside that its body reads at its own point.
struct LoopParts {
  explicit LoopParts(const Node& loop)
      : init(std::span(loop.operands).first(loop.value)),
        next(std::span(loop.operands).subspan(loop.value, loop.value)),
        inputs(std::span(loop.operands).subspan(2 * loop.value)) {}
  std::span<const NodeId> init, next, inputs;
};

/// The operands that decide a node's range, and must cover it. What the body of `iterate` captures may be needed only
/// in a region.
inline std::span<const NodeId> bounding_operands(const Node& node) {
  return std::span(node.operands).first(node.kind == Kind::iterate ? 2 * node.value + 1 : node.operands.size());
}

/// What a trace knows of a Connectivity.
struct Link {
  Dim from, to;
  Range slots;
  bool has_absent = false;
};

/// What a trace knows of an argument. A complex one becomes two in the graph, its real and imaginary parts.
struct Parameter {
  std::string name;
  DType dtype = DType::f64;
  bool is_number = false;
  std::vector<Dim> dims{};
  std::optional<Link> link{};
};

/// A traced function. Every node comes after its operands, in an order that depends on the outputs alone.
struct Graph {
  std::vector<Parameter> parameters;
  std::vector<Dim> dims;
  /// Those that the tables among the arguments lead from and to, and their slots.
  DimSet element_dims, slot_dims;
  std::vector<Node> nodes;
  /// Two for a complex result.
  std::vector<NodeId> outputs;
  /// The dtype of each result of the function.
  std::vector<DType> results;
  /// Lines of the user's code, if the host language can tell them.
  std::vector<std::string> origins;

  /// A line to end a message with, or nothing if the node's origin is not known.
  std::string mention(const Node& node, std::string_view role = "This is") const {
    return node.origin.number < 0 ? "" : "\n" + std::string(role) + " at " + origins[node.origin.number];
  }

  /// The number of a dimension in this graph, or -1.
  int number_of(Dim dim) const {
    const auto found = std::ranges::find(dims, dim);
    return found == dims.end() ? -1 : static_cast<int>(found - dims.begin());
  }
  const Link& link(Value argument) const { return parameters[argument].link.value(); }
  int dim_count() const { return static_cast<int>(dims.size()); }
  int node_count() const { return static_cast<int>(nodes.size()); }
};

}  // namespace squall::graph
