#include "distributed/cutting/pieces.hpp"

#include "distributed/cutting/interior.hpp"
#include "distributed/cutting/localise.hpp"
#include "distributed/cutting/tree.hpp"

namespace squall::distributed {
namespace {

Need own_part(const Whole& whole, DimSet dims, const Box& box) {
  Need need(box.size());
  for (const int dim : dims) need[dim] = whole.split.has(dim) ? whole.axes[dim]->own() & box[dim] : box[dim];
  return need;
}

void add_output(Piece& piece, int target, DimSet dims, Need need) {
  for (const int dim : dims) {
    if (need[dim].empty()) return;
  }
  piece.outputs.push_back({target, dims, std::move(need)});
}

Numbering interior_numbering(const Whole& whole, const Step& step, int dim) {
  const Axis& axis = *whole.axes[dim];
  // A tree depends on where its indices lie, and the entries of a table cannot be negative.
  if (whole.is_mesh || step.reduced >= 0 || whole.graph.element_dims.has(dim)) return axis.local;
  // Blocks of one size then have the same kernels, so that ranks share them in the cache.
  return Numbering(-std::max(axis.own().hull().begin, axis.range.begin));
}

Piece reducing_piece(const Whole& whole, const Step& step) {
  Piece piece{.is_interior = true};
  const Axis& axis = *whole.axes[step.reduced];
  for (int number = 0; number < std::ssize(step.targets); ++number) {
    const Step::Target& target = step.targets[number];
    const Node& node = whole.graph.nodes[target.node];
    const Tree tree{node.op, node.dtype, whole.graph.operand_range(node, node.dim), 0};
    for (const Interval block : tree.blocks(axis, axis.part, axis.part + 1)) {
      Need need = own_part(whole, target.dims, target.box);
      need[step.reduced] = axis.own() & block;
      add_output(piece, number, target.dims, std::move(need));
    }
  }
  return piece;
}

/// The interior, and a rim for each dimension.
std::vector<Piece> peel(const Whole& whole, const Step& step) {
  const std::optional<Need> interior = find_interior(whole, step);
  std::vector<Piece> pieces(1 + whole.split.size());
  pieces.front().is_interior = interior.has_value();
  for (int number = 0; number < std::ssize(step.targets); ++number) {
    const Step::Target& target = step.targets[number];
    Need rest = own_part(whole, target.dims, target.box);
    std::size_t rim = 0;
    for (const int dim : interior ? whole.split : DimSet()) {
      // A target has one kind of element, so those of a mesh can share a rim.
      rim = whole.is_mesh ? 1 : rim + 1;
      if (!target.dims.has(dim)) continue;
      Need outer = rest;
      outer[dim] = rest[dim] - (*interior)[dim];
      rest[dim] = rest[dim] & (*interior)[dim];
      add_output(pieces[rim], number, target.dims, std::move(outer));
    }
    add_output(pieces.front(), number, target.dims, std::move(rest));
  }
  return pieces;
}

}  // namespace

Box Piece::box_of(DimSet dims, const Need& need) const {
  Box box(need.size());
  for (const int dim : dims) box[dim] = numberings[dim](need[dim].hull());
  return box;
}

std::vector<Piece> cut_into_pieces(const Whole& whole, const Step& step) {
  std::vector<Piece> pieces = step.reduced >= 0 ? std::vector{reducing_piece(whole, step)} : peel(whole, step);
  std::erase_if(pieces, [](const Piece& piece) { return piece.outputs.empty(); });
  for (Piece& piece : pieces) {
    std::vector<Seed> seeds;
    for (const Piece::Output& output : piece.outputs) {
      const NodeId id = step.targets[output.target].node;
      seeds.push_back({step.reduced >= 0 ? whole.graph.nodes[id].operands.front() : id, output.dims, output.need});
    }
    const Needs needs = find_needs(whole, step.known_sources, seeds);
    piece.numberings.resize(whole.graph.dims.size());
    for (const int dim : whole.split)
      piece.numberings[dim] = piece.is_interior ? interior_numbering(whole, step, dim) : Numbering(needs.kept[dim]);
    localise(whole, step, needs, piece);
  }
  return pieces;
}

}  // namespace squall::distributed
