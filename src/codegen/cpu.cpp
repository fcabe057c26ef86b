// A task is a block of rows along the fastest dimension. A sweep takes the rows of a block level by level, and a fold
// step by step.
#include <utility>

#include "codegen/cpu_rows.hpp"
#include "codegen/prelude.hpp"
#include "core/shape.hpp"
#include "schedule/feeds.hpp"
#include "schedule/shapes.hpp"

namespace squall::codegen {
namespace {

using schedule::Kernel;
using schedule::Phase;

class KernelWriter {
 public:
  KernelWriter(Module& module, Text& text, const Kernel& kernel)
      : module_(module),
        text_(text),
        kernel_(kernel),
        rows_(module, text, kernel),
        nodes_(module.problem.graph.nodes) {}

  /// Returns the number of tasks.
  std::int64_t write() {
    const int axis = kernel_.fold ? kernel_.fold->axis : -1;
    text_.open("for (index_t task = first_task; task < end_task; ++task)");
    std::vector<std::pair<std::string, std::int64_t>> digits;
    for (const int dim : kernel_.order) {
      digits.emplace_back(fmt::format("block{}", dim),
                          dim == axis ? kernel_.fold->results.size() : kernel_.blocks_along(dim));
    }
    const std::int64_t tasks = module_.declare_digits(text_, "task", digits);
    int loops = 1;
    for (auto dim = kernel_.order.rbegin(); dim != kernel_.order.rend(); ++dim) {
      if (*dim == axis) continue;
      const std::string length = module_.size("length", std::int64_t{kernel_.block[*dim]} * kernel_.tile[*dim]);
      text_.line("const index_t begin{0} = block{0} * {1}{2};", *dim, length,
                 module_.plus_size("origin", kernel_.box[*dim].begin));
      text_.line("const index_t end{0} = at_most(begin{0} + {1}, {2});", *dim, length,
                 module_.end(*dim, kernel_.box[*dim]));
    }
    for (auto dim = kernel_.order.rbegin(); dim != kernel_.order.rend(); ++dim) {
      if (*dim == axis || *dim == kernel_.order.front()) continue;
      if (*dim == kernel_.order[1]) turn_inputs();
      text_.open("for (index_t {0} = begin{1}; {0} < end{1}; {0} += {2})", module_.variable(*dim), *dim,
                 kernel_.tile[*dim]);
      ++loops;
    }
    if (kernel_.columns) {
      write_columns(*kernel_.columns);
    } else if (kernel_.fold) {
      write_fold(*kernel_.fold);
    } else {
      read_feeds();
      rows_.write_row(kernel_.phases.front(), schedule::unroll);
    }
    text_.close(loops);
    if (kernel_.streams_stores) text_.line("finish_streaming();");
    return tasks;
  }

 private:
  void declare_local(std::string_view kind, std::size_t number, DType dtype, std::int64_t offset) {
    text_.line("{0}* const {1}{2} = ({0}*)(local + {3});", stored_type(dtype), kind, number,
               module_.size("local", offset));
  }

  /// Copies the task's patch of each turned input, row by row, to where it stays in the cache while it is read across.
  void turn_inputs() {
    const int first = kernel_.order[0], second = kernel_.order[1];
    std::int64_t offset = 0;
    for (const int buffer : kernel_.turned) {
      const DType dtype = module_.plan.buffers[buffer].layout.dtype;
      declare_local("patch", buffer, dtype, std::exchange(offset, offset + kernel_.turned_bytes(dtype)));
      text_.open("for (index_t {0} = begin{1}, {2} = begin{3}; {0} < end{1}; ++{0})", module_.variable(first), first,
                 module_.variable(second), second);
      schedule::Code code{schedule::IndexAlgebra(kernel_.box)};
      const schedule::Point at = code.indices.point(code.indices.own_point(kernel_.dims));
      const std::string row = Indexing(module_, text_, kernel_, code, {}).address_in_memory(buffer, at).sum();
      text_.line("__builtin_memcpy(patch{} + ({} - begin{}) * {}, {}, (end{} - begin{}) * {});", buffer,
                 module_.variable(first), first, kernel_.turned_pitch(), row, second, second, size_of(dtype));
      text_.close();
    }
  }

  /// Where the feeds' rows start in local memory.
  std::int64_t feeds_offset() const {
    return kernel_.local_bytes - (kernel_.fed.empty() ? 0 : std::ssize(kernel_.fed) * schedule::cpu_fed_bytes(kernel_));
  }

