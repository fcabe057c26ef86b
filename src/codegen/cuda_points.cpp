// A thread computes one tile. A warp whose tiles are all far from every edge takes a path without edge handling.
#include "codegen/cuda.hpp"
#include "codegen/expressions.hpp"
#include "core/shape.hpp"

namespace squall::codegen {
namespace {

using graph::Layout;
using schedule::Code;
using schedule::Instruction;
using schedule::Kernel;
using schedule::Point;

/// Up to this many words, all loads are issued before any arithmetic. The branch inside each division would otherwise
/// keep the compiler from hoisting them.
constexpr int max_hoisted_words = 128;

/// One instruction's worth of neighbouring elements. `members` holds the load or write for each, or -1.
struct Access {
  int buffer;
  Point at;
  std::vector<int> members;
};

/// Merges a tile's loads, or its writes, into the widest aligned accesses that stay inside their buffers.
class AccessMerger {
 public:
  AccessMerger(const Module& module, const Kernel& kernel, const Code& code, bool may_have_holes)
      : plan_(module.plan),
        kernel_(kernel),
        code_(code),
        may_have_holes_(may_have_holes),
        fastest_(kernel.order.empty() ? -1 : kernel.order.front()) {}

  /// Only elements with equal `conditions` are merged.
  void add(int member, int buffer, Point at,
           const std::vector<std::pair<schedule::Index, graph::Interval>>& conditions = {}) {
    const Layout& layout = plan_.buffers[buffer].layout;
    const int width = width_of(layout, at);
    std::int64_t position = 0;
    if (width > 1) {
      const std::int64_t first =
          layout.misalignment / size_of(layout.dtype) + kernel_.origin[fastest_] - layout.box[fastest_].begin;
      position = core::modulo(first + at[fastest_].offset, width);
      at[fastest_].offset -= position;
    }
    const auto [entry, is_new] = known_.try_emplace({buffer, at, conditions}, aligned_.size());
    if (is_new) aligned_.push_back({buffer, at, std::vector<int>(width, -1)});
    aligned_[entry->second].members[position] = member;
  }

  std::vector<Access> merged() const {
    std::vector<Access> accesses;
    for (const Access& access : aligned_) split(access, accesses);
    return accesses;
  }

 private:
  int width_of(const Layout& layout, const Point& at) const {
    if (fastest_ < 0 || !layout.dims.has(fastest_) || at[fastest_].term != fastest_ || layout.strides[fastest_] != 1)
      return 1;
    std::int64_t divisors = kernel_.tile[fastest_] | Layout::widest_access / size_of(layout.dtype);
    for (const int dim : layout.dims.without(fastest_))
      divisors |= layout.box[dim].size() > 1 ? layout.strides[dim] : 0;
    return static_cast<int>(divisors & -divisors);
  }

  void split(const Access& access, std::vector<Access>& accesses) const {
    const auto& members = access.members;
    const auto middle = members.begin() + std::ssize(members) / 2;
    const auto is_used = [](int member) { return member >= 0; };
    if (std::ranges::none_of(members, is_used)) return;
    const auto is_inside = [&] {
      const graph::Interval first = code_.indices.values(access.at[fastest_]);
      return plan_.buffers[access.buffer].layout.box[fastest_].contains(
          {first.begin, first.end + std::ssize(members) - 1});
    };
    if (std::ranges::all_of(members, is_used) || (may_have_holes_ && std::any_of(members.begin(), middle, is_used) &&
                                                  std::any_of(middle, members.end(), is_used) && is_inside())) {
      accesses.push_back(access);
      return;
    }
    split({access.buffer, access.at, {members.begin(), middle}}, accesses);
    Access upper{access.buffer, access.at, {middle, members.end()}};
    upper.at[fastest_].offset += middle - members.begin();
    split(upper, accesses);
  }

