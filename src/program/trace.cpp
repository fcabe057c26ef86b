#include "program/trace.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/memory.hpp"
#include "core/shape.hpp"
#include "graph/neighbours.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"

namespace squall::program {
namespace {

/// `path` is the way through the tuple of all arguments.
std::string leaf_name(const std::string& path, const std::vector<std::string>& names) {
  const std::size_t position = std::stoul(path.substr(1));
  return (names.empty() ? fmt::format("{}", position + 1) : fmt::format("'{}'", names[position])) +
         path.substr(path.find(']') + 1);
}

std::vector<TableUse> find_used_tables(const graph::Graph& graph) {
  std::vector<TableUse> used;
  for (const graph::Node& node : graph.nodes) {
    if (node.kind != graph::Kind::argument || !graph.parameters[node.value].link) continue;
    const auto earlier = std::ranges::count_if(std::span(graph.parameters).first(node.value),
                                               [](const graph::Parameter& other) { return other.link.has_value(); });
    used.push_back({static_cast<std::size_t>(earlier), static_cast<std::size_t>(node.value)});
  }
  return used;
}

void check_structure(const Trace& trace, const Call& call) {
  const auto& [lengths, given] = call.memory->outputs.outline;
  if (!given.empty() && given != trace.outline.keys) {
    throw ArgumentError(fmt::format("the function returns the keys ({}), but the outputs have ({})",
                                    fmt::join(trace.outline.keys, ", "), fmt::join(given, ", ")));
  }
  if (call.has_outputs() && call.outputs().size() != trace.graph.results.size()) {
    throw ArgumentError(fmt::format("the function returns {} fields, but {} outputs were given",
                                    trace.graph.results.size(), call.outputs().size()));
  }
  // A plain list of outputs serves any structure.
  if (lengths.size() == trace.outline.lengths.size() && lengths != trace.outline.lengths && call.has_outputs()) {
    throw ArgumentError(
        fmt::format("the function's lists, maps and optionals have the lengths ({}), but the outputs' have ({})",
                    fmt::join(trace.outline.lengths, ", "), fmt::join(lengths, ", ")));
  }
}

graph::Sample sample_of(const Call& call) {
  graph::Sample sample{.values = call.memory->values};
  for (const auto& [array, number] : call.arguments()) {
    std::vector<Range> ranges;
    if (array != nullptr) ranges.assign(array->ranges().begin(), array->ranges().end());
    sample.ranges.insert(sample.ranges.end(), core::part_count(array != nullptr ? array->dtype() : number.dtype),
                         ranges);
  }
  return sample;
}

}  // namespace

std::string output_name(const graph::Graph& graph, std::size_t output, std::string_view noun) {
  return graph.results.size() == 1 ? fmt::format("the {}", noun) : fmt::format("{} {}", noun, output + 1);
}

bool serves(const Trace& trace, const Call& call) { return trace.assumptions.hold_for(sample_of(call)); }

Trace trace_request(const detail::Request& request, const std::vector<std::string>& names) {
  if (!names.empty() && names.size() != request.argument_count) {
    throw ArgumentError(
        fmt::format("jit was given {} names of arguments, but the call has {}", names.size(), request.argument_count));
  }
  const Call call(request, true);
  Trace trace;
  std::vector<graph::Parameter> parameters;
  for (const auto& [array, number] : call.arguments()) {
    const std::string& name =
        trace.names.emplace_back(leaf_name(call.memory->arguments.paths[parameters.size()], names));
    if (array == nullptr) {
      parameters.push_back({name, number.dtype, true});
    } else if (!core::is_assigned(*array)) {
      throw ArgumentError(fmt::format("argument {} is an Array that was never assigned", name));
    } else {
      parameters.push_back({name, array->dtype(), false, core::dims_of(array->ranges())});
    }
  }
  for (std::size_t n = 0; n < call.memory->arguments.tables.size(); ++n)
    parameters[call.memory->arguments.tables[n].first].link = call.table(n)->link();
  std::vector<Dim> output_dims;
  for (const detail::Argument& output : call.outputs()) {
    for (const Range& range : output.array->ranges()) output_dims.push_back(range.dim);
  }
  const auto function = [&](std::span<const Field> fields) {
    detail::Flattened results = request.trace(request.function, request.arguments, fields);
    trace.outline = std::move(results.outline);
    return std::move(results.leaves);
  };
  std::tie(trace.graph, trace.assumptions) = graph::trace(parameters, output_dims, sample_of(call), function);
  trace.range_numbers = graph::find_range_numbers(trace.graph);
  for (const int argument : trace.assumptions.numbers()) {
    if (std::ranges::count(trace.range_numbers, argument) == 0) trace.range_numbers.push_back(argument);
  }
  trace.tables = find_used_tables(trace.graph);
  check_structure(trace, call);
  const detail::Listing& outputs = call.memory->outputs;
  for (std::size_t n = 0; n < outputs.leaves.size(); ++n) {
    const bool is_named = outputs.paths[n].find_first_not_of("[]0123456789") != std::string::npos;
    trace.output_names.push_back(is_named ? "output " + outputs.paths[n] : output_name(trace.graph, n, "output"));
  }
  return trace;
}

}  // namespace squall::program
