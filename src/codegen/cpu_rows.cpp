#include "codegen/cpu_rows.hpp"

#include "schedule/shapes.hpp"

namespace squall::codegen {
namespace {

using graph::Interval;
using schedule::Buffer;
using schedule::Code;
using schedule::Instruction;
using schedule::Phase;

/// A bound on the search for the stretches of a row that can run as vectors.
constexpr int max_probes = 24;
constexpr int fold_prefetch_bytes = 4096;

/// Bools are lanes of this type, so that comparing and selecting need no change of width.
std::string_view widest_type(const Code& code) {
  const auto is_wide = [](const Instruction& instruction) { return size_of(instruction.dtype) == 8; };
  return std::ranges::any_of(code.instructions, is_wide) ? "i64" : "i32";
}

bool writes_what_it_reads(const schedule::Plan& plan, const Phase& phase) {
  return std::ranges::any_of(phase.stores, [&](const schedule::Store& store) {
    const Buffer& written = plan.buffers[store.buffer];
    const auto has_its_slot = [&](const auto& read) {
      return plan.buffers[read.first].role == Buffer::Role::local && plan.buffers[read.first].place == written.place;
    };
    return written.role == Buffer::Role::local ? std::ranges::any_of(phase.reads, has_its_slot) : written.is_aliased;
  });
}

}  // namespace

/// Splits the row wherever its edge handling changes, and returns the code of the stretches that fill a vector.
std::vector<Code> RowWriter::find_stretches(const Phase& phase, Unroll unroll) const {
  const auto code_around_middle = [&](Interval part) {
    schedule::Tile tile = any_tile(kernel_, phase);
    tile.origins[fastest_] = part;
    tile.anchors[fastest_] = part.begin + part.size() / 2;
    return unroll(module_.problem, module_.plan, kernel_, phase, tile);
  };
  std::vector<Code> stretches;
  std::vector<Interval> open{kernel_.box[fastest_]};
  if (module_.plan.is_generic) return {code_around_middle(open.front())};
  for (int probe = 0; probe < max_probes && !open.empty() && stretches.size() < schedule::max_stretches; ++probe) {
    const auto longest = std::ranges::max_element(open, {}, &Interval::size);
    const Interval rest = *longest;
    if (rest.size() < kernel_.lanes) break;
    open.erase(longest);
    Code code = code_around_middle(rest);
    const Interval valid = code.indices.term(fastest_).values;
    open.insert(open.end(), {{rest.begin, valid.begin}, {valid.end, rest.end}});
    if (valid.size() >= kernel_.lanes) stretches.push_back(std::move(code));
  }
  return stretches;
}

void RowWriter::write_point(const Phase& phase, Unroll unroll, bool is_alone) {
  text_.open("");
  write_code(unroll(module_.problem, module_.plan, kernel_, phase, any_tile(kernel_, phase)), 1, is_alone);
  text_.close();
}

void RowWriter::write_row(const Phase& phase, Unroll unroll) {
  if (fastest_ < 0) return write_point(phase, unroll, true);
  is_start_ = unroll == schedule::unroll_start;
  is_downward_ = phase.is_sweep() && module_.problem.graph.nodes[phase.scan].reversed;
  // A point may be computed twice unless that reads what the first time wrote.
  const bool may_repeat = !phase.is_sweep() && !writes_what_it_reads(module_.plan, phase);
  if (kernel_.kept_bytes > 0) text_.line("byte* next_kept = local;");
  text_.open("for (index_t next = begin{0}; next < end{0};)", fastest_);
  for (const Code& code : kernel_.lanes > 1 ? find_stretches(phase, unroll) : std::vector<Code>()) {
    const Interval valid = code.indices.term(fastest_).values;
    const std::array ends{module_.size("inner", valid.begin), module_.size("inner", valid.end)};
    text_.open("if (const index_t stop = at_most(end{}, {}); next >= {} && next + {} <= stop)", fastest_, ends[1],
               ends[0], kernel_.lanes);
    write_stretch(code, may_repeat);
    text_.line("continue;");
    text_.close();
  }
  text_.line("const index_t {} = next++;", module_.variable(fastest_));
  write_point(phase, unroll, false);
  text_.close();
}

void RowWriter::write_stretch(const Code& code, bool may_repeat) {
  const std::string x = module_.variable(fastest_);
  if (!may_repeat) {
    text_.open("for (; next + {0} <= stop; next += {0})", kernel_.lanes);
    text_.line("const index_t {} = next;", x);
    write_code(code, kernel_.lanes);
    text_.close();
    return;
  }
  // The second vector overlaps the first so as to be aligned, and the last overlaps the one before so as to fit.
  // Vectors that keep values must start at the same places on all levels.
  text_.open("while (next < stop)");
  text_.line("const index_t {} = at_most(next, stop - {});", x, kernel_.lanes);
  const std::string written = write_code(code, kernel_.lanes);
  text_.line("next = {} + {};", x,
             written.empty() || keeps(code) ? std::to_string(kernel_.lanes)
                                            : fmt::format("to_aligned<{}>({})", kernel_.lanes, written));
  text_.line("if ({} + {} == stop) next = stop;", x, kernel_.lanes);
  text_.close();
}

/// The distance in elements between the lanes of an access, or nothing if they are not evenly spaced.
std::optional<Stride> RowWriter::lane_stride(const Expressions& expressions, int buffer, const schedule::Point& at) {
  if (kernel_.is_turned(buffer)) return Stride{kernel_.turned_pitch(), std::to_string(kernel_.turned_pitch())};
  if (kernel_.columns && kernel_.has_patch(buffer))
    return expressions.varies(at[kernel_.columns->axis]) ? std::nullopt : std::optional(Stride{1, "1"});
  const bool is_local = module_.plan.buffers[buffer].role == Buffer::Role::local;
  std::optional<Stride> stride;
  if (is_local) stride = module_.plan.buffers[buffer].is_profile ? Stride{0, "0"} : Stride{1, "1"};
  for (const int dim : module_.plan.buffers[buffer].layout.dims) {
    if (!expressions.varies(at[dim])) continue;
    if (stride || at[dim].term != fastest_) return std::nullopt;
    stride = module_.stride(buffer, dim);
  }
  return stride.value_or(Stride{0, "0"});
}

/// Asks for what the same access will need in the next row. Rows are too short and too many for the hardware to.
void RowWriter::prefetch(int number, const std::string& address, const Stride& stride, bool to_write) {
  const Buffer& buffer = module_.plan.buffers[number];
  const int dim = kernel_.columns ? kernel_.columns->axis : kernel_.order.size() > 1 ? kernel_.order[1] : -1;
  if (kernel_.fold && kernel_.fold->axis == fastest_) {
    // Memory would idle while a step's row is reduced.
    if (stride.known == 1 && !to_write)
      text_.line("prefetch<false>({} + {});", address, fold_prefetch_bytes / size_of(buffer.layout.dtype));
    return;
  }
  if (dim < 0 || is_start_ || buffer.role == Buffer::Role::local || !buffer.layout.dims.has(dim)) return;
  const Stride row = module_.stride(number, dim);
  if (stride.known == 1) {
    text_.line("prefetch<{}>({} + index_t({}) * {});", to_write, address, is_downward_ ? -1 : kernel_.tile[dim],
               row.text);
  } else if (kernel_.columns && stride.known != 0 && row.known == 1) {
    // Each level asks for another vector's worth of the next columns, so that the sweep covers them all.
    text_.line("prefetch<{}>({} + index_t({}) * {} + ({} - {}) * {});", to_write, address,
               module_.size("width", kernel_.block[fastest_]), stride.text, module_.variable(dim),
               module_.begin(dim, buffer.layout.box[dim]), kernel_.lanes - 1);
  }
}

/// The same for an access that may go to a patch, behind which lies the array.
void RowWriter::prefetch_access(Expressions& expressions, int buffer, const schedule::Point& at, const Stride& stride,
                                bool to_write) {
  if (kernel_.is_fed(buffer) || kernel_.is_turned(buffer)) return;
  prefetch(buffer, expressions.indexing.address_in_memory(buffer, at).sum(),
           kernel_.has_patch(buffer) ? module_.stride(buffer, fastest_) : stride, to_write);
}

/// The dimension of a load whose lanes differ only in their neighbours, and -1 for any other instruction.
int RowWriter::gathered_dim(const Expressions& expressions, const Code& code, int value) const {
  if (!expressions.dependence.is_free_load(value)) return -1;
  const Instruction& load = code.instructions[value];
  const auto varies = [&](schedule::Index index) { return expressions.varies(index); };
  if (std::ranges::count_if(load.at, varies) != 1) return -1;
  const auto dim = static_cast<int>(std::ranges::find_if(load.at, varies) - load.at.begin());
  const bool is_single = !module_.plan.is_generic && module_.plan.buffers[load.value].layout.box[dim].size() == 1;
  return code.indices.term(load.at[dim].term).is_neighbour && !is_single ? dim : -1;
}

std::string RowWriter::places_of(const Expressions& expressions, const schedule::Term& term, int dim) {
  const std::array ends{module_.begin(dim, term.range), module_.end(dim, term.range)};
  return fmt::format("Places({}, {}, {})", expressions.name(term.source), ends[0], ends[1]);
}

void RowWriter::write_gather(Expressions& expressions, const Code& code, int value, int dim, Printed& printed) {
  const Instruction& load = code.instructions[value];
  const auto buffer = static_cast<int>(load.value);
  const int number = load.at[dim].term;
  if (printed.placed.insert(number).second)
    text_.line("const auto places{} = {};", number, places_of(expressions, code.indices.term(number), dim));
  schedule::Point origin = load.at;
  origin[dim].term = schedule::Index::no_term;
  const std::string row = expressions.indexing.address(buffer, origin).sum();
  const Stride stride = module_.stride(buffer, dim);
  expressions.declare(value, fmt::format("load_at<{}, {}>({}, places{}, {})", expressions.type(load.dtype),
                                         stride.known == 1, row, number, stride.text));
  // On a well-ordered mesh, a different lane of each gather comes to nearly every line.
  const int lane = 3 * number % kernel_.lanes;

  prefetch(buffer, fmt::format("{} + places{}.at[{}] * index_t({})", row, number, lane, stride.text), stride, false);
}

void RowWriter::write_value(Expressions& expressions, const Code& code, int value, int lanes, Printed& printed) {
  const Instruction& instruction = code.instructions[value];
  const auto buffer = static_cast<int>(instruction.value);
  const std::optional<Stride> stride =
      instruction.is_load() ? lane_stride(expressions, buffer, instruction.at) : std::nullopt;
  if (!stride) {
    const int dim = gathered_dim(expressions, code, value);
    return dim < 0 ? expressions.compute(value) : write_gather(expressions, code, value, dim, printed);
  }
  const std::string address = expressions.indexing.address(buffer, instruction.at).sum();
  const bool is_one = stride->known == 0;
  expressions.declare(value, fmt::format("load{}<{}>({}{})", is_one ? "_one" : "", expressions.type(instruction.dtype),
                                         address, is_one || stride->known == 1 ? "" : ", " + stride->text));
  schedule::Point row = instruction.at;
  if (lanes > 1) row[fastest_] = {};
  if (kernel_.columns) row[kernel_.columns->axis] = {};
  if (lanes > 1 && printed.prefetched.emplace(buffer, row).second)
    prefetch_access(expressions, buffer, instruction.at, *stride, false);
}

bool RowWriter::keeps(const Code& code) const {
  if (kernel_.kept_bytes == 0) return false;
  const auto count =
      std::ssize(schedule::Dependence(module_.plan, kernel_, code).kept_across(kernel_.dims.without(fastest_)));
  return count > 0 && count * schedule::bytes_per_kept_value <= kernel_.kept_bytes;
}

/// Computes what is the same in all rows of a task in the first of them, and has the others find it in local memory.
void RowWriter::write_kept(Expressions& expressions, const Code& code, Printed& printed) {
  const schedule::Dependence& dependence = expressions.dependence;
  const graph::DimSet across = kernel_.dims.without(fastest_);
  const auto is_same = [&](graph::DimSet dims) { return (dims & across).empty(); };
  const std::set<int> values = dependence.kept_across(across);
  std::map<int, std::pair<int, int>> places;  // by source: its term and dimension
  for (int value = 0; value < std::ssize(code.instructions); ++value) {
    const int dim = is_same(dependence.of(value)) ? -1 : gathered_dim(expressions, code, value);
    if (dim < 0) continue;
    const schedule::Index at = code.instructions[value].at[dim];
    if (const int source = code.indices.term(at.term).source; values.contains(source))
      places.try_emplace(source, at.term, dim);
  }
  const auto type_of = [&](int value) { return expressions.type(code.instructions[value].dtype); };
  text_.open("struct Kept");
  for (const auto& [source, place] : places) text_.line("Places<{}> places{};", type_of(source), place.first);
  // Neighbours are mostly needed only through their places, so they come last and stay out of the cache.
  for (const bool is_placed : {false, true}) {
    for (const int value : values) {
      if (places.contains(value) == is_placed) text_.line("{} v{};", type_of(value), value);
    }
  }
  text_.close(1, "* const kept = (Kept*)next_kept;");
  text_.line("next_kept += (sizeof(Kept) + 63) / 64 * 64;");

  std::vector<std::string> starts;
  for (const int dim : std::span(kernel_.order).subspan(1))
    starts.push_back(fmt::format("{} == begin{}", module_.variable(dim), dim));
  text_.open("if ({})", fmt::join(starts, " && "));
  expressions.indexing.open_scope();
  Printed first;
  for (int value = 0; value < std::ssize(code.instructions); ++value) {
    if (is_same(dependence.of(value))) write_value(expressions, code, value, kernel_.lanes, first);
  }
  for (const auto& [source, place] : places)
    text_.line("kept->places{} = {};", place.first,
               places_of(expressions, code.indices.term(place.first), place.second));
  for (const int value : values) {
    text_.line("kept->v{} = {};", value, expressions.name(value));
    expressions.alias(value, fmt::format("kept->v{}", value));
  }
  expressions.indexing.close_scope();
  text_.close();
  for (const auto& [source, place] : places) {
    text_.line("const auto& places{0} = kept->places{0};", place.first);
    printed.placed.insert(place.first);
  }
}

/// Returns the address of the first contiguous write, if there is one.
std::string RowWriter::write_code(const Code& code, int lanes, bool is_alone) {
  text_.line("VECTOR_TYPES({}, {});", lanes, widest_type(code));
  if (kernel_.columns || kernel_.fold) {
    text_.line("const index_t lane = {};",
               is_alone ? "0" : fmt::format("{} - begin{}", module_.variable(fastest_), fastest_));
  }
  for (const int buffer : kernel_.turned) {
    const int second = kernel_.order[1];
    text_.line("const auto* const turned{0} = patch{0} + ({1} - begin{2}) * {3} + ({4} - begin{5});", buffer,
               module_.variable(fastest_), fastest_, kernel_.turned_pitch(), module_.variable(second), second);
  }
  for (const int feed : kernel_.fed) {
    const auto reads_it = [&](const Instruction& load) { return load.is_load() && load.value == feed; };
    if (std::ranges::none_of(code.instructions, reads_it)) continue;
    text_.line("const auto* const fed{0} = stretch{0} + ({1} - begin{2});", feed, module_.variable(fastest_), fastest_);
  }
  Expressions expressions(module_, text_, kernel_, code, lanes > 1 ? fastest_ : -1);
  Printed printed;
  const bool has_kept = lanes > 1 && keeps(code);
  if (has_kept) write_kept(expressions, code, printed);
  for (int value = 0; value < std::ssize(code.instructions); ++value) {
    if (!has_kept || !(expressions.dependence.of(value) & kernel_.dims.without(fastest_)).empty())
      write_value(expressions, code, value, lanes, printed);
  }
  std::string contiguous;
  for (const schedule::Write& write : code.writes) {
    const Buffer& target = module_.plan.buffers[write.buffer];
    const std::string address = expressions.indexing.address(write.buffer, write.at).sum();
    const Stride stride = lane_stride(expressions, write.buffer, write.at).value();
    const bool is_contiguous =
        stride.known == 1 && target.role != Buffer::Role::local && !kernel_.has_patch(write.buffer);
    const bool streams = is_contiguous && kernel_.streams_stores && !target.is_aliased;
    if (is_contiguous && contiguous.empty()) contiguous = address;
    if (lanes > 1 && !streams) prefetch_access(expressions, write.buffer, write.at, stride, true);
    text_.line("{}{}({}, {}{});", expressions.indexing.guard(write), streams ? "stream" : "store", address,
               expressions.name(write.value), lanes == 1 || stride.known == 1 ? "" : ", " + stride.text);
  }
  for (std::size_t part = 0; part < code.carry.size(); ++part)
    text_.line("store(carry{} + lane, {});", part, expressions.name(code.carry[part]));
  return contiguous;
}

}  // namespace squall::codegen
