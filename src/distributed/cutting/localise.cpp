#include "distributed/cutting/localise.hpp"

#include "distributed/cutting/rewriter.hpp"
#include "distributed/cutting/tables.hpp"
#include "graph/regions.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::distributed {
namespace {

using graph::Op;
using graph::Value;

class Localiser {
 public:
  Localiser(const Whole& whole, const Step& step, const Needs& needs, Piece& piece)
      : whole_(whole), old_(whole.graph), step_(step), needs_(needs), piece_(piece), out_(whole.graph) {
    piece.inputs.resize(old_.parameters.size());
    out_.graph.tables.clear();
    out_.graph.results.clear();
  }

  void run() {
    for (NodeId id = 0; id < old_.node_count(); ++id) out_.replace(id, rewrite(id));
    for (const Piece::Output& output : piece_.outputs) {
      const NodeId id = step_.targets[output.target].node;
      out_.graph.outputs.push_back(step_.reduced >= 0 ? reduce_block(id, output.need) : out_.new_id(id));
      out_.graph.results.push_back(old_.nodes[id].dtype);
    }
    piece_.graph = std::move(out_.graph);
    piece_.demand = std::move(out_.demand);
  }

 private:
  graph::Extent extent_of(NodeId id) const {
    graph::Extent extent = old_.extents[id];
    for (const int dim : whole_.split) extent[dim].own = piece_.numberings[dim](extent[dim].own);
    return extent;
  }

  NodeId integer(Value value) { return out_.constant(DType::i64, value, true); }

  NodeId rewrite(NodeId id) {
    Node node = out_.translated(id);
    const std::optional<Need>& need = needs_.of_nodes[id];
    if (!need) return out_.add(std::move(node), extent_of(id));
    const int source = whole_.sources[id];
    if (source >= 0 && source < step_.known_sources) {
      add_input(source, node.dims, *need);
      if (node.kind != Kind::argument)
        node = {.kind = Kind::argument, .dtype = node.dtype, .value = source, .dims = node.dims};
    }
    if (node.kind == Kind::compare && whole_.split.has(node.dim)) move_bound(id, node);
    if (node.kind == Kind::take) move_indices(id, node);
    if (node.kind == Kind::iterate) skip_gaps(node, *need);
    const bool is_global_index = node.kind == Kind::index && whole_.split.has(node.dim);
    if (is_global_index && (*need)[node.dim].runs().size() > 1) return global_indices(node.dim, (*need)[node.dim]);
    const NodeId added = out_.add(node, extent_of(id), piece_.box_of(node.dims, *need));
    if (!is_global_index) return added;
    const std::int64_t first = (*need)[node.dim].hull().begin;
    return out_.apply(Op::add, DType::i64, {added, integer(first - piece_.numberings[node.dim](first))});
  }

  void add_input(int source, DimSet dims, const Need& need) {
    const auto table = old_.tables.find(source);
    if (table == old_.tables.end()) {
      piece_.inputs[source] = {source, dims, need};
      return;
    }
    const int from = old_.number_of(table->second->link().from), to = old_.number_of(table->second->link().to);
    const auto is_same = [&](int dim) { return piece_.numberings[dim].kept() == Indices::all(); };
    out_.graph.tables[source] = is_same(from) && is_same(to)
                                    ? table->second
                                    : renumbered(*table->second, piece_.numberings[from], piece_.numberings[to]);
    piece_.inputs[source] = {.dims = dims, .fixed = out_.graph.tables[source]->table()};
  }

  void move_bound(NodeId id, Node& compare) {
    const Numbering& numbering = piece_.numberings[compare.dim];
    const Interval region = graph::compared_interval(old_, old_.nodes[id]);
    if (compare.op == Op::equal) {
      // Where some indices are not kept, numbers start at 0.
      compare.operands[0] = integer(numbering.kept().contains(region.begin) ? numbering(region.begin) : -1);
    } else {
      compare.operands[0] = integer(numbering(region.end) - (compare.op == Op::less ? 0 : 1));
    }
  }

