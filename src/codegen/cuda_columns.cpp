// A block owns a group of columns and runs the phases in turn. Barriers between them let one phase read what other
// threads of the one before left in local memory. Each phase first issues a batch of loads, and then uses them.
#include "codegen/cuda.hpp"
#include "codegen/expressions.hpp"
#include "core/shape.hpp"
#include "schedule/shapes.hpp"

namespace squall::codegen {
namespace {

using core::divide_up;
using schedule::Code;
using schedule::Columns;
using schedule::Instruction;
using schedule::Kernel;
using schedule::Phase;

using schedule::warp_size;

bool is_reciprocal(const Code& code, const Instruction& instruction) {
  if (instruction.kind != Instruction::Kind::apply || instruction.op != graph::Op::divide ||
      instruction.dtype != DType::f32)
    return false;
  const Instruction& dividend = code.instructions[instruction.operands[0]];
  return dividend.kind == Instruction::Kind::constant && dividend.value == graph::to_value(1.0F);
}

/// A loop might never end on a wrong value.
bool gains_by_hope(const Code& code) {
  return std::ranges::any_of(code.instructions, [&](const Instruction& one) { return is_reciprocal(code, one); }) &&
         std::ranges::count(code.instructions, Instruction::Kind::loop, &Instruction::kind) == 0;
}

class ColumnWriter {
 public:
  ColumnWriter(Module& module, Text& text, const Kernel& kernel, const Columns& columns)
      : module_(module),
        text_(text),
        kernel_(kernel),
        columns_(columns),
        groups_(column_groups(module.plan, kernel, columns)),
        level_(module.variable(columns.axis)) {}

  std::int64_t write() {
    const bool loops = columns_.looping_blocks > 0;
    declare_slots(columns_.scratch_buffer >= 0);
    std::span phases(kernel_.phases);
    if (loops && is_of_profiles(phases.front())) {
      text_.open("");
      text_.line("const index_t group = 0;");
      write_map(phases.front());
      text_.close();
      text_.line("__syncthreads();");
      phases = phases.subspan(1);
    }
    if (loops) {
      text_.line("#pragma unroll 1");
      text_.open("for (index_t group = blockIdx.x; group < {}; group += gridDim.x)", module_.size("groups", groups_));
      if (works_ahead_) text_.line("const ThreadIndex threadIdx = thread_index_anew<{}>();", kernel_.threads);
    } else {
      text_.line("const index_t group = blockIdx.x;");
    }
    write_phases(phases);
    if (loops) {
      text_.line("__syncthreads();");
      text_.close();
    }
    return loops ? columns_.looping_blocks : groups_;
  }

 private:
  bool is_of_profiles(const Phase& phase) const { return module_.plan.buffers[phase.stores.front().buffer].is_profile; }

  void write_phases(std::span<const Phase> phases) {
    const auto is_map = [](const Phase& phase) { return !phase.is_sweep(); };
    int abreast = 0;
    for (auto phase = phases.begin(); phase != phases.end(); ++phase) {
      abreast = phase->is_abreast ? abreast + 1 : 0;
      if (!phase->is_abreast && phase != phases.begin()) text_.line("__syncthreads();");
      // A heavy kernel has too few warps to hide the latency of memory. The inputs of a map are asked for while the map
      // or the sweeps before it run, and those of the next group during the last sweeps.
      const auto next = std::find_if(phase + 1, phases.end(), is_map);
      const bool is_step_before = is_map(*phase) ? next == phase + 1 : phase == phases.begin() || is_map(*(phase - 1));
      if (works_ahead_ && next != phases.end() && is_step_before) {
        prefetch(*next, "threadIdx.x");
        if (columns_.looping_blocks > 0 && next + 1 == phases.end() && is_map(phases.front())) {
          text_.open("if (const index_t later = group + gridDim.x; later < {})", module_.size("groups", groups_));
          text_.line("const index_t group = later;");
          prefetch(phases.front(), "threadIdx.x");
          text_.close();
        }
      }
      if (phase->is_sweep()) {
        write_sweep(*phase, abreast);
      } else {
        write_map(*phase);
      }
    }
  }

