// Straight-line code for one tile, with its loads and stores merged into wide ones.
#include "codegen/cuda.hpp"
#include "codegen/expressions.hpp"
#include "core/shape.hpp"
#include "schedule/accesses.hpp"

namespace squall::codegen {
namespace {

using schedule::Code;
using schedule::Instruction;
using schedule::Kernel;
using schedule::Point;

/// Up to this many words, all loads are issued before any arithmetic. The branch inside each division would otherwise
/// keep the compiler from hoisting them.
constexpr int max_hoisted_words = 128;

/// Beside this much arithmetic a little edge handling is lost, and a second path would only double the compile time.
constexpr int costly_tile = 3000;

/// One instruction's worth of neighbouring elements. `members` holds the load or write for each, or -1.
struct Access {
  int buffer;
  int dim;
  Point at;
  std::vector<int> members;
};

/// Merges a tile's loads, or its writes, into the widest aligned accesses that stay inside their buffers.
class AccessMerger {
 public:
  AccessMerger(const Module& module, const Kernel& kernel, const Code& code, bool may_have_holes)
      : plan_(module.plan), kernel_(kernel), code_(code), may_have_holes_(may_have_holes && !plan_.is_generic) {}

  /// Only elements with equal `conditions` are merged.
  void add(int member, int buffer, Point at,
           const std::vector<std::pair<schedule::Index, graph::Interval>>& conditions = {}) {
    const auto [known, is_first] = alignments_.try_emplace(buffer);
    if (is_first) known->second = alignment_of(plan_, kernel_, buffer);
    const auto [dim, widest, start] = known->second;
    const int divisors = dim >= 0 && at[dim].term == dim ? widest | kernel_.tile[dim] : 1;
    const int width = divisors & -divisors;
    std::int64_t position = 0;
    if (width > 1) {
      position = core::modulo(kernel_.origin[dim] + at[dim].offset - start, width);
      at[dim].offset -= position;
    }
    const auto [entry, is_new] = known_.try_emplace({buffer, at, conditions}, aligned_.size());
    if (is_new) aligned_.push_back({buffer, dim, at, std::vector<int>(width, -1)});
    aligned_[entry->second].members[position] = member;
  }

  std::vector<Access> merged() const {
    std::vector<Access> accesses;
    for (const Access& access : aligned_) split(access, accesses);
    return accesses;
  }

 private:
  void split(const Access& access, std::vector<Access>& accesses) const {
    const auto& members = access.members;
    const auto middle = members.begin() + std::ssize(members) / 2;
    const auto is_used = [](int member) { return member >= 0; };
    if (std::ranges::none_of(members, is_used)) return;
    const auto is_inside = [&] {
      const graph::Interval first = code_.indices.values(access.at[access.dim]);
      return plan_.buffers[access.buffer].layout.box[access.dim].contains(
          {first.begin, first.end + std::ssize(members) - 1});
    };
    if (std::ranges::all_of(members, is_used) || (may_have_holes_ && std::any_of(members.begin(), middle, is_used) &&
                                                  std::any_of(middle, members.end(), is_used) && is_inside())) {
      accesses.push_back(access);
      return;
    }
    split({access.buffer, access.dim, access.at, {members.begin(), middle}}, accesses);
    Access upper{access.buffer, access.dim, access.at, {middle, members.end()}};
    upper.at[access.dim].offset += middle - members.begin();
    split(upper, accesses);
  }

