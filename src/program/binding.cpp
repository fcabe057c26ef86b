#include "program/binding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/memory.hpp"
#include "core/shape.hpp"
#include "squall/core/error.hpp"

namespace squall::program {
namespace {

using core::ArrayAccess;
using core::Overlap;
using detail::Call;
using graph::Box;
using graph::Graph;
using graph::Layout;

/// CPU kernels find alignment as they run, so it does not split their plans.
int misalignment_of(const Array& array) {
  const auto address = reinterpret_cast<std::uintptr_t>(ArrayAccess::data(array));
  return array.device().is_gpu() ? static_cast<int>(address % Layout::widest_access) : 0;
}

void write_type(const Array& array, Key& key) {
  key.push_back(
      ArrayAccess::memory(array) == nullptr ? -1 : static_cast<int>(array.dtype()) * (max_rank + 1) + array.rank());
  for (const Range& range : array.ranges()) key.push_back(std::bit_cast<std::int64_t>(range.dim));
}

void write_layout(const Array& array, Key& key) {
  key.push_back(array.device().index());
  key.push_back(misalignment_of(array) * 2 + (array.is_read_only() ? 1 : 0));
  for (std::size_t axis = 0; axis < array.ranges().size(); ++axis) {
    key.push_back(array.ranges()[axis].begin);
    key.push_back(array.ranges()[axis].end);
    key.push_back(array.strides()[axis]);
  }
}

Layout layout_of(const Graph& graph, DType dtype, std::span<const Range> ranges,
                 std::span<const std::int64_t> strides) {
  Layout layout{.dtype = dtype, .box = Box(graph.dims.size()), .strides = std::vector<std::int64_t>(graph.dims.size())};
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    const int dim = graph.number_of(ranges[axis].dim);
    layout.dims = layout.dims | graph::DimSet::of(dim);
    layout.box[dim] = {ranges[axis].begin, ranges[axis].end};
    layout.strides[dim] = strides[axis];
  }
  return layout;
}

Layout layout_of(const Graph& graph, const Array& array) {
  Layout layout = layout_of(graph, array.dtype(), array.ranges(), array.strides());
  layout.misalignment = misalignment_of(array);
  return layout;
}

std::string output_name(const Graph& graph, std::size_t output, std::string_view noun) {
  return graph.outputs.size() == 1 ? fmt::format("the {}", noun) : fmt::format("{} {}", noun, output + 1);
}

Device common_device(const Graph& graph, const Call& call) {
  std::vector<std::pair<std::string, Device>> arrays;
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    if (const Array* array = call.arguments[n].array)
      arrays.emplace_back("argument " + graph.parameters[n].name, array->device());
  }
  for (std::size_t n = 0; n < call.outputs.size(); ++n)
    arrays.emplace_back(output_name(graph, n, "output"), call.outputs[n]->device());
  for (const auto& [name, device] : arrays) {
    if (device == arrays.front().second) continue;
    throw ArgumentError(fmt::format("{} is on {}, but {} is on {}. Move one with to(device).", arrays.front().first,
                                    arrays.front().second.name(), name, device.name()));
  }
  return arrays.empty() ? Device::cpu() : arrays.front().second;
}

void check_output(const Graph& graph, const Call& call, std::size_t output) {
  const Array& array = *call.outputs[output];
  const graph::Node& result = graph.nodes[graph.outputs[output]];
  const std::string name = output_name(graph, output, "output");
  if (ArrayAccess::memory(array) == nullptr) throw ArgumentError(name + " is an Array that was never assigned");
  if (array.is_read_only()) throw ArgumentError(name + " is read-only");
  if (array.dtype() != result.dtype) {
    throw ArgumentError(fmt::format("{} holds {}, but the result is {}. Cast the result.", name, name_of(array.dtype()),
                                    name_of(result.dtype)));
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
    if (core::overlap_of(*call.outputs[earlier], array) == Overlap::none) continue;
    throw ArgumentError(fmt::format("outputs {} and {} overlap", earlier + 1, output + 1));
  }
}

