// A task is a block of rows along the fastest dimension. Each row runs as vectors wherever it needs no edge handling
// along that dimension, and point by point elsewhere. A sweep takes the rows of a block level by level.
#include "codegen/expressions.hpp"
#include "codegen/prelude.hpp"
#include "schedule/shapes.hpp"

namespace squall::codegen {
namespace {

using graph::Interval;
using schedule::Buffer;
using schedule::Code;
using schedule::Instruction;
using schedule::Kernel;
using schedule::Phase;

/// Bounds on the search for the stretches of a row that can run as vectors.
constexpr int max_stretches = 4;
constexpr int max_probes = 24;

class KernelWriter {
 public:
  KernelWriter(Module& module, Text& text, const Kernel& kernel)
      : module_(module), text_(text), kernel_(kernel), fastest_(kernel.order.empty() ? -1 : kernel.order.front()) {}

  /// Returns the number of tasks.
  std::int64_t write() {
    text_.open("for (index_t task = first_task; task < end_task; ++task)");
    std::int64_t tasks = 1;
    for (const int dim : kernel_.order) {
      const std::int64_t length = std::int64_t{kernel_.block[dim]} * kernel_.tile[dim];
      const std::string block = digit("task", tasks, kernel_.blocks_along(dim), dim == kernel_.order.back());
      text_.line("const index_t begin{} = {} * {}{};", dim, block, length, module_.plus(kernel_.box[dim].begin));
      text_.line("const index_t end{0} = at_most(begin{0} + {1}, {2});", dim, length, kernel_.box[dim].end);
      tasks *= kernel_.blocks_along(dim);
    }
    for (std::size_t n = kernel_.order.size(); n-- > 1;) {
      text_.open("for (index_t {0} = begin{1}; {0} < end{1}; {0} += {2})", module_.variable(kernel_.order[n]),
                 kernel_.order[n], kernel_.tile[kernel_.order[n]]);
    }
    if (kernel_.columns) {
      write_columns(*kernel_.columns);
    } else {
      write_row(kernel_.phases.front(), schedule::unroll);
    }
    text_.close(std::max(static_cast<int>(kernel_.order.size()), 1));
    if (kernel_.streams_stores) text_.line("finish_streaming();");
    return tasks;
  }

 private:
  using Unroll = decltype(&schedule::unroll);

  void write_columns(const schedule::Columns& columns) {
    const std::vector<std::int64_t> offsets = slot_offsets(columns);
    const auto declare = [&](std::string_view kind, std::size_t number, DType dtype, std::int64_t offset) {
      text_.line("{0}* const {1}{2} = ({0}*)(local + {3});", stored_type(dtype), kind, number, offset);
    };
    for (std::size_t slot = 0; slot < columns.slots.size(); ++slot)
      declare("slot", slot, columns.slots[slot], offsets[slot]);
    const std::string level = module_.variable(columns.axis);
    const auto& nodes = module_.problem.graph.nodes;
    for (const Phase& phase : kernel_.phases) {
      text_.open("");
      if (phase.is_sweep()) {
        const auto init = graph::ScanParts(nodes[phase.scan]).init;
        for (std::int64_t part = 0; part < std::ssize(init); ++part) {
          declare("carry", part, nodes[init[part]].dtype, offsets.back() + part * columns.pitch * 8);
        }
        write_row(phase, schedule::unroll_start);
      }
      level_step_ = phase.is_sweep() && nodes[phase.scan].reversed ? -1 : 1;
      if (level_step_ < 0) {
        text_.open("for (index_t {0} = {2}; {0} >= {1}; --{0})", level, phase.levels.begin, phase.levels.end - 1);
      } else {
        text_.open("for (index_t {0} = {1}; {0} < {2}; ++{0})", level, phase.levels.begin, phase.levels.end);
      }
      write_row(phase, schedule::unroll);
      text_.close(2);
    }
  }

  /// Whether every index along the fastest dimension is the lane's own plus a constant, or the same in all lanes.
  bool is_vectorisable(const Code& code) const {
    const auto is_plain = [&](schedule::Index index) {
      return index.term == schedule::Index::no_term || code.indices.term(index.term).dim != fastest_;
    };
    return std::ranges::all_of(code.instructions, [&](const Instruction& instruction) {
      const bool may_step = instruction.kind == Instruction::Kind::load || instruction.kind == Instruction::Kind::index;
      return std::ranges::all_of(instruction.at,
                                 [&](auto index) { return is_plain(index) || (may_step && index.term == fastest_); });
    });
  }