  const schedule::Plan& plan_;
  const Kernel& kernel_;
  const Code& code_;
  bool may_have_holes_;
  std::map<int, schedule::Alignment> alignments_;
  std::vector<Access> aligned_;
  std::map<std::tuple<int, Point, std::vector<std::pair<schedule::Index, graph::Interval>>>, std::size_t> known_;
};

void write_load(Module& module, Text& text, Expressions& expressions, const Access& access, std::size_t number) {
  const Indexing::Address address = expressions.indexing.address(access.buffer, access.at);
  if (access.members.size() == 1) return expressions.declare(access.members[0], address.element());
  text.line("const auto row{} = load<{}>({});", number, access.members.size(), address.sum());
  const bool is_bool = module.plan.buffers[access.buffer].layout.dtype == DType::boolean;
  for (std::size_t n = 0; n < access.members.size(); ++n) {
    const std::string element = fmt::format("row{}.at[{}]", number, n);
    if (access.members[n] >= 0) expressions.alias(access.members[n], is_bool ? "bool(" + element + ")" : element);
  }
}

void write_code(Module& module, Text& text, const Kernel& kernel, const Code& code) {
  Expressions expressions(module, text, kernel, code);
  const int count = static_cast<int>(code.instructions.size());
  AccessMerger load_merger(module, kernel, code, true);
  for (int value = 0; value < count; ++value) {
    const Instruction& instruction = code.instructions[value];
    if (instruction.kind == Instruction::Kind::load)
      load_merger.add(value, static_cast<int>(instruction.value), instruction.at);
  }
  const std::vector<Access> loads = load_merger.merged();
  std::map<int, std::size_t> load_of;
  const bool hoists = code.loaded_words() <= max_hoisted_words;
  for (std::size_t load = 0; load < loads.size(); ++load) {
    for (const int member : loads[load].members) load_of[member] = load;
    if (hoists) write_load(module, text, expressions, loads[load], load);
  }
  for (int value = 0; value < count; ++value) {
    if (!load_of.contains(value)) {
      expressions.compute(value);
    } else if (expressions.name(value).empty()) {
      write_load(module, text, expressions, loads[load_of[value]], load_of[value]);
    }
  }

  AccessMerger write_merger(module, kernel, code, false);
  for (int n = 0; n < std::ssize(code.writes); ++n) {
    write_merger.add(n, code.writes[n].buffer, code.writes[n].at, code.writes[n].conditions);
  }
  for (const Access& access : write_merger.merged()) {
    const Indexing::Address address = expressions.indexing.address(access.buffer, access.at);
    const std::string guard = expressions.indexing.guard(code.writes[access.members[0]]);
    std::vector<std::string_view> values;
    for (const int member : access.members) values.emplace_back(expressions.name(code.writes[member].value));
    if (values.size() == 1) {
      text.line("{}{} = {};", guard, address.element(), values[0]);
    } else {
      text.line("{}store({}, {});", guard, address.sum(), fmt::join(values, ", "));
    }
  }
  for (std::size_t part = 0; part < code.carry.size(); ++part)
    text.line("carry{} = {};", part, expressions.name(code.carry[part]));
}

}  // namespace

void write_cuda_tile(Module& module, Text& text, const Kernel& kernel) {
  const schedule::Phase& phase = kernel.phases.front();
  const schedule::Tile anywhere = any_tile(kernel, phase);
  const Code interior = unroll(module.problem, module.plan, kernel, phase, interior_tile(kernel, phase));
  std::vector<std::string> tests;
  for (const int dim : kernel.order) {
    const graph::Interval valid = interior.indices.term(dim).values;
    if (module.plan.is_generic || valid.begin > anywhere.origins[dim].begin) {
      tests.push_back(fmt::format("{} >= {}", module.variable(dim), module.size("inner", valid.begin)));
    }
    if (module.plan.is_generic || valid.end < anywhere.origins[dim].end) {
      tests.push_back(fmt::format("{} < {}", module.variable(dim), module.size("inner", valid.end)));
    }
  }
  if (tests.empty()) return write_code(module, text, kernel, interior);
  const Code general = unroll(module.problem, module.plan, kernel, phase, anywhere);
  if (interior.cost() > costly_tile && general.cost() <= interior.cost() * 1.05)
    return write_code(module, text, kernel, general);
  text.open("if (__all_sync(__activemask(), {}))", fmt::join(tests, " && "));
  write_code(module, text, kernel, interior);
  text.close();
  text.open("else");
  write_code(module, text, kernel, general);
  text.close();
}

}  // namespace squall::codegen