/// A result follows the first argument of highest rank, in the order of its dimensions and of its memory.
NewArray describe_result(const graph::BoundGraph& graph, const Call& call, std::size_t output) {
  const graph::Node& result = graph.nodes[graph.outputs[output]];
  const Box box = graph.own_box(graph.outputs[output]);
  const Array* model = nullptr;
  for (const detail::Argument& argument : call.arguments) {
    if (argument.array != nullptr && (model == nullptr || argument.array->rank() > model->rank()))
      model = argument.array;
  }
  const auto add = [&](std::vector<Range>& ranges, Dim dim) {
    const int number = graph.number_of(dim);
    if (!result.dims.has(number) || std::ranges::count(ranges, dim, &Range::dim) > 0) return;
    if (!box[number].finite()) {
      throw RangeError(fmt::format("{} has no bounds along {}. Restrict it, or pass an output with into.",
                                   output_name(graph, output, "result"), dim.name()));
    }
    ranges.push_back({dim, box[number].begin, box[number].end});
  };
  NewArray array{result.dtype};
  std::vector<Range> in_memory;
  if (model != nullptr) {
    for (const Range& range : model->ranges()) add(array.ranges, range.dim);
    for (const std::size_t axis : core::memory_order(*model)) add(in_memory, model->ranges()[axis].dim);
  }
  const auto from_model = std::ssize(in_memory);
  for (const Dim dim : graph.dims) add(array.ranges, dim);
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

void write_trace_key(const Call& call, Key& key) {
  key.clear();
  key.push_back(std::ssize(call.arguments));
  key.push_back(call.has_outputs ? std::ssize(call.outputs) : -1);
  for (const detail::Argument& argument : call.arguments) {
    if (argument.array != nullptr) {
      write_type(*argument.array, key);
    } else {
      key.push_back(-2 - static_cast<int>(argument.number.dtype));
    }
  }
  for (const Array* output : call.outputs) write_type(*output, key);
}

void write_call_key(const Call& call, Key& key) {
  write_trace_key(call, key);
  for (const detail::Argument& argument : call.arguments) {
    if (argument.array != nullptr) write_layout(*argument.array, key);
  }
  for (std::size_t n = 0; n < call.outputs.size(); ++n) {
    const Array& output = *call.outputs[n];
    write_layout(output, key);
    for (const detail::Argument& argument : call.arguments) {
      if (argument.array != nullptr) key.push_back(static_cast<int>(core::overlap_of(output, *argument.array)));
    }
    for (const Array* earlier : call.outputs.first(n))
      key.push_back(static_cast<int>(core::overlap_of(output, *earlier)));
  }
}

std::vector<graph::Parameter> describe_parameters(const Call& call, const std::vector<std::string>& names) {
  if (!names.empty() && names.size() != call.arguments.size()) {
    throw ArgumentError(
        fmt::format("jit was given {} names of arguments, but the call has {}", names.size(), call.arguments.size()));
  }
  std::vector<graph::Parameter> parameters;
  for (const auto& [array, number] : call.arguments) {
    const std::size_t position = parameters.size();
    const std::string name = names.empty() ? fmt::format("{}", position + 1) : fmt::format("'{}'", names[position]);
    if (array == nullptr) {
      parameters.push_back({name, number.dtype, true});
    } else if (ArrayAccess::memory(*array) == nullptr) {
      throw ArgumentError(fmt::format("argument {} is an Array that was never assigned", name));
    } else {
      parameters.push_back({name, array->dtype(), false, core::dims_of(array->ranges())});
    }
  }
  return parameters;
}

Binding bind(const Graph& graph, const Call& call) {
  if (call.has_outputs && call.outputs.size() != graph.outputs.size()) {
    throw ArgumentError(fmt::format("the function returns {} fields, but {} outputs were given", graph.outputs.size(),
                                    call.outputs.size()));
  }
  for (std::size_t output = 0; output < call.outputs.size(); ++output) check_output(graph, call, output);
  Binding binding{common_device(graph, call), {}, {}};
  graph::Problem& problem = binding.problem;

  std::vector<Box> boxes;
  for (const auto& [array, number] : call.arguments) {
    problem.arguments.push_back(array != nullptr ? layout_of(graph, *array) : layout_of(graph, number.dtype, {}, {}));
    boxes.push_back(problem.arguments.back().box);
  }
  problem.graph = graph::infer_ranges(graph, boxes);

  boxes.clear();
  for (std::size_t output = 0; output < graph.outputs.size(); ++output) {
    std::vector<Overlap>& overlaps = problem.overlaps.emplace_back(call.arguments.size(), Overlap::none);
    if (call.has_outputs) {
      problem.outputs.push_back(layout_of(graph, *call.outputs[output]));
      for (std::size_t n = 0; n < overlaps.size(); ++n) {
        if (const Array* array = call.arguments[n].array) overlaps[n] = core::overlap_of(*call.outputs[output], *array);
      }
    } else {
      const NewArray& result = binding.results.emplace_back(describe_result(problem.graph, call, output));
      problem.outputs.push_back(layout_of(graph, result.dtype, result.ranges, result.strides));
    }
    boxes.push_back(problem.outputs.back().box);
  }
  problem.demand = graph::infer_demand(problem.graph, boxes);
  return binding;
}

}  // namespace squall::program
