// The terms are scaled by the power of two below the largest, and cut into three integers, whose sums are exact.
// They keep 92 bits below that power, so a sum of up to 2^31 terms is closer to the truth than a tree's.
#include "distributed/cutting/sums.hpp"

#include <cmath>

#include "distributed/cutting/rewriter.hpp"

namespace squall::distributed {
namespace {

using graph::NodeId;
using graph::Op;

/// Each integer is below 2^31, and so is their number.
constexpr std::array limb_bits{30, 31, 31};

class SumWriter {
 public:
  SumWriter(Rewriter& rewriter, graph::Node sum, graph::Extent extent)
      : out_(rewriter), sum_(std::move(sum)), extent_(std::move(extent)) {}

  NodeId write() {
    const NodeId terms = sum_.operands.front();
    const NodeId most = widened(reduce(Op::maximum, terms)), least = widened(reduce(Op::minimum, terms));
    const NodeId largest = real(Op::maximum, {most, real(Op::negate, {least})});
    // This moves the largest away from both ends of the range of f64.
    const NodeId nudge = real(Op::select, {is_less(largest, 1), number(0x1p100), number(0x1p-100)});
    const NodeId power = power_below(real(Op::maximum, {real(Op::multiply, {largest, nudge}), number(0x1p-974)}));
    const NodeId inverse = real(Op::divide, {number(1), power});

    NodeId rest = real(Op::multiply, {real(Op::multiply, {widened(terms), nudge}), inverse});
    std::vector<NodeId> sums;
    for (const int bits : limb_bits) {
      const NodeId scaled = real(Op::multiply, {rest, number(std::ldexp(1, bits))}), whole = real(Op::trunc, {scaled});
      sums.push_back(reduce(Op::add, out_.apply(Op::cast, DType::i64, {whole})));
      rest = real(Op::subtract, {scaled, whole});
    }
    NodeId total = -1;
    for (std::size_t limb = sums.size(); limb-- > 0;) {
      const NodeId part = widened(sums[limb]);
      total = real(Op::multiply,
                   {total < 0 ? part : real(Op::add, {part, total}), number(std::ldexp(1, -limb_bits[limb]))});
    }
    total = real(Op::divide, {real(Op::multiply, {total, power}), nudge});
    // With an infinite term or a NaN, the extremes add up to what the sum is.
    total = real(Op::select, {is_less(largest, HUGE_VAL), total, real(Op::add, {most, least})});
    return sum_.dtype == DType::f64 ? total : out_.apply(Op::cast, sum_.dtype, {total});
  }

 private:
  NodeId number(double value) { return out_.constant(DType::f64, graph::to_value(value)); }
  NodeId real(Op op, const std::vector<NodeId>& operands) { return out_.apply(op, DType::f64, operands); }
  NodeId is_less(NodeId id, double bound) { return out_.apply(Op::less, DType::boolean, {id, number(bound)}); }
  NodeId widened(NodeId id) { return out_.graph.nodes[id].dtype == DType::f64 ? id : real(Op::cast, {id}); }

  NodeId reduce(Op op, NodeId operand) {
    graph::Node node = sum_;
    node.op = op;
    node.dtype = out_.graph.nodes[operand].dtype;
    node.operands = {operand};
    return out_.add(node, extent_);
  }

  /// The unit in the first place, by Rump's two multiplications.
  NodeId power_below(NodeId value) {
    const NodeId raised = real(Op::multiply, {value, number(0x1p52 + 1)});
    return real(Op::subtract, {raised, real(Op::multiply, {raised, number(1 - 0x1p-53)})});
  }

  Rewriter& out_;
  graph::Node sum_;
  graph::Extent extent_;
};

}  // namespace

graph::BoundGraph make_sums_orderless(const graph::BoundGraph& graph, graph::DimSet elements) {
  Rewriter out(graph);
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const graph::Node node = out.translated(id);
    const bool is_sum =
        node.kind == graph::Kind::reduce && node.op == Op::add && graph::is_real(node.dtype) && elements.has(node.dim);
    out.replace(id, is_sum ? SumWriter(out, node, graph.extents[id]).write() : out.add(node, graph.extents[id]));
  }
  for (const NodeId output : graph.outputs) out.graph.outputs.push_back(out.new_id(output));
  return std::move(out.graph);
}

}  // namespace squall::distributed