  void declare_slots(bool in_scratch) {
    const std::vector<std::int64_t> offsets = slot_offsets(columns_);
    if (in_scratch) {
      text_.line("byte* const local = {} + blockIdx.x * i64({});", module_.buffer(columns_.scratch_buffer),
                 module_.size("local", offsets.back()));
    } else if (!columns_.slots.empty()) {
      text_.line("extern __shared__ __align__(16) byte local[];");
    }
    for (std::size_t slot = 0; slot < columns_.slots.size(); ++slot) {
      text_.line("{0}* const slot{1} = ({0}*)(local + {2});", stored_type(columns_.slots[slot].dtype), slot,
                 module_.size("local", offsets[slot]));
    }
  }

  /// Declares the indices of the group's column `lane`. Lanes beyond the box repeat a real column, and write nothing.
  void locate_column() {
    if (located_.empty()) located_ = column_indices();
    text_.append_lines(located_);
  }

  std::string column_indices() {
    Text text;
    const int width = columns_.per_block;
    const std::int64_t row = padded_row(module_.plan, kernel_, columns_);
    const std::int64_t real_row = kernel_.order.empty() ? 1 : kernel_.box[kernel_.order[0]].size();
    (void)module_.index(groups_ * width);
    std::vector<std::pair<std::string, std::int64_t>> digits;
    for (const int dim : kernel_.order) digits.emplace_back(fmt::format("place{}", dim), kernel_.box[dim].size());
    if (row % width == 0 && !module_.plan.is_generic && !digits.empty()) {
      digits.front() = {"part", row / width};
      module_.declare_digits(text, "natural_t(group)", digits);
      const std::string place = fmt::format("part * {} + lane", width);
      text.line("const bool is_real = {};", row == real_row ? "true" : fmt::format("{} < {}", place, real_row));
      text.line("const index_t place{} = {};", kernel_.order[0],
                row == real_row ? place : fmt::format("at_most({}, {})", place, real_row - 1));
    } else {
      const std::string total =
          module_.size("columns", static_cast<std::int64_t>(volume(kernel_.box, kernel_.dims.without(columns_.axis))));
      text.line("const bool is_real = group * {} + lane < {};", width, total);
      text.line("const natural_t column = at_most(group * {} + lane, {} - 1);", width, total);
      module_.declare_digits(text, "column", digits);
    }
    for (const int dim : kernel_.order) {
      text.line("const index_t {} = place{}{};", module_.variable(dim), dim,
                module_.plus_size("origin", kernel_.box[dim].begin));
    }
    return text.str();
  }

  /// Chunk c of a phase starts at level `first + c * step`.
  struct Chunks {
    std::int64_t count, first, step;
    std::string count_text, plus_first;
  };

  Chunks chunks_of(const Phase& phase) {
    graph::Interval levels = phase.levels;
    if (phase.is_sweep() && columns_.has_levels_adjacent) {
      const std::int64_t base = columns_.levels.begin;
      levels = {base + core::round_down(levels.begin - base, phase.chunk),
                base + core::round_up(levels.end - base, phase.chunk)};
    }
    const std::int64_t count = divide_up(levels.size(), phase.chunk);
    const bool is_downward = phase.is_sweep() && module_.problem.graph.nodes[phase.scan].reversed;
    const std::int64_t first = is_downward ? levels.end - phase.chunk : levels.begin;
    return {count, first, is_downward ? -phase.chunk : phase.chunk, module_.size("chunks", count),
            module_.plus_size("origin", first)};
  }