  void read_feeds() {
    std::int64_t offset = feeds_offset();
    for (const int feed : kernel_.fed) {
      declare_local("stretch", feed, module_.plan.buffers[feed].layout.dtype,
                    std::exchange(offset, offset + schedule::cpu_fed_bytes(kernel_)));
      text_.line("read_feed({0}, begin{1}, end{1}, stretch{2});", module_.buffer(feed), kernel_.order.front(), feed);
    }
  }

  void write_columns(const schedule::Columns& columns) {
    const std::vector<std::int64_t> offsets = slot_offsets(columns);
    if (module_.plan.is_generic) text_.line("const index_t pitch = {};", module_.size("pitch", columns.pitch));
    for (std::size_t slot = 0; slot < columns.slots.size(); ++slot)
      declare_local("slot", slot, columns.slots[slot].dtype, offsets[slot]);
    for (const auto& [buffer, offset] : columns.patches) {
      declare_local("patch", buffer, module_.plan.buffers[buffer].layout.dtype, offset);
      if (!is_written(buffer)) turn_columns(columns, buffer);
    }
    const std::string level = module_.variable(columns.axis);
    for (const Phase& phase : kernel_.phases) {
      text_.open("");
      if (phase.is_sweep()) {
        const auto init = graph::LoopParts(nodes_[phase.scan]).init;
        for (std::int64_t part = 0; part < std::ssize(init); ++part) {
          declare_local("carry", part, nodes_[init[part]].dtype, offsets.back() + part * columns.pitch * 8);
        }
        rows_.write_row(phase, schedule::unroll_start);
      }
      const std::string begin = module_.begin(columns.axis, phase.levels),
                        end = module_.end(columns.axis, phase.levels);
      if (phase.is_sweep() && nodes_[phase.scan].reversed) {
        text_.open("for (index_t {0} = {2} - 1; {0} >= {1}; --{0})", level, begin, end);
      } else {
        text_.open("for (index_t {0} = {1}; {0} < {2}; ++{0})", level, begin, end);
      }
      rows_.write_row(phase, schedule::unroll);
      text_.close(2);
    }
    for (const auto& [buffer, offset] : columns.patches) {
      if (is_written(buffer)) turn_columns(columns, buffer);
    }
  }

  bool is_written(int buffer) const {
    return std::ranges::any_of(kernel_.phases, [&](const Phase& phase) {
      return std::ranges::count(phase.stores, buffer, &schedule::Store::buffer) > 0;
    });
  }

  /// Moves the task's columns of an input to its patch, or those of an output from there.
  void turn_columns(const schedule::Columns& columns, int buffer) {
    const int fastest = kernel_.order.front();
    graph::Box box = kernel_.box;
    const graph::Interval levels = box[columns.axis] = module_.plan.buffers[buffer].layout.box[columns.axis];
    const std::string begin = module_.begin(columns.axis, levels), end = module_.end(columns.axis, levels);
    text_.open("");
    text_.line("const index_t {} = begin{}, {} = {};", module_.variable(fastest), fastest,
               module_.variable(columns.axis), begin);
    schedule::Code code{schedule::IndexAlgebra(box)};
    const schedule::Point at = code.indices.point(code.indices.own_point(kernel_.dims));
    const std::string first = Indexing(module_, text_, kernel_, code, {}).address_in_memory(buffer, at).sum();
    const std::string array = fmt::format("{}, {}", first, module_.stride(buffer, fastest).text),
                      patch = fmt::format("patch{}, {}", buffer, module_.size("pitch", columns.pitch)),
                      width = fmt::format("end{0} - begin{0}", fastest), height = fmt::format("{} - {}", end, begin);
    if (is_written(buffer)) {
      text_.line("turn({}, {}, {}, {});", array, patch, height, width);
    } else {
      text_.line("turn({}, {}, {}, {});", patch, array, width, height);
    }
    text_.close();
  }

  template <class Write>
  void each_store(Write write) {
    const std::vector<schedule::Store>& stores = kernel_.phases.front().stores;
    for (std::size_t n = 0; n < stores.size(); ++n) write(n, nodes_[stores[n].node]);
  }