  const schedule::Plan& plan_;
  const Kernel& kernel_;
  const Code& code_;
  bool may_have_holes_;
  int fastest_;
  std::vector<Access> aligned_;
  std::map<std::tuple<int, Point, std::vector<std::pair<schedule::Index, graph::Interval>>>, std::size_t> known_;
};

void write_load(Module& module, Text& text, Expressions& expressions, const Access& access, std::size_t number) {
  const Expressions::Address address = expressions.address(access.buffer, access.at);
  if (access.members.size() == 1) return expressions.declare(access.members[0], address.element());
  text.line("const auto row{} = load<{}>({});", number, access.members.size(), address.sum());
  const bool is_bool = module.plan.buffers[access.buffer].layout.dtype == DType::boolean;
  for (std::size_t n = 0; n < access.members.size(); ++n) {
    const std::string element = fmt::format("row{}.at[{}]", number, n);
    if (access.members[n] >= 0) expressions.alias(access.members[n], is_bool ? "bool(" + element + ")" : element);
  }
}

void write_tile(Module& module, Text& text, const Kernel& kernel, const Code& code) {
  Expressions expressions(module, text, kernel, code, false);
  const int count = static_cast<int>(code.instructions.size());
  AccessMerger load_merger(module, kernel, code, true);
  for (int value = 0; value < count; ++value) {
    const Instruction& instruction = code.instructions[value];
    if (instruction.kind == Instruction::Kind::load)
      load_merger.add(value, static_cast<int>(instruction.value), instruction.at);
  }
  const std::vector<Access> loads = load_merger.merged();
  std::map<int, std::size_t> load_of;
  for (std::size_t load = 0; load < loads.size(); ++load) {
    for (const int member : loads[load].members) load_of[member] = load;
    if (code.loaded_words() <= max_hoisted_words) write_load(module, text, expressions, loads[load], load);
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
    const Expressions::Address address = expressions.address(access.buffer, access.at);
    const std::string guard = expressions.guard(code.writes[access.members[0]]);
    std::vector<std::string_view> values;
    for (const int member : access.members) values.emplace_back(expressions.name(code.writes[member].value));
    if (values.size() == 1) {
      text.line("{}{} = {};", guard, address.element(), values[0]);
    } else {
      text.line("{}store({}, {});", guard, address.sum(), fmt::join(values, ", "));
    }
  }
}

/// Declares the index of this thread's tile along each dimension, and returns the number of blocks.
std::int64_t locate_tile(Module& module, Text& text, const Kernel& kernel) {
  // The block's number is read as digits, fastest first. Panels split the second dimension into two digits.
  struct Digit {
    int dim;
    std::int64_t count, step;
  };
  std::vector<Digit> digits;
  for (const int dim : kernel.order) digits.push_back({dim, kernel.blocks_along(dim), 1});
  if (kernel.panel > 0) {
    digits.insert(digits.begin() + 3, {digits[1].dim, core::divide_up(digits[1].count, kernel.panel), kernel.panel});
    digits[1].count = kernel.panel;
  }
  std::int64_t blocks = 1;
  std::map<int, std::string> block_along;
  std::map<int, std::int64_t> blocks_along;
  for (const Digit& place : digits) {
    const std::string value = digit("blockIdx.x", blocks, place.count, &place == &digits.back());
    std::string& sum = block_along[place.dim];
    sum = sum.empty() ? value : fmt::format("({} + {} * {})", sum, value, place.step);
    blocks_along[place.dim] = place.count * place.step;
    blocks *= place.count;
  }
  int threads = 1;
  for (const int dim : kernel.order) {
    const std::string thread =
        digit("threadIdx.x", threads, kernel.block[dim], threads * kernel.block[dim] == kernel.threads);
    threads *= kernel.block[dim];
    text.line("const index_t {} = (index_t({}) * {} + index_t({})) * {}{};", module.variable(dim), block_along[dim],
              kernel.block[dim], thread, kernel.tile[dim], module.plus(kernel.origin[dim]));
    if (blocks_along[dim] * kernel.block[dim] > kernel.tiles_along(dim)) {
      text.line("if ({} >= {}) return;", module.variable(dim), kernel.box[dim].end);
    }
  }
  return blocks;
}

}  // namespace

std::int64_t write_cuda_points(Module& module, Text& text, const Kernel& kernel) {
  const std::int64_t blocks = locate_tile(module, text, kernel);
  const schedule::Phase& phase = kernel.phases.front();
  const schedule::Tile anywhere = any_tile(kernel, phase);
  const Code interior = unroll(module.problem, module.plan, kernel, phase, interior_tile(kernel, phase));
  std::vector<std::string> tests;
  for (const int dim : kernel.order) {
    const graph::Interval valid = interior.indices.term(dim).values;
    if (valid.begin > anywhere.origins[dim].begin)
      tests.push_back(fmt::format("{} >= {}", module.variable(dim), valid.begin));
    if (valid.end < anywhere.origins[dim].end) tests.push_back(fmt::format("{} < {}", module.variable(dim), valid.end));
  }
  if (tests.empty()) {
    write_tile(module, text, kernel, interior);
    return blocks;
  }
  text.open("if (__all_sync(__activemask(), {}))", fmt::join(tests, " && "));
  write_tile(module, text, kernel, interior);
  text.close();
  text.open("else");
  write_tile(module, text, kernel, unroll(module.problem, module.plan, kernel, phase, anywhere));
  text.close();
  return blocks;
}

}  // namespace squall::codegen