  /// Splits the row wherever its edge handling changes, and returns the code of the stretches that fill a vector.
  std::vector<Code> find_stretches(const Phase& phase, Unroll unroll) const {
    std::vector<Code> stretches;
    std::vector<Interval> open{kernel_.box[fastest_]};
    for (int probe = 0; probe < max_probes && !open.empty() && stretches.size() < max_stretches; ++probe) {
      const auto longest = std::ranges::max_element(open, {}, &Interval::size);
      const Interval rest = *longest;
      if (rest.size() < kernel_.lanes) break;
      open.erase(longest);
      schedule::Tile tile = any_tile(kernel_, phase);
      tile.origins[fastest_] = rest;
      tile.anchors[fastest_] = rest.begin + rest.size() / 2;
      Code code = unroll(module_.problem, module_.plan, kernel_, phase, tile);
      const Interval valid = code.indices.term(fastest_).values;
      open.insert(open.end(), {{rest.begin, valid.begin}, {valid.end, rest.end}});
      if (valid.size() >= kernel_.lanes && is_vectorisable(code)) stretches.push_back(std::move(code));
    }
    return stretches;
  }

  void write_row(const Phase& phase, Unroll unroll) {
    const auto write_point = [&] {
      write_code(unroll(module_.problem, module_.plan, kernel_, phase, any_tile(kernel_, phase)), 1);
    };
    if (fastest_ < 0) {
      text_.open("");
      write_point();
      text_.close();
      return;
    }
    // A point may be computed twice unless that reads what the first time wrote.
    const bool may_repeat = !phase.is_sweep() && std::ranges::none_of(phase.stores, [&](const schedule::Store& store) {
      return module_.plan.buffers[store.buffer].is_aliased;
    });
    text_.open("for (index_t next = begin{0}; next < end{0};)", fastest_);
    for (const Code& code : kernel_.lanes > 1 ? find_stretches(phase, unroll) : std::vector<Code>()) {
      const Interval valid = code.indices.term(fastest_).values;
      text_.open("if (const index_t stop = at_most(end{}, {}); next >= {} && next + {} <= stop)", fastest_, valid.end,
                 valid.begin, kernel_.lanes);
      write_stretch(code, may_repeat);
      text_.line("continue;");
      text_.close();
    }
    text_.line("const index_t {} = next++;", module_.variable(fastest_));
    write_point();
    text_.close();
  }

  void write_stretch(const Code& code, bool may_repeat) {
    const std::string x = module_.variable(fastest_);
    if (!may_repeat) {
      text_.open("for (; next + {0} <= stop; next += {0})", kernel_.lanes);
      text_.line("const index_t {} = next;", x);
      write_code(code, kernel_.lanes);
      text_.close();
      return;
    }
    // The second vector overlaps the first so as to be aligned, and the last overlaps the one before so as to fit.
    text_.open("while (next < stop)");
    text_.line("const index_t {} = at_most(next, stop - {});", x, kernel_.lanes);
    const std::string written = write_code(code, kernel_.lanes);
    text_.line(
        "next = {} + {};", x,
        written.empty() ? std::to_string(kernel_.lanes) : fmt::format("to_aligned<{}>({})", kernel_.lanes, written));
    text_.line("if ({} + {} == stop) next = stop;", x, kernel_.lanes);
    text_.close();
  }

  /// The distance in elements between the lanes of an access.
  std::int64_t lane_stride(int buffer, const schedule::Point& at) const {
    const Buffer& accessed = module_.plan.buffers[buffer];
    if (accessed.role == Buffer::Role::local) return 1;
    return fastest_ >= 0 && at[fastest_].term == fastest_ ? accessed.layout.strides[fastest_] : 0;
  }

  /// Asks for what the same access will need in the next row. Rows are too short and too many for the hardware to.
  void prefetch(int number, const std::string& address, std::int64_t stride, bool to_write) {
    const Buffer& buffer = module_.plan.buffers[number];
    if (!kernel_.columns && stride == 1 && kernel_.order.size() > 1 && buffer.layout.dims.has(kernel_.order[1])) {
      const int dim = kernel_.order[1];
      text_.line("prefetch<{}>({}{});", to_write, address,
                 module_.plus(kernel_.tile[dim] * buffer.layout.strides[dim]));
    }
    if (!kernel_.columns || buffer.role == Buffer::Role::local || !buffer.layout.dims.has(kernel_.columns->axis))
      return;
    const int axis = kernel_.columns->axis;
    const std::int64_t level_stride = buffer.layout.strides[axis];
    if (stride == 1) {
      text_.line("prefetch<{}>({}{});", to_write, address, module_.plus(level_step_ * level_stride));
    } else if (stride > 1 && level_stride == 1) {
      // Each level asks for another vector's worth of the next columns, so that the sweep covers them all.
      text_.line("prefetch<{}>({} + {} + ({}{}) * {});", to_write, address, kernel_.lanes * stride,
                 module_.variable(axis), module_.plus(-buffer.layout.box[axis].begin), kernel_.lanes - 1);
    }
  }