  /// Each step leaves a row in `carry`. Along the axis, that row is reduced to one value; across it, rows are combined.
  void write_fold(const schedule::Fold& fold) {
    const Phase& phase = kernel_.phases.front();
    const int fastest = kernel_.order.front();
    const bool is_along = fastest == fold.axis;
    const graph::Interval range = kernel_.box[fold.axis];
    const std::string begin = module_.begin(fold.axis, range), end = module_.end(fold.axis, range);
    const std::string span = module_.size("span", fold.span);
    text_.line("const index_t start = block{} * {}{};", fold.axis, span,
               module_.plus_size("origin", kernel_.origin[fold.axis]));
    each_store([&](std::size_t n, const graph::Node& node) {
      declare_local("rows", n, node.dtype, static_cast<std::int64_t>(n) * feeds_offset() / std::ssize(phase.stores));
      text_.line("const auto combine{} = {};", n, combiner(node));
      if (is_along) return text_.line("Tree<Vector<{1}, 1>, {2}> tree{0};", n, name_of(node.dtype), fold.depth);
      text_.line("RowTree<Vector<{1}, {2}>> tree{0}{{rows{0}, {3}, end{4} - begin{4}}};", n, name_of(node.dtype),
                 kernel_.lanes, module_.size("pitch", fold.pitch), fastest);
    });
    text_.open("for (index_t first = at_least(start, {} & -{}); first < at_most(start + {}, {}); first += {})", begin,
               fold.step, span, end, fold.step);
    if (is_along) {
      text_.line("const index_t begin{0} = at_least(first, {1}), end{0} = at_most(first + {2}, {3});", fastest, begin,
                 fold.step, end);
    } else {
      text_.line("const index_t {} = first;", module_.variable(fold.axis));
    }
    each_store([&](std::size_t n, const graph::Node&) {
      text_.line("auto* const carry{} = {};", n,
                 is_along ? fmt::format("rows{} + (begin{} - first)", n, fastest) : fmt::format("tree{}.next()", n));
    });
    read_feeds();
    rows_.write_row(phase, schedule::unroll);
    each_store([&](std::size_t n, const graph::Node& node) {
      if (!is_along) return text_.line("tree{0}.push(first / {1}, combine{0});", n, fold.step);
      text_.line(
          "const auto value{0} = reduce_row<Vector<{1}, {2}>>(rows{0}, begin{3} - first, end{3} - first, {4}, "
          "combine{0});",
          n, name_of(node.dtype), kernel_.lanes, fastest, literal(graph::identity_of(node.op, node.dtype), node.dtype));
      text_.line("tree{0}.push(value{0}, first / {1}, combine{0});", n, fold.step);
    });
    text_.close();

    each_store([&](std::size_t n, const graph::Node&) {
      text_.line("auto* const carry{0} = rows{0};", n);
      if (!is_along) return text_.line("tree{0}.total(combine{0});", n);
      text_.line("store(carry{0}, tree{0}.total(combine{0}));", n);
    });
    text_.line("const index_t {} = block{}{};", module_.variable(fold.axis), fold.axis,
               module_.plus_size("origin", fold.results.begin));
    is_along ? rows_.write_point(phase, schedule::unroll_results, true)
             : rows_.write_row(phase, schedule::unroll_results);
  }

  Module& module_;
  Text& text_;
  const Kernel& kernel_;
  RowWriter rows_;
  const std::vector<graph::Node>& nodes_;
};

}  // namespace

Source write_cpu(std::string_view program, const graph::Problem& problem, const schedule::Plan& plan) {
  Module module(program, problem, plan, false);
  Text kernels;
  std::vector<std::size_t> starts;
  for (const Kernel& kernel : plan.kernels) {
    Text body(1);
    const auto [name, parameters] = module.finish_kernel(kernel, KernelWriter(module, body, kernel).write());
    starts.push_back(kernels.str().size());
    kernels.line("");
    kernels.open("extern \"C\" void {}(const i64* parameters, index_t first_task, index_t end_task, byte* local)",
                 name);
    for (std::size_t n = 0; n < parameters.size(); ++n) {
      const Module::Parameter& parameter = parameters[n];
      kernels.line("{0}{1} {2} = from_bits<{0}>(parameters[{3}]);", parameter.type, parameter.qualifier, parameter.name,
                   n);
    }
    kernels.append(body);
    kernels.close();
  }
  return module.finish(
      fmt::format("using index_t = long long;\n{}{}{}", prelude::common, prelude::cpu, prelude::cpu_maths), kernels,
      starts);
}

}  // namespace squall::codegen
