#include "codegen/expressions.hpp"

#include <cmath>

namespace squall::codegen {
namespace {

using graph::Op;
using schedule::Index;
using schedule::Instruction;
using Does = Instruction::Kind;

/// The C operator for an operation, if it has just the meaning wanted.
std::string_view symbol_of(Op op, DType dtype) {
  const bool is_real = graph::is_real(dtype);
  switch (op) {
    case Op::add: return is_real ? "+" : "";
    case Op::subtract: return is_real ? "-" : "";
    case Op::multiply: return is_real ? "*" : "";
    case Op::divide: return is_real ? "/" : "";
    case Op::equal: return "==";
    case Op::not_equal: return "!=";
    case Op::less: return "<";
    case Op::less_equal: return "<=";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::bit_xor: return "^";
    default: return "";
  }
}

std::string spell(Op op, DType dtype, const std::vector<std::string_view>& operands) {
  if (const std::string_view symbol = symbol_of(op, dtype); !symbol.empty())
    return fmt::format("{} {} {}", operands[0], symbol, operands[1]);
  return fmt::format("{}::{}({})", graph::is_real(dtype) ? "real" : "integer", name_of(op), fmt::join(operands, ", "));
}

}  // namespace

std::string literal(graph::Value bits, DType dtype) {
  return graph::with_type(dtype, [&]<class T>(T) -> std::string {
    const T value = graph::from_value<T>(bits);
    if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_floating_point_v<T>) {
      if (value == 0 || std::isnormal(value)) {
        // The shortest digits that read back as the same bits.
        std::string digits = fmt::format("{}", value);
        if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
        if (dtype == DType::f32) digits += 'f';
        return std::signbit(value) ? "(" + digits + ")" : digits;
      }
    } else if (bits != std::numeric_limits<graph::Value>::min()) {
      return fmt::format("{}({})", name_of(dtype), bits);
    }
    return fmt::format("from_bits<{}>({:#x}ull)", name_of(dtype), static_cast<std::uint64_t>(bits));
  });
}

std::string combiner(const graph::Node& reduction) {
  return fmt::format("[](auto a, auto b) {{ return decltype(a)({}); }}",
                     spell(reduction.op, reduction.dtype, {"a", "b"}));
}

Expressions::Expressions(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Code& code,
                         int lane_dim)
    : indexing(module, text, kernel, code, names_),
      dependence(module.plan, kernel, code),
      module_(module),
      text_(text),
      code_(code),
      as_vectors_(!module.is_gpu),
      lane_dim_(lane_dim),
      names_(code.instructions.size()) {}

std::string Expressions::type(DType dtype) const { return fmt::format("{}{}", as_vectors_ ? "v" : "", name_of(dtype)); }

std::string Expressions::uniform(DType dtype, const std::string& scalar) const {
  if (!as_vectors_) return scalar;
  return fmt::format("{}<{}>({})", dtype == DType::boolean ? "splat_truth" : "splat", type(dtype), scalar);
}

bool Expressions::varies(Index index) const {
  return as_vectors_ && lane_dim_ >= 0 && dependence.of(index).has(lane_dim_);
}

void Expressions::declare(int value, std::string_view expression) {
  names_[value] = fmt::format("v{}", value);
  text_.line("const {} {} = {};", type(code_.instructions[value].dtype), names_[value], expression);
}

void Expressions::compute(int value) {
  const Instruction& instruction = code_.instructions[value];
  const DType dtype = instruction.dtype;
  switch (instruction.kind) {
    case Does::constant: return alias(value, uniform(dtype, literal(instruction.value, dtype)));
    case Does::number:
      return alias(value, uniform(dtype, module_.number(static_cast<graph::NodeId>(instruction.value))));
    case Does::index:
    case Does::inside:
    case Does::reflected:
    case Does::load:
    case Does::gather: return compute_from_indices(value);
    case Does::carry: {
      const std::string carry = fmt::format("carry{}", instruction.value);
      return declare(value, as_vectors_ ? fmt::format("load<{}>({} + lane)", type(dtype), carry) : carry);
    }
    case Does::apply: return declare(value, operation(instruction));
    default: return write_loop_part(value);
  }
}

