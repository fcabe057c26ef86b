#include "schedule/memory.hpp"

#include <cstdlib>

#include "core/shape.hpp"
#include "schedule/arrays.hpp"
#include "schedule/dataflow.hpp"
#include "schedule/slots.hpp"
#include "squall/core/error.hpp"

namespace squall::schedule {
namespace {

using graph::Layout;

constexpr std::int64_t line_bytes = 128;

enum class Hazard : std::uint8_t { none, in_column, anywhere };

/// The worst conflict between writing `output` in the last phase of kernel `writer` and reading the arguments.
Hazard find_hazard(const Problem& problem, const Plan& plan, std::size_t writer, const Buffer& output) {
  Hazard hazard = Hazard::none;
  for (std::size_t number = writer; number < plan.kernels.size(); ++number) {
    const Kernel& kernel = plan.kernels[number];
    const DimSet across = kernel.columns ? kernel.dims.without(kernel.columns->axis) : kernel.dims;
    for (const Phase& phase : kernel.phases) {
      for (const auto& [buffer, reach] : phase.reads) {
        if (plan.buffers[buffer].role != Buffer::Role::argument) continue;
        const core::Overlap overlap = overlap_of(plan, problem, output, buffer);
        if (overlap == core::Overlap::none) continue;
        if (overlap == core::Overlap::other || number > writer || !reach.is_own_point(across)) return Hazard::anywhere;
        if (&phase == &kernel.phases.back() && !reach.is_own_point(kernel.dims)) hazard = Hazard::in_column;
      }
    }
  }
  return hazard;
}

std::int64_t bytes_of(const Layout& layout) {
  std::int64_t last = 0;
  for (const int dim : layout.dims) last += (layout.box[dim].size() - 1) * layout.strides[dim];
  return core::round_up(layout.misalignment + (last + 1) * size_of(layout.dtype), line_bytes);
}

}  // namespace

std::vector<int> fastest_first(const Plan& plan, const Layout& layout) {
  std::vector<int> order;
  for (const int dim : layout.dims) order.push_back(dim);
  // The stride of a dimension that has one index, or is broadcast, says nothing. In a dense array the former ties with
  // the next slower one, so a shape-generic kernel can keep the order that it has at other sizes.
  const auto slowness = [&](int dim) {
    const bool is_long = layout.box[dim].size() > 1;
    const bool tells = layout.strides[dim] != 0 && (is_long || plan.is_generic);
    return std::tuple(tells ? std::abs(layout.strides[dim]) : graph::unbounded, plan.is_generic && is_long, -dim);
  };
  std::ranges::sort(order, {}, slowness);
  return order;
}

std::vector<int> order_like(const Plan& plan, const Layout& model, DimSet dims) {
  std::vector<int> order;
  const auto add = [&](int dim) {
    if (dims.has(dim) && std::ranges::count(order, dim) == 0) order.push_back(dim);
  };
  for (const int dim : fastest_first(plan, model)) add(counterpart(dim, plan.element_dims, model.dims, dims));
  for (const int dim : dims) add(dim);
  return order;
}

void lay_out_scratch(const Problem& problem, const Plan& plan, Layout& layout) {
  if (volume(layout.box, layout.dims) > static_cast<double>(core::max_index) / line_bytes) {
    throw MemoryError("an intermediate field would have more than 2^49 elements");
  }
  const auto likeness = [&](const Layout& other) {
    int shared = 0;
    for (const int dim : other.dims.without(problem.graph.slot_dims))
      shared += layout.dims.has(counterpart(dim, plan.element_dims, other.dims, layout.dims)) ? 1 : 0;
    return shared;
  };
  const Layout* best = &*std::ranges::max_element(problem.outputs, {}, likeness);
  for (const Layout& argument : problem.arguments) {
    if (likeness(argument) > likeness(*best)) best = &argument;
  }
  const Layout& model = *best;
  const std::vector<int> order = order_like(plan, model, layout.dims);
  const int size = size_of(layout.dtype);
  layout.strides.assign(layout.box.size(), 0);
  layout.misalignment = 0;
  std::int64_t stride = 1;
  for (const int dim : order) {
    layout.strides[dim] = stride;
    stride *= layout.box[dim].size();
    if (dim != order.front() || (stride * size < 4 * Layout::widest_access && !plan.is_generic)) continue;
    stride = core::round_up(stride, (stride * size >= 8 * line_bytes ? line_bytes : Layout::widest_access) / size);
    if (model.dims.has(dim)) {
      const std::int64_t aligned = model.box[dim].begin - model.misalignment / size_of(model.dtype);
      layout.misalignment =
          static_cast<int>(core::modulo((layout.box[dim].begin - aligned) * size, Layout::widest_access));
    }
  }
}

void protect_inputs(const Problem& problem, Plan& plan) {
  std::vector<Kernel> copies;
  for (std::size_t number = 0; number < plan.kernels.size(); ++number) {
    Kernel& kernel = plan.kernels[number];
    Phase late{.levels = {0, 0}};
    for (Store& store : kernel.phases.back().stores) {
      const int output = store.buffer;
      if (plan.buffers[output].role != Buffer::Role::output) continue;
      Layout layout = plan.buffers[output].layout;
      const Hazard hazard = find_hazard(problem, plan, number, plan.buffers[output]);
      if (hazard == Hazard::in_column && kernel.columns) {
        const int axis = kernel.columns->axis;
        store.buffer = add_local(plan, problem, layout.dtype, axis, layout.box[axis]);
        late.stores.push_back({.buffer = output, .copy_of = store.buffer});
        late.levels = hull(late.levels, layout.box[axis]);
      } else if (hazard == Hazard::anywhere) {
        lay_out_scratch(problem, plan, layout);
        store.buffer = plan.add({.role = Buffer::Role::scratch,
                                 .layout = layout,
                                 .reason = "an output overlaps an input that is read at other points"});
        copies.push_back({.dims = layout.dims, .box = layout.box});
        copies.back().phases.push_back({.stores = {{.buffer = output, .copy_of = store.buffer}}});
        trace_reads(problem, copies.back().phases.back());
      }
    }
    if (late.stores.empty()) continue;
    trace_reads(problem, late);
    kernel.phases.push_back(late);
  }
  plan.kernels.insert(plan.kernels.end(), copies.begin(), copies.end());
}

void place_scratch(Plan& plan) {
  std::map<int, Interval> lives;  // in kernels, by buffer
  for (const int feed : plan.written_feeds) lives[feed] = {0, 1};
  for (std::int64_t number = 0; number < std::ssize(plan.kernels); ++number) {
    const auto touch = [&](int buffer) {
      if (buffer < 0 || plan.buffers[buffer].role != Buffer::Role::scratch) return;
      lives.try_emplace(buffer, Interval{number, number}).first->second.end = number + 1;
    };
    const Kernel& kernel = plan.kernels[number];
    if (kernel.columns) touch(kernel.columns->scratch_buffer);
    for (const Phase& phase : kernel.phases) {
      for (const Store& store : phase.stores) touch(store.buffer);
      for (const auto& [buffer, reach] : phase.reads) touch(buffer);
    }
  }
  // Largest first, so that a later buffer fits where a dead one was.
  std::multimap<std::int64_t, int, std::greater<>> by_size;
  for (const auto& [number, life] : lives) by_size.emplace(bytes_of(plan.buffers[number].layout), number);
  std::multimap<Interval, Interval> placed;  // lives, by bytes
  for (const auto& [size, number] : by_size) {
    const Interval life = lives[number];
    Buffer& buffer = plan.buffers[number];
    Interval bytes{0, size};
    for (const auto& [taken, other_life] : placed) {
      if (!intersect(life, other_life).empty() && !intersect(bytes, taken).empty())
        bytes = bytes.shifted(taken.end - bytes.begin);
    }
    placed.emplace(bytes, life);
    buffer.place = bytes.begin + buffer.layout.misalignment;
    plan.scratch_bytes = std::max(plan.scratch_bytes, bytes.end);
  }
}

}  // namespace squall::schedule