  Code unroll_chunk(const Phase& phase, const Chunks& chunks) const {
    schedule::Tile tile = single_point(kernel_, phase);
    const std::int64_t last = chunks.first + (chunks.count - 1) * chunks.step;
    tile.size[columns_.axis] = phase.chunk;
    tile.origins[columns_.axis] = {std::min(chunks.first, last), std::max(chunks.first, last) + 1};
    // As if the last chunk could start at any level, so that the code does not depend on what the chunks leave over.
    if (module_.plan.is_generic)
      tile.origins[columns_.axis] = phase.levels.shifted(chunks.step < 0 ? 1 - phase.chunk : 0);
    (void)module_.index(last);
    return unroll(module_.problem, module_.plan, kernel_, phase, tile);
  }

  void locate_chunk(const Chunks& chunks, std::string_view chunk) {
    text_.line("const index_t {} = index_t({}) * {}{};", level_, chunk, chunks.step, chunks.plus_first);
  }

  /// Which loads are issued with their batch. The others are made where they are used.
  enum class Early : std::uint8_t { all, global, none };

  /// A heavy map has more loads than registers. Those from local memory are quick enough to wait.
  Early choose_early(const Phase& phase, const Code& code) const {
    if (!columns_.is_heavy || phase.batch > 1) return Early::all;
    int words = 0;
    for (const Instruction& load : code.instructions)
      words += is_early(load, Early::global) ? std::max(size_of(load.dtype) / 4, 1) : 0;
    const int registers = schedule::registers_per_multiprocessor / (kernel_.threads * std::max(kernel_.min_blocks, 1));
    return 2 * words <= registers ? Early::global : Early::none;
  }

  bool is_early(const Instruction& instruction, Early early) const {
    return instruction.kind == Instruction::Kind::load && early != Early::none &&
           (early == Early::all || module_.plan.buffers[instruction.value].role != schedule::Buffer::Role::local);
  }

  void declare_loads(const Code& code, int batch, Early early = Early::all) {
    text_.open("struct");
    for (std::size_t value = 0; value < code.instructions.size(); ++value) {
      if (is_early(code.instructions[value], early))
        text_.line("{} v{};", name_of(code.instructions[value].dtype), value);
    }
    text_.close(1, fmt::format(" ahead[{}];", batch));
  }

  void fetch(const Code& code, std::string_view into, Early early = Early::all) {
    Expressions expressions(module_, text_, kernel_, code);
    for (std::size_t value = 0; value < code.instructions.size(); ++value) {
      const Instruction& load = code.instructions[value];
      if (is_early(load, early))
        text_.line("{}.v{} = {};", into, value,
                   expressions.indexing.address(static_cast<int>(load.value), load.at).element());
    }
  }

  void consume(const Code& code, std::string_view from, Early early = Early::all) {
    Expressions expressions(module_, text_, kernel_, code);
    compute(code, expressions, from, early, false);
    write_results(code, expressions);
  }

  /// Consumes a chunk of a sweep without the branches of its reciprocals, and again with them if one was needed.
  void consume_hopefully(const Code& code, std::string_view from) {
    Expressions expressions(module_, text_, kernel_, code);
    text_.line("bool is_usual = true;");
    compute(code, expressions, from, Early::all, true);
    text_.open("if (__builtin_expect(is_usual, true))");
    write_results(code, expressions);
    text_.close();
    text_.open("else");
    text_.line("forget_loads();");
    consume(code, from, Early::none);
    text_.close();
  }

  void compute(const Code& code, Expressions& expressions, std::string_view from, Early early, bool is_hopeful) {
    for (int value = 0; value < std::ssize(code.instructions); ++value) {
      const Instruction& instruction = code.instructions[value];
      if (is_early(instruction, early)) {
        expressions.alias(value, fmt::format("{}.v{}", from, value));
      } else if (is_hopeful && is_reciprocal(code, instruction)) {
        text_.line("const f32 v{} = usual_reciprocal({}, is_usual);", value, expressions.name(instruction.operands[1]));
        expressions.alias(value, fmt::format("v{}", value));
      } else {
        expressions.compute(value);
      }
    }
  }