/// The value in one lane.
std::string Expressions::of_indices(const Instruction& instruction) {
  if (instruction.is_load()) {
    return indexing.address(static_cast<int>(instruction.value), instruction.at).element();
  }
  const Index at = instruction.at[0];
  if (instruction.kind == Does::index) return indexing.index(at);
  if (instruction.kind == Does::inside) return indexing.inside(at, instruction.range);
  const int dim = at.term == Index::no_term ? 0 : code_.indices.term(at.term).dim;
  const std::array parts{indexing.index(at), module_.begin(dim, instruction.range),
                         module_.end(dim, instruction.range)};
  return fmt::format("is_reflected_oddly({}, {})", fmt::join(parts, ", "),
                     static_cast<graph::Edge>(instruction.value) == graph::Edge::mirror_cell);
}

void Expressions::compute_from_indices(int value) {
  const Instruction& instruction = code_.instructions[value];
  if (!as_vectors_) return declare(value, of_indices(instruction));
  if (!instruction.is_load() && !varies(instruction.at[0]))
    return declare(value, uniform(instruction.dtype, of_indices(instruction)));
  if (instruction.kind == Does::index && instruction.at[0].term == lane_dim_) {
    return declare(value, fmt::format("count_from<{}>({})", type(instruction.dtype), of_indices(instruction)));
  }
  if (instruction.kind == Does::inside && instruction.at[0].term == lane_dim_ &&
      !graph::is_finite(instruction.range.begin)) {
    const std::string end = module_.end(lane_dim_, instruction.range);
    return declare(value, fmt::format("first_lanes<vbool>({} - ({}))", end, indexing.index(instruction.at[0])));
  }
  names_[value] = fmt::format("v{}", value);
  text_.open("const {0} {1} = gather<{0}, {2}>([&](int n) ALWAYS", type(instruction.dtype), names_[value],
             stored_type(instruction.dtype));
  indexing.open_lane(lane_dim_);
  text_.line("return {};", of_indices(instruction));
  indexing.close_scope();
  text_.close(1, ");");
}

/// On a CPU, the lanes that are done keep their values until all are.
void Expressions::write_loop_part(int value) {
  const Instruction& instruction = code_.instructions[value];
  const auto operand = [&](int n) { return names_[instruction.operands[n]]; };
  switch (instruction.kind) {
    case Does::variable:
      names_[value] = fmt::format("state{}", value);
      return text_.line("{} {} = {};", type(instruction.dtype), names_[value], operand(0));
    case Does::loop:
      if (!as_vectors_) text_.line("#pragma unroll 1");
      indexing.open_scope();
      return text_.open("for (;;)");
    case Does::current: return declare(value, operand(0));
    case Does::leave: return text_.line("if ({}({})) break;", as_vectors_ ? "all_lanes" : "", operand(0));
    case Does::update:
      if (!as_vectors_) return text_.line("{} = {};", operand(0), operand(1));
      return text_.line("{0} = choose({2}, {0}, {1});", operand(0), operand(1), operand(2));
    default: indexing.close_scope(); return text_.close();
  }
}

std::string Expressions::operation(const Instruction& instruction) const {
  std::vector<std::string_view> operands;
  DType from = instruction.dtype;
  for (const int operand : instruction.operands) {
    if (operand < 0) break;
    operands.emplace_back(names_[operand]);
    from = code_.instructions[operand].dtype;
  }
  const Op op = instruction.op;
  if (op == Op::cast) {
    const char* const function = from == DType::f16                                           ? "from_half"
                                 : instruction.dtype == DType::f16                            ? "to_half"
                                 : graph::is_real(from) && !graph::is_real(instruction.dtype) ? "saturate"
                                                                                              : "convert";
    return fmt::format("{}<{}>({})", function, type(instruction.dtype), operands[0]);
  }
  if (op == Op::bit_not) return fmt::format("{}{}", from == DType::boolean && !as_vectors_ ? '!' : '~', operands[0]);
  if (op == Op::select) return fmt::format("choose({})", fmt::join(operands, ", "));
  const std::string spelled = spell(op, from, operands);
  return as_vectors_ && is_comparison(op) ? fmt::format("convert<vbool>({})", spelled) : spelled;
}

}  // namespace squall::codegen