  /// Returns the address of the first contiguous write, if there is one.
  std::string write_code(const Code& code, int lanes) {
    text_.line("VECTOR_TYPES({}, {});", lanes, widest_type(code));
    if (kernel_.columns)
      text_.line("const index_t lane = {};",
                 fastest_ < 0 ? "0" : fmt::format("{} - begin{}", module_.variable(fastest_), fastest_));
    Expressions expressions(module_, text_, kernel_, code, true);
    std::set<std::pair<int, schedule::Point>> prefetched;
    for (int value = 0; value < std::ssize(code.instructions); ++value) {
      const Instruction& instruction = code.instructions[value];
      if (instruction.kind != Instruction::Kind::load) {
        expressions.compute(value);
        continue;
      }
      const auto buffer = static_cast<int>(instruction.value);
      const Expressions::Address address = expressions.address(buffer, instruction.at);
      const std::int64_t stride = lane_stride(buffer, instruction.at);
      expressions.declare(value, fmt::format("load<{}{}>({})", expressions.type(instruction.dtype),
                                             stride == 1 ? "" : fmt::format(", {}", stride), address.sum()));
      schedule::Point row = instruction.at;
      if (lanes > 1) row[fastest_] = {};
      if (kernel_.columns) row[kernel_.columns->axis] = {};
      if (lanes > 1 && prefetched.emplace(buffer, row).second) prefetch(buffer, address.sum(), stride, false);
    }
    std::string contiguous;
    for (const schedule::Write& write : code.writes) {
      const Buffer& target = module_.plan.buffers[write.buffer];
      const std::string address = expressions.address(write.buffer, write.at).sum();
      const std::int64_t stride = lane_stride(write.buffer, write.at);
      const bool is_contiguous = stride == 1 && target.role != Buffer::Role::local;
      const bool streams = is_contiguous && kernel_.streams_stores && !target.is_aliased;
      if (is_contiguous && contiguous.empty()) contiguous = address;
      if (lanes > 1 && !streams) prefetch(write.buffer, address, stride, true);
      text_.line("{}{}({}, {});", expressions.guard(write),
                 streams       ? "stream"
                 : stride == 1 ? "store"
                               : fmt::format("store<{}>", stride),
                 address, expressions.name(write.value));
    }
    for (std::size_t part = 0; part < code.carry.size(); ++part)
      text_.line("store(carry{} + lane, {});", part, expressions.name(code.carry[part]));
    return contiguous;
  }

  /// Bools are lanes of this type, so that comparing and selecting need no change of width.
  static std::string_view widest_type(const Code& code) {
    const auto is_wide = [](const Instruction& instruction) { return size_of(instruction.dtype) == 8; };
    return std::ranges::any_of(code.instructions, is_wide) ? "i64" : "i32";
  }

  Module& module_;
  Text& text_;
  const Kernel& kernel_;
  int fastest_;
  int level_step_ = 1;
};

}  // namespace

Source write_cpu(std::string_view program, const graph::Problem& problem, const schedule::Plan& plan) {
  Module module(program, problem, plan);
  Text kernels;
  for (const Kernel& kernel : plan.kernels) {
    Text body(1);
    const Entry& entry = module.finish_kernel(kernel, KernelWriter(module, body, kernel).write());
    kernels.line("");
    kernels.open("extern \"C\" void {}(const i64* parameters, index_t first_task, index_t end_task, byte* local)",
                 entry.name);
    int parameter = 0;
    for (const int buffer : entry.buffers) {
      kernels.line("{} {} = ({}*)parameters[{}];", module.pointer_type(kernel, buffer), module.buffer(buffer),
                   stored_type(plan.buffers[buffer].layout.dtype), parameter++);
    }
    for (const graph::NodeId id : entry.numbers) {
      kernels.line("const {0} number{1} = from_bits<{0}>(parameters[{2}]);", name_of(problem.graph.nodes[id].dtype), id,
                   parameter++);
    }
    kernels.append(body);
    kernels.close();
  }
  return {fmt::format("using index_t = long long;\n{}{}{}", prelude::common, prelude::cpu, kernels.str()),
          module.entries()};
}

}  // namespace squall::codegen
