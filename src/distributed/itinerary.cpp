#include "distributed/itinerary.hpp"

#include "graph/neighbours.hpp"

namespace squall::distributed {
namespace {

Letter describe(const graph::Problem& problem, const std::vector<bool>& is_spread) {
  Letter letter;
  // Messages go by the numbers of arguments and nodes, so the same things in another order are another program.
  for (const graph::Parameter& parameter : problem.graph.parameters) letter.write(parameter.name);
  for (const Dim dim : problem.graph.dims) letter.write(dim.name());
  for (const Node& node : problem.graph.nodes) {
    letter.words.insert(letter.words.end(), {static_cast<int>(node.kind), static_cast<int>(node.dtype),
                                             static_cast<int>(node.op), node.reversed, node.dim, node.value});
    for (const auto* numbers : {&node.operands, &node.taken})
      letter.words.insert(letter.words.end(), numbers->begin(), numbers->end());
  }
  letter.words.insert(letter.words.end(), problem.graph.outputs.begin(), problem.graph.outputs.end());
  for (const std::optional<Box>& box : problem.demand) {
    for (const Interval range : box.value_or(Box())) letter.words.insert(letter.words.end(), {range.begin, range.end});
  }
  for (const auto* layouts : {&problem.arguments, &problem.outputs}) {
    for (const graph::Layout& layout : *layouts) {
      for (const Interval range : layout.box) letter.words.insert(letter.words.end(), {range.begin, range.end});
    }
  }
  for (const auto& [argument, table] : problem.graph.tables) letter.write(static_cast<std::int64_t>(table->hash()));
  letter.words.insert(letter.words.end(), is_spread.begin(), is_spread.end());
  return letter;
}

}  // namespace

std::vector<int> memory_order(const graph::Graph& graph, const graph::Layout& layout, DimSet dims) {
  std::vector<std::pair<std::int64_t, int>> by_stride;
  for (const int dim : dims) by_stride.emplace_back(-graph::unbounded, dim);
  for (const int dim : layout.dims) {
    const auto same = std::ranges::find(by_stride, counterpart(dim, graph.element_dims, layout.dims, dims),
                                        &std::pair<std::int64_t, int>::second);
    // A dimension with one index ties with the next slower one.
    if (same != by_stride.end() && layout.strides[dim] != 0)
      same->first = -2 * std::abs(layout.strides[dim]) + (layout.box[dim].size() == 1 ? 1 : 0);
  }
  std::ranges::sort(by_stride);
  std::vector<int> order(by_stride.size());
  std::ranges::transform(by_stride, order.begin(), &std::pair<std::int64_t, int>::second);
  return order;
}

Selection selection_of(const graph::Graph& graph, std::span<const int> order, const Need& need) {
  Selection selection;
  for (const int dim : order) selection.sides.push_back({graph.dims[dim], need[dim]});
  return selection;
}

Itinerary make_itinerary(const graph::Problem& problem, const Ownership& ownership, std::vector<bool> is_spread) {
  Transport& transport = transport_of(ownership.communicator);
  const Letter description = describe(problem, is_spread);
  Itinerary itinerary{make_whole(problem, ownership, std::move(is_spread)), {}};
  const Whole& whole = itinerary.whole;
  std::vector<Step> steps = cut_into_steps(itinerary.whole);
  require_agreement(transport, description,
                    "program, with the same captured numbers, and arguments in the same order and on the same ranges",
                    " In Python, each process has an order of its own for a set of names, so sort it.");
  for (Step& step : steps) {
    Itinerary::Stage stage{std::move(step), {}, {}, {}};
    stage.pieces = cut_into_pieces(whole, stage.step);
    std::vector<Wish> wishes;
    for (std::size_t number = 0; number < stage.pieces.size(); ++number) {
      const Piece& piece = stage.pieces[number];
      for (const Piece::Input& input : piece.inputs) {
        if (piece.is_interior || input.source < 0 || !whole.is_spread[input.source]) continue;
        const graph::Layout& model =
            input.source < std::ssize(problem.arguments) ? problem.arguments[input.source] : widest_of(problem);
        ownership.add_wishes(
            input.source, selection_of(whole.graph, memory_order(whole.graph, model, input.dims), input.need), wishes);
      }
      stage.wishers.resize(wishes.size(), number);
    }
    if (stage.step.reduced < 0) stage.routes = negotiate(transport, std::move(wishes));
    itinerary.stages.push_back(std::move(stage));
  }
  return itinerary;
}

const graph::Layout& widest_of(const graph::Problem& problem) {
  const auto rank_of = [&](const graph::Layout& layout) { return layout.dims.without(problem.graph.slot_dims).size(); };
  const graph::Layout* widest = &*std::ranges::max_element(problem.outputs, {}, rank_of);
  for (const graph::Layout& argument : problem.arguments) {
    if (rank_of(argument) > rank_of(*widest)) widest = &argument;
  }
  return *widest;
}

}  // namespace squall::distributed
