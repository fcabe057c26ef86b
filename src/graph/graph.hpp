#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/box.hpp"
#include "graph/op.hpp"
#include "squall/core/dim.hpp"

namespace squall::graph {

using NodeId = int;

enum class Kind : std::uint8_t {
  argument,     ///< the program's argument number `value`
  constant,     ///< `value`
  range_end,    ///< the begin (`value` 0) or end (1) of operand 0's own range along `dim`; it reads no element
  index,        ///< the index along `dim`
  compare,      ///< whether the index along `dim` stands in relation `op` to operand 0
  apply,        ///< `op` of the operands
  shift,        ///< operand 0 at `value` further along `dim`
  restrict,     ///< operand 0 on [operand 1, operand 2) along `dim`
  extend,       ///< operand 0, continued along `dim` by the rule `edge()`; for padding, with operand 1
  piecewise,    ///< operand 1 inside the region that operand 0 masks, and operand 2 outside
  hint,         ///< operand 0, with `hint()` for the scheduler
  carry,        ///< in a scan's body: part `value` of the carry from the level before
  scan,         ///< a loop along `dim`; it has no value itself (see `ScanParts`)
  scan_result,  ///< part `value` of the carry of the scan that is operand 0, after each level
};

enum class Edge : std::uint8_t { periodic, clamp, pad, mirror_cell, mirror_face };
enum class Hint : std::uint8_t { none, store, recompute };

struct Node {
  Kind kind = Kind::constant;
  DType dtype = DType::f64;
  /// A literal, a number passed in a call, or what is computed from these alone: it has no dtype of its own yet.
  bool weak = false;
  Op op = Op::cast;
  /// A scan runs downward, or a mirror changes the sign.
  bool reversed = false;
  int dim = -1;
  Value value = 0;
  /// Not 0 for a node that depends on a loop's carry, and so has a value only inside that loop.
  int scope = 0;
  DimSet dims{};
  std::vector<NodeId> operands{};

  Edge edge() const { return static_cast<Edge>(value); }
  Hint hint() const { return static_cast<Hint>(value); }
  auto operator<=>(const Node&) const = default;
};

/// The operands of a scan: the carry's first value, its next value, and the fields that set the range.
struct ScanParts {
  explicit ScanParts(const Node& scan)
      : init(std::span(scan.operands).first(scan.value)),
        next(std::span(scan.operands).subspan(scan.value, scan.value)),
        inputs(std::span(scan.operands).subspan(2 * scan.value)) {}
  std::span<const NodeId> init, next, inputs;
};

/// What a trace knows of an argument.
struct Parameter {
  std::string name;
  DType dtype = DType::f64;
  bool is_number = false;
  std::vector<Dim> dims{};
};

/// A traced function. Every node comes after its operands, in an order that depends on the outputs alone.
struct Graph {
  std::vector<Parameter> parameters;
  std::vector<Dim> dims;
  std::vector<Node> nodes;
  std::vector<NodeId> outputs;

  /// The number of a dimension in this graph, or -1.
  int number_of(Dim dim) const {
    const auto found = std::ranges::find(dims, dim);
    return found == dims.end() ? -1 : static_cast<int>(found - dims.begin());
  }
  int dim_count() const { return static_cast<int>(dims.size()); }
  int node_count() const { return static_cast<int>(nodes.size()); }
};

}  // namespace squall::graph