  void write_results(const Code& code, Expressions& expressions) {
    for (const schedule::Write& write : code.writes) {
      const bool is_local = module_.plan.buffers[write.buffer].role == schedule::Buffer::Role::local;
      const std::string element = expressions.indexing.address(write.buffer, write.at).element();
      text_.line("{}{} = {};", expressions.indexing.guard(write, is_local ? "" : "is_real"), element,
                 expressions.name(write.value));
    }
    for (std::size_t part = 0; part < code.carry.size(); ++part)
      text_.line("carry{} = {};", part, expressions.name(code.carry[part]));
  }

  bool takes_one_round(const Phase& phase) {
    return !module_.plan.is_generic &&
           phase.threads * phase.batch >= chunks_of(phase).count * (is_of_profiles(phase) ? 1 : columns_.per_block);
  }

  /// Brings an item's inputs to L2. Neighbouring columns share a sector, so each asks for another of the item's levels.
  void prefetch(const Phase& phase, std::string_view item) {
    const Chunks chunks = chunks_of(phase);
    const Code code = unroll(module_.problem, module_.plan, kernel_, phase, single_point(kernel_, phase));
    const auto is_at_hand = [&](int buffer) {
      return takes_one_round(phase) && std::any_of(kernel_.phases.data(), &phase, [&](const Phase& earlier) {
               return earlier.reads.contains(buffer);
             });
    };
    std::map<int, schedule::Point> wanted;
    for (const Instruction& load : code.instructions) {
      const auto buffer = static_cast<int>(load.value);
      if (is_early(load, Early::global) && module_.plan.buffers[buffer].layout.dims == kernel_.dims &&
          !is_at_hand(buffer))
        wanted.try_emplace(buffer, load.at);
    }
    if (wanted.empty()) return;
    const int width = columns_.per_block;
    text_.open("if (const natural_t item = {}; item < {})", item, module_.size("items", chunks.count * width));
    if (phase.levels_fastest) {
      module_.declare_digits(text_, "item", {{"chunk", chunks.count}, {"lane", width}});
    } else {
      text_.line("const index_t lane = item % {0}, chunk = item / {0};", width);
    }
    text_.line("const index_t {0} = at_most(index_t(chunk * {1} + lane % {1}){2}, {3} - 1);", level_, phase.chunk,
               chunks.plus_first, module_.end(columns_.axis, phase.levels));
    locate_column();
    Expressions expressions(module_, text_, kernel_, code);
    for (const auto& [buffer, at] : wanted)
      text_.line("prefetch(&{});", expressions.indexing.address(buffer, at).element());
    text_.close();
  }

  void write_map(const Phase& phase) {
    const Chunks chunks = chunks_of(phase);
    const Code code = unroll_chunk(phase, chunks);
    const int width = is_of_profiles(phase) ? 1 : columns_.per_block;
    const std::string items = module_.size("items", chunks.count * width);
    const bool is_generic = module_.plan.is_generic;
    const auto open_batch = [&] {
      text_.line("#pragma unroll");
      text_.open("for (int n = 0; n < {}; ++n)", phase.batch);
      text_.open("if (const natural_t item = first + n * {}; item < {})", phase.threads, items);
      if (!phase.levels_fastest) {
        text_.line("const index_t lane = item % {};", width);
        locate_chunk(chunks, fmt::format("item / {}", width));
      } else if (!is_generic && phase.threads % chunks.count == 0) {
        text_.line("const index_t lane = first / {} + n * {};", chunks.count, phase.threads / chunks.count);
        locate_chunk(chunks, fmt::format("first % {}", chunks.count));
      } else {
        module_.declare_digits(text_, "item", {{"chunk", chunks.count}, {"lane", width}});
        locate_chunk(chunks, "chunk");
      }
      locate_column();
    };
    text_.line("// The threads share the levels of the block's columns.");
    const int round = phase.threads * phase.batch;
    if (takes_one_round(phase)) {
      text_.open("if (const natural_t first = threadIdx.x; first < {})", phase.threads);
    } else {
      text_.line("#pragma unroll 1");
      text_.open("for (natural_t first = threadIdx.x; first < {} && threadIdx.x < {}; first += {})", items,
                 phase.threads, round);
    }
    const Early early = choose_early(phase, code);
    declare_loads(code, phase.batch, early);
    open_batch();
    fetch(code, "ahead[n]", early);
    text_.close(2);
    // The compiler would move each load behind the divisions before its use, so that their latencies added up.
    if (works_ahead_) text_.line("keep_loads_early();");
    if (works_ahead_ && !takes_one_round(phase)) prefetch(phase, fmt::format("first + {}", round));
    open_batch();
    consume(code, "ahead[n]", early);
    text_.close(3);
  }

