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

class TileWriter {
 public:
  TileWriter(Module& module, Text& text, const Kernel& kernel, const Code& code)
      : module_(module), text_(text), kernel_(kernel), code_(code), expressions_(module, text, kernel, code) {}

  void write() {
    merge_loads();
    if (kernel_.march) return write_march(*kernel_.march);
    if (code_.loaded_words() <= max_hoisted_words)
      write_values([&](int value) { return code_.instructions[value].kind == Instruction::Kind::load; });
    write_rest();
  }

 private:
  /// A gather can cover several elements too, since all of them are at one neighbour.
  void merge_loads() {
    AccessMerger merger(module_, kernel_, code_, true);
    for (int value = 0; value < std::ssize(code_.instructions); ++value) {
      const Instruction& instruction = code_.instructions[value];
      if (expressions_.dependence.is_free_load(value))
        merger.add(value, static_cast<int>(instruction.value), instruction.at);
    }
    loads_ = merger.merged();
    for (std::size_t load = 0; load < loads_.size(); ++load) {
      for (const int member : loads_[load].members) load_of_[member] = load;
    }
  }

  /// What does not depend on the level comes before the loop, and each turn starts with its loads.
  void write_march(const schedule::March& march) {
    const schedule::Dependence& dependence = expressions_.dependence;
    write_values([&](int value) { return !dependence.of(value).has(march.dim); });
    int words = 0;
    for (int value = 0; value < std::ssize(code_.instructions); ++value) {
      const Instruction& load = code_.instructions[value];
      if (!dependence.is_early_load(value, march.dim) || is_written_[value]) continue;
      words += size_of(load.dtype) == 8 ? 2 : 1;
      for (const schedule::Index index : load.at) {
        if (!dependence.of(index).has(march.dim)) (void)expressions_.indexing.index(index);
      }
    }
    if (march.has_loop) {
      const std::string level = module_.variable(march.dim);
      const std::int64_t tile = kernel_.tile[march.dim];
      const std::string step = module_.size("step", kernel_.block[march.dim] * tile);
      const std::string length = module_.size("length", kernel_.tiles_in_block(march.dim) * tile);
      text_.line("const index_t start = {0}, stop = at_most({0} + {1}, {2});", level, length,
                 module_.end(march.dim, kernel_.box[march.dim]));
      text_.line("#pragma unroll 1");
      text_.open("for (index_t {0} = start; {0} < stop; {0} += {1})", level, step);
    }
    if (words <= max_hoisted_words) {
      write_values([&](int value) { return dependence.is_early_load(value, march.dim); });
      text_.line("keep_loads_early();");  // or some would sink below a division, and wait for memory a second time
    }
    write_rest();
    if (march.has_loop) text_.close();
  }

  template <class IsWanted>
  void write_values(IsWanted is_wanted) {
    for (int value = 0; value < std::ssize(code_.instructions); ++value) {
      if (is_written_[value] || !is_wanted(value)) continue;
      is_written_[value] = true;
      if (const auto load = load_of_.find(value); load == load_of_.end()) {
        expressions_.compute(value);
      } else if (expressions_.name(value).empty()) {
        write_load(load->second);
      }
    }
  }

  void write_load(std::size_t number) {
    const Access& access = loads_[number];
    const Indexing::Address address = expressions_.indexing.address(access.buffer, access.at);
    if (access.members.size() == 1) return expressions_.declare(access.members[0], address.element());
    text_.line("const auto row{} = load<{}>({});", number, access.members.size(), address.sum());
    const bool is_bool = module_.plan.buffers[access.buffer].layout.dtype == DType::boolean;
    for (std::size_t n = 0; n < access.members.size(); ++n) {
      const std::string element = fmt::format("row{}.at[{}]", number, n);
      if (access.members[n] >= 0) expressions_.alias(access.members[n], is_bool ? "bool(" + element + ")" : element);
    }
  }

  void write_rest() {
    write_values([](int) { return true; });
    AccessMerger merger(module_, kernel_, code_, false);
    for (int n = 0; n < std::ssize(code_.writes); ++n)
      merger.add(n, code_.writes[n].buffer, code_.writes[n].at, code_.writes[n].conditions);
    for (const Access& access : merger.merged()) {
      const Indexing::Address address = expressions_.indexing.address(access.buffer, access.at);
      const std::string guard = expressions_.indexing.guard(code_.writes[access.members[0]]);
      std::vector<std::string_view> values;
      for (const int member : access.members) values.emplace_back(expressions_.name(code_.writes[member].value));
      if (values.size() == 1) {
        text_.line("{}{} = {};", guard, address.element(), values[0]);
      } else {
        text_.line("{}store({}, {});", guard, address.sum(), fmt::join(values, ", "));
      }
    }
    for (std::size_t part = 0; part < code_.carry.size(); ++part)
      text_.line("carry{} = {};", part, expressions_.name(code_.carry[part]));
  }

  Module& module_;
  Text& text_;
  const Kernel& kernel_;
  const Code& code_;
  Expressions expressions_;
  std::vector<Access> loads_;
  std::map<int, std::size_t> load_of_;
  std::vector<bool> is_written_ = std::vector<bool>(code_.instructions.size());
};

}  // namespace

void write_cuda_code(Module& module, Text& text, const Kernel& kernel, const Code& code) {
  TileWriter(module, text, kernel, code).write();
}

void write_cuda_tile(Module& module, Text& text, const Kernel& kernel) {
  const schedule::Phase& phase = kernel.phases.front();
  const schedule::Tile anywhere = any_tile(kernel, phase);
  // A march meets the ends of its own dimension, whatever its start.
  const int marched = kernel.march && kernel.march->has_loop ? kernel.march->dim : -1;
  schedule::Tile inside = interior_tile(kernel, phase);
  if (marched >= 0) inside.anchors[marched] = std::nullopt;
  const Code interior = unroll(module.problem, module.plan, kernel, phase, inside);
  std::vector<std::string> tests;
  for (const int dim : kernel.order) {
    if (dim == marched) continue;
    const graph::Interval valid = interior.indices.term(dim).values;
    if (module.plan.is_generic || valid.begin > anywhere.origins[dim].begin) {
      tests.push_back(fmt::format("{} >= {}", module.variable(dim), module.size("inner", valid.begin)));
    }
    if (module.plan.is_generic || valid.end < anywhere.origins[dim].end) {
      tests.push_back(fmt::format("{} < {}", module.variable(dim), module.size("inner", valid.end)));
    }
  }
  if (tests.empty()) return write_cuda_code(module, text, kernel, interior);
  const Code general = unroll(module.problem, module.plan, kernel, phase, anywhere);
  if (interior.cost() > costly_tile && general.cost() <= interior.cost() * 1.05)
    return write_cuda_code(module, text, kernel, general);
  text.open("if (__all_sync(__activemask(), {}))", fmt::join(tests, " && "));
  write_cuda_code(module, text, kernel, interior);
  text.close();
  text.open("else");
  write_cuda_code(module, text, kernel, general);
  text.close();
}

}  // namespace squall::codegen
