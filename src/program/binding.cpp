#include "program/binding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/memory.hpp"
#include "core/shape.hpp"
#include "graph/neighbours.hpp"
#include "squall/core/error.hpp"

namespace squall::program {
namespace {

using core::Overlap;
using graph::Box;
using graph::Graph;
using graph::Layout;

/// Adds the layout of an array, or those of the two parts of a complex one.
void add_layouts(const Graph& graph, const NewArray& array, int misalignment, std::vector<Layout>& layouts) {
  const int parts = core::part_count(array.dtype);
  Layout layout{.dtype = core::part_of(array.dtype),
                .box = Box(graph.dims.size()),
                .strides = std::vector<std::int64_t>(graph.dims.size())};
  for (std::size_t axis = 0; axis < array.ranges.size(); ++axis) {
    const int dim = graph.number_of(array.ranges[axis].dim);
    layout.dims = layout.dims | graph::DimSet::of(dim);
    layout.box[dim] = {array.ranges[axis].begin, array.ranges[axis].end};
    layout.strides[dim] = array.strides[axis] * parts;
  }
  for (int part = 0; part < parts; ++part) {
    layout.misalignment = (misalignment + part * size_of(layout.dtype)) % Layout::widest_access;
    layouts.push_back(layout);
  }
}

void add_layouts(const Graph& graph, const detail::Argument& leaf, std::vector<Layout>& layouts) {
  if (leaf.array == nullptr) return add_layouts(graph, {leaf.number.dtype}, 0, layouts);
  const Array& array = *leaf.array;
  add_layouts(
      graph,
      {array.dtype(), {array.ranges().begin(), array.ranges().end()}, {array.strides().begin(), array.strides().end()}},
      misalignment_of(array), layouts);
}

/// How one part of an output overlaps each of the graph's arguments.
std::vector<Overlap> overlaps_of(const Call& call, const Array* output, int part) {
  std::vector<Overlap> overlaps;
  for (const auto& [array, number] : call.arguments()) {
    const Overlap whole = output != nullptr && array != nullptr ? core::overlap_of(*output, *array) : Overlap::none;
    for (int other = 0; other < core::part_count(array != nullptr ? array->dtype() : number.dtype); ++other) {
      overlaps.push_back(whole == Overlap::same_view && other != part ? Overlap::none : whole);
    }
  }
  return overlaps;
}

Device common_device(const Trace& trace, const Call& call) {
  std::vector<std::pair<std::string, Device>> arrays;
  for (std::size_t n = 0; n < call.arguments().size(); ++n) {
    if (const Array* array = call.arguments()[n].array; array != nullptr && !call.is_table(n))
      arrays.emplace_back("argument " + trace.names[n], array->device());
  }
  for (std::size_t n = 0; n < call.outputs().size(); ++n)
    arrays.emplace_back(trace.output_names[n], call.outputs()[n].array->device());
  for (const auto& [name, device] : arrays) {
    if (device == arrays.front().second) continue;
    throw ArgumentError(fmt::format("{} is on {}, but {} is on {}. Move one with to(device).", arrays.front().first,
                                    arrays.front().second.name(), name, device.name()));
  }
  return arrays.empty() ? Device::cpu() : arrays.front().second;
}

void check_output(const Trace& trace, const Call& call, std::size_t output, const graph::Node& result) {
  const Array& array = *call.outputs()[output].array;
  const Graph& graph = trace.graph;
  const std::string& name = trace.output_names[output];
  if (!core::is_assigned(array)) throw ArgumentError(name + " is an Array that was never assigned");
  if (array.is_read_only()) throw ArgumentError(name + " is read-only");
  if (array.dtype() != graph.results[output]) {
    throw ArgumentError(fmt::format("{} holds {}, but the result is {}. Cast the result.", name, name_of(array.dtype()),
                                    name_of(graph.results[output])));
  }
  for (const int dim : result.dims) {
    if (array.has(graph.dims[dim])) continue;
    throw ArgumentError(fmt::format("the result varies along {}, but {} has only {}", graph.dims[dim].name(), name,
                                    core::describe(array.ranges())));
  }
  if (core::overlaps_itself(array)) {
    throw ArgumentError(fmt::format("{} has the strides ({}), so several of its indices are one element", name,
                                    fmt::join(array.strides(), ", ")));
  }
  for (std::size_t earlier = 0; earlier < output; ++earlier) {
    if (core::overlap_of(*call.outputs()[earlier].array, array) == Overlap::none) continue;
    throw ArgumentError(fmt::format("{} and {} overlap", trace.output_names[earlier], name));
  }
}

/// The first argument of highest rank, where tables and slots do not count.
const Array* find_model(const Graph& graph, const Call& call) {
  const auto rank_of = [&](const Array* array) {
    return std::ranges::count_if(array->ranges(),
                                 [&](const Range& range) { return !graph.slot_dims.has(graph.number_of(range.dim)); });
  };
  const Array* model = nullptr;
  for (std::size_t n = 0; n < call.arguments().size(); ++n) {
    const Array* array = call.arguments()[n].array;
    if (array != nullptr && !call.is_table(n) && (model == nullptr || rank_of(array) > rank_of(model))) model = array;
  }
  return model;
}

/// A result follows its model in the order of its dimensions and of its memory.
NewArray describe_result(const graph::BoundGraph& graph, const Call& call, std::size_t output, graph::NodeId id) {
  const graph::Node& result = graph.nodes[id];
  const Box box = graph.own_box(id);
  const Array* model = find_model(graph, call);
  const auto add = [&](std::vector<Range>& ranges, Dim dim) {
    const int number = graph.number_of(dim);
    if (!result.dims.has(number) || std::ranges::count(ranges, dim, &Range::dim) > 0) return;
    if (!box[number].finite()) {
      throw RangeError(fmt::format("{} has no bounds along {}. Restrict it, or give the call an output.",
                                   output_name(graph, output, "result"), dim.name()));
    }
    ranges.push_back({dim, box[number].begin, box[number].end});
  };
  NewArray array{graph.results[output]};
  std::vector<Range> in_memory;
  if (model != nullptr) {
    graph::DimSet of_model;
    for (const Range& range : model->ranges()) of_model = of_model | graph::DimSet::of(graph.number_of(range.dim));
    const auto in_place_of = [&](const Range& range) {
      return graph.dims[graph::counterpart(graph.number_of(range.dim), graph.element_dims, of_model, result.dims)];
    };
    for (const Range& range : model->ranges()) add(array.ranges, in_place_of(range));
    for (const std::size_t axis : core::memory_order(*model)) add(in_memory, in_place_of(model->ranges()[axis]));
  }
  const auto from_model = std::ssize(in_memory);
  for (const int dim : result.dims.without(graph.slot_dims)) add(array.ranges, graph.dims[dim]);
  for (const int dim : result.dims) add(array.ranges, graph.dims[dim]);
  // Other dimensions go slowest in memory, so that the model's fastest one stays so.
  in_memory.insert(in_memory.begin(), array.ranges.begin() + from_model, array.ranges.end());
  if (core::check_ranges(array.ranges) == 0 && !graph.has_empty_argument) {
    throw RangeError(
        fmt::format("{} is empty, on {}, although no argument is: what it reads has no index in common. "
                    "Give the arguments a halo, or extend them with periodic, clamp, mirror or pad.",
                    output_name(graph, output, "result"), core::describe(array.ranges)));
  }
  const std::vector<std::int64_t> strides = core::dense_strides(in_memory);
  for (const Range& range : array.ranges)
    array.strides.push_back(strides[std::ranges::find(in_memory, range) - in_memory.begin()]);
  return array;
}

}  // namespace

Binding bind(const Trace& trace, const Call& call) {
  const Graph& graph = trace.graph;
  for (std::size_t output = 0, part = 0; output < call.outputs().size();
       part += core::part_count(graph.results[output++])) {
    check_output(trace, call, output, graph.nodes[graph.outputs[part]]);
  }
  Binding binding{common_device(trace, call), {}, {}};
  graph::Problem& problem = binding.problem;
  const auto boxes_of = [](const std::vector<Layout>& layouts) {
    std::vector<Box> boxes(layouts.size());
    std::ranges::transform(layouts, boxes.begin(), &Layout::box);
    return boxes;
  };

  for (const detail::Argument& argument : call.arguments()) add_layouts(graph, argument, problem.arguments);
  for (const auto& [argument, feed] : call.memory->feeds) {
    problem.feeds[argument] = feed->reader();
    binding.feed_bytes[argument] = feed->bytes();
  }
  std::map<int, graph::Value> numbers;
  for (const int argument : trace.range_numbers) numbers[argument] = call.memory->values[argument];
  problem.graph = graph::infer_ranges(graph, boxes_of(problem.arguments), numbers);
  for (const auto& [table, argument] : trace.tables)
    problem.graph.tables[static_cast<graph::Value>(argument)] = call.table(table);

  for (std::size_t output = 0; output < graph.results.size(); ++output) {
    if (call.has_outputs()) {
      add_layouts(graph, call.outputs()[output], problem.outputs);
    } else {
      const graph::NodeId id = graph.outputs[problem.outputs.size()];
      add_layouts(graph, binding.results.emplace_back(describe_result(problem.graph, call, output, id)), 0,
                  problem.outputs);
    }
    for (int part = 0; part < core::part_count(graph.results[output]); ++part) {
      problem.overlaps.push_back(overlaps_of(call, call.has_outputs() ? call.outputs()[output].array : nullptr, part));
    }
  }
  problem.demand = graph::infer_demand(problem.graph, boxes_of(problem.outputs));
  return binding;
}

}  // namespace squall::program