  /// `abreast` is the number of the sweeps before it that run at the same time.
  void write_sweep(const Phase& phase, int abreast) {
    const Chunks chunks = chunks_of(phase);
    const Code code = unroll_chunk(phase, chunks);
    const int width = columns_.per_block;
    const int depth = phase.batch;
    text_.line("// A thread sweeps each column {}.", chunks.step > 0 ? "upward" : "downward");
    // Blocks take turns in which warp sweeps, or all sweeps would share one of a multiprocessor's schedulers.
    const int teams = kernel_.threads / static_cast<int>(core::round_up(width, warp_size));
    const std::string turn =
        teams > 1
            ? fmt::format(" - {} % {} * {}", abreast == 0 ? "blockIdx.x" : fmt::format("(blockIdx.x + {})", abreast),
                          teams, kernel_.threads / teams)
            : "";
    text_.open("if (const index_t lane = int(threadIdx.x{}); lane >= 0 && lane < {})", turn, width);
    locate_column();
    start_carry(phase);
    declare_loads(code, depth);
    // The loads of chunk c are issued `depth - 1` turns before it is used.
    text_.line("#pragma unroll 1");
    text_.open("for (index_t first = 0; first < {} + {}; first += {})", chunks.count_text, depth - 1, depth);
    text_.line("#pragma unroll");
    text_.open("for (int n = 0; n < {}; ++n)", depth);
    text_.open("if (first + n < {})", chunks.count_text);
    locate_chunk(chunks, "first + n");
    fetch(code, "ahead[n]");
    text_.close();
    if (depth > 1) text_.line("keep_loads_early();");
    text_.open("if (const index_t chunk = first + n - {}; chunk >= 0 && chunk < {})", depth - 1, chunks.count_text);
    locate_chunk(chunks, "chunk");
    const std::string loaded = fmt::format("ahead[(n + 1) % {}]", depth);
    if (columns_.is_heavy && gains_by_hope(code)) {
      consume_hopefully(code, loaded);
    } else {
      consume(code, loaded);
    }
    text_.close(4);
  }

  void start_carry(const Phase& phase) {
    const Code code = unroll_start(module_.problem, module_.plan, kernel_, phase, single_point(kernel_, phase));
    for (std::size_t part = 0; part < code.carry.size(); ++part) {
      text_.line("{} carry{};", name_of(code.instructions[code.carry[part]].dtype), part);
    }
    text_.open("");
    declare_loads(code, 1);
    text_.open("");
    fetch(code, "ahead[0]");
    text_.close();
    consume(code, "ahead[0]");
    text_.close();
  }

  Module& module_;
  Text& text_;
  const Kernel& kernel_;
  const Columns& columns_;
  std::int64_t groups_;
  std::string level_;
  std::string located_;
  bool works_ahead_ = works_ahead(kernel_, columns_);
};

}  // namespace

std::int64_t write_cuda_columns(Module& module, Text& text, const Kernel& kernel, const Columns& columns) {
  return ColumnWriter(module, text, kernel, columns).write();
}

}  // namespace squall::codegen