  void move_indices(NodeId id, Node& take) {
    for (std::size_t n = 0; n < take.taken.size(); ++n) {
      if (!whole_.split.has(take.taken[n])) continue;
      const Interval range = taken_range(old_, old_.nodes[id], n);
      const std::int64_t first = piece_.numberings[take.taken[n]](range.begin);
      NodeId& index = take.operands[n + 1];
      if (range.size() == 1) {
        index = integer(first);
        continue;
      }
      index = out_.apply(Op::cast, DType::i64, {index});
      index = out_.apply(Op::minimum, DType::i64, {index, integer(range.end - 1)});
      index = out_.apply(Op::maximum, DType::i64, {index, integer(range.begin)});
      index = out_.apply(Op::add, DType::i64, {index, integer(first - range.begin)});
    }
  }

  /// A loop on values that mean nothing might never meet its test.
  void skip_gaps(Node& loop, const Need& need) {
    NodeId& test = loop.operands[2 * loop.value];
    for (const int dim : loop.dims& whole_.split) {
      const Indices& needed = need[dim];
      if (piece_.numberings[dim](needed.hull()).size() == needed.size()) continue;
      const NodeId is_gap = fixed_input<bool>(dim, needed, true, [](std::int64_t) { return false; });
      Node either{.kind = Kind::apply,
                  .dtype = DType::boolean,
                  .op = Op::bit_or,
                  .scope = loop.inner_scope,
                  .dims = loop.dims,
                  .operands = {test, is_gap}};
      test = out_.add(either, out_.graph.extents[test], piece_.box_of(loop.dims, need));
    }
  }

  NodeId global_indices(int dim, const Indices& needed) {
    return fixed_input<std::int64_t>(dim, needed, needed.hull().begin, [](std::int64_t index) { return index; });
  }

  /// A new argument along `dim`, with `value_at` each global index that is needed, and `elsewhere` between them.
  template <class T>
  NodeId fixed_input(int dim, const Indices& needed, T elsewhere, const auto& value_at) {
    const Numbering& numbering = piece_.numberings[dim];
    Box box(old_.dims.size());
    box[dim] = numbering(needed.hull());
    const Array array = squall::empty(dtype_of<T>, {old_.dims[dim].range(box[dim].begin, box[dim].end)});
    T* values = array.data<T>();
    std::fill_n(values, array.size(), elsewhere);
    needed.for_each([&](std::int64_t index) { values[numbering(index) - box[dim].begin] = value_at(index); });
    piece_.inputs.push_back({.dims = DimSet::of(dim), .fixed = array});
    out_.graph.parameters.push_back({"indices", dtype_of<T>});
    graph::Extent extent(box.size());
    extent[dim] = graph::Bounds::closed(box[dim]);
    return out_.add(
        {.kind = Kind::argument, .dtype = dtype_of<T>, .value = std::ssize(piece_.inputs) - 1, .dims = DimSet::of(dim)},
        extent, box);
  }

  NodeId reduce_block(NodeId id, const Need& need) {
    Node reduction = out_.translated(id);
    const NodeId operand = reduction.operands.front();
    const DimSet dims = out_.graph.nodes[operand].dims;
    const Box box = piece_.box_of(dims, need);
    graph::Extent extent = out_.graph.extents[operand];
    extent[reduction.dim] = graph::Bounds::closed(box[reduction.dim]);
    reduction.operands = {
        out_.add({.kind = Kind::hint, .dtype = reduction.dtype, .dims = dims, .operands = {operand}}, extent, box)};
    return out_.add(reduction, extent_of(id), piece_.box_of(reduction.dims, need));
  }

  const Whole& whole_;
  const graph::BoundGraph& old_;
  const Step& step_;
  const Needs& needs_;
  Piece& piece_;
  Rewriter out_;
};

}  // namespace

void localise(const Whole& whole, const Step& step, const Needs& needs, Piece& piece) {
  Localiser(whole, step, needs, piece).run();
}

}  // namespace squall::distributed
