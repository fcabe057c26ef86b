#include "program/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

#include "core/shape.hpp"
#include "schedule/shapes.hpp"

namespace squall {
namespace {

using core::describe_bytes;
using schedule::Buffer;
using schedule::Kernel;

std::string describe_box(const graph::Graph& graph, const graph::Box& box, graph::DimSet dims) {
  std::vector<Range> ranges;
  for (const int dim : dims) ranges.push_back({graph.dims[dim], box[dim].begin, box[dim].end});
  return core::describe(ranges);
}

std::string describe_sizes(const graph::Graph& graph, const Kernel& kernel, const std::vector<int>& sizes) {
  std::vector<std::string> parts;
  for (const int dim : kernel.order) parts.push_back(fmt::format("{} {}", sizes[dim], graph.dims[dim].name()));
  return parts.empty() ? "1" : fmt::format("{}", fmt::join(parts, " x "));
}

std::string describe_schedule(const graph::Graph& graph, const Kernel& kernel, bool is_gpu) {
  std::string text = describe_box(graph, kernel.box, kernel.dims);
  if (!is_gpu) text += fmt::format(", vectors of {}", kernel.lanes);
  for (const int feed : kernel.fed) text += fmt::format(", decoding argument {}", graph.parameters[feed].name);
  if (const auto& fold = kernel.fold) {
    return fmt::format("reduction along {} on {}, steps of {}, {} per result", graph.dims[fold->axis].name(), text,
                       fold->step, fold->span);
  }
  if (!kernel.columns) {
    return fmt::format("points on {}, tiles of {}, blocks of {} tiles", text,
                       describe_sizes(graph, kernel, kernel.tile), describe_sizes(graph, kernel, kernel.block));
  }
  std::vector<std::string> phases;
  for (const schedule::Phase& phase : kernel.phases) {
    if (!phase.is_sweep()) {
      phases.emplace_back("map");
      continue;
    }
    (phase.is_abreast ? phases.back().append(" and ") : phases.emplace_back("sweep ")) +=
        graph.nodes[phase.scan].reversed ? "down" : "up";
  }
  return fmt::format("columns along {} on {}, blocks of {} columns{}, {} local slots, phases: {}",
                     graph.dims[kernel.columns->axis].name(), text, kernel.columns->per_block,
                     is_gpu ? fmt::format(" and {} threads", kernel.threads) : "", kernel.columns->slots.size(),
                     fmt::join(phases, ", "));
}

void count_traffic(const program::Binding& binding, const schedule::Plan& plan, const Kernel& kernel,
                   Explanation::Kernel& report) {
  const auto bytes_in = [&](int buffer, const graph::Box& box) -> std::int64_t {
    const graph::Layout& layout = plan.buffers[buffer].layout;
    return plan.buffers[buffer].role == Buffer::Role::local
               ? 0
               : static_cast<std::int64_t>(volume(box, layout.dims)) * size_of(layout.dtype);
  };
  std::map<int, std::int64_t> read;
  for (const schedule::Phase& phase : kernel.phases) {
    for (const schedule::Store& store : phase.stores)
      report.bytes_written += bytes_in(store.buffer, plan.buffers[store.buffer].layout.box);
    graph::Box computed = kernel.box;
    if (kernel.columns) computed[kernel.columns->axis] = phase.levels;
    for (const auto& [buffer, reach] : phase.reads) {
      graph::Box box = plan.buffers[buffer].layout.box;
      for (const int dim : plan.buffers[buffer].layout.dims) {
        const graph::Interval reached{computed[dim].begin + reach.offsets[dim].begin,
                                      computed[dim].end + reach.offsets[dim].end - 1};
        if (!kernel.dims.has(dim)) continue;
        box[dim] = reach.remapped.has(dim) ? graph::Interval{0, std::min(box[dim].size(), reached.size())}
                                           : intersect(box[dim], reached);
      }
      read[buffer] = std::max(read[buffer], bytes_in(buffer, box));
    }
  }
  for (const int feed : kernel.fed) {
    const double share = volume(kernel.box, kernel.dims) / volume(plan.buffers[feed].layout.box, kernel.dims);
    read[feed] = static_cast<std::int64_t>(share * static_cast<double>(binding.feed_bytes.at(feed)));
  }
  for (const auto& [buffer, bytes] : read) report.bytes_read += bytes;
}

}  // namespace

Explanation program::explain(std::string_view name, const Binding& binding, const Draft& draft,
                             const Kernels* kernels) {
  const graph::Graph& graph = binding.problem.graph;
  const schedule::Plan& plan = draft.plan;
  const Device device = binding.device;
  Explanation explanation{std::string(name), device.name(), kernels == nullptr, plan.is_generic, {}, {},
                          plan.scratch_bytes};
  for (std::size_t number = 0; number < plan.kernels.size(); ++number) {
    const Kernel& kernel = plan.kernels[number];
    const auto [registers, spilled_bytes] = kernels != nullptr ? kernels->resources(number) : runtime::gpu::Resources{};
    Explanation::Kernel report{.name = draft.source.entries[number].name,
                               .schedule = describe_schedule(graph, kernel, device.is_gpu()),
                               .registers = registers,
                               .spilled_bytes = spilled_bytes,
                               .local_bytes = kernel.local_bytes};
    count_traffic(binding, plan, kernel, report);
    explanation.kernels.push_back(std::move(report));
  }
  for (std::size_t number = 0; number < plan.buffers.size(); ++number) {
    const Buffer& buffer = plan.buffers[number];
    if (buffer.role != Buffer::Role::scratch) continue;
    const graph::Layout& layout = buffer.layout;
    explanation.stored.push_back({fmt::format("scratch{}, {} on {}", number, name_of(layout.dtype),
                                              describe_box(graph, layout.box, layout.dims)),
                                  buffer.reason});
  }
  return explanation;
}

std::ostream& operator<<(std::ostream& stream, const Explanation& explanation) {
  stream << fmt::format("{} on {}{}: {} kernel{}, {} of scratch memory\n", explanation.program, explanation.device,
                        explanation.is_interpreted     ? " (interpreted, for want of a compiler)"
                        : explanation.is_shape_generic ? " (shape-generic)"
                                                       : "",
                        explanation.kernels.size(), explanation.kernels.size() == 1 ? "" : "s",
                        describe_bytes(explanation.scratch_bytes));
  for (const Explanation::Kernel& kernel : explanation.kernels) {
    stream << fmt::format("  {}: {}\n    reads {}, writes {}, {} of local memory", kernel.name, kernel.schedule,
                          describe_bytes(kernel.bytes_read), describe_bytes(kernel.bytes_written),
                          describe_bytes(kernel.local_bytes));
    if (kernel.registers > 0)
      stream << fmt::format(", {} registers, {} spilled", kernel.registers, describe_bytes(kernel.spilled_bytes));
    stream << '\n';
  }
  for (const auto& [name, reason] : explanation.stored) stream << fmt::format("  stores {}: {}\n", name, reason);
  return stream;
}

}  // namespace squall
