#include "codegen/expressions.hpp"

#include <cmath>

#include "graph/edge_rules.hpp"

namespace squall::codegen {
namespace {

using graph::Edge;
using graph::Interval;
using graph::Op;
using schedule::Index;
using schedule::Instruction;
using Does = Instruction::Kind;

template <class T>
std::string literal(graph::Value bits, DType dtype) {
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
  } else if (value != std::numeric_limits<T>::min()) {
    return fmt::format("{}({})", name_of(dtype), value);
  }
  return fmt::format("from_bits<{}>({:#x}ull)", name_of(dtype), static_cast<std::uint64_t>(bits));
}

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

}  // namespace

Expressions::Expressions(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Code& code,
                         bool as_vectors)
    : module_(module),
      text_(text),
      kernel_(kernel),
      code_(code),
      as_vectors_(as_vectors),
      names_(code.instructions.size()) {}

std::string Expressions::type(DType dtype) const { return fmt::format("{}{}", as_vectors_ ? "v" : "", name_of(dtype)); }

std::string Expressions::uniform(DType dtype, const std::string& scalar) const {
  if (!as_vectors_) return scalar;
  return fmt::format("{}<{}>({})", dtype == DType::boolean ? "splat_truth" : "splat", type(dtype), scalar);
}

void Expressions::declare(int value, std::string_view expression) {
  names_[value] = fmt::format("v{}", value);
  text_.line("const {} {} = {};", type(code_.instructions[value].dtype), names_[value], expression);
}

void Expressions::compute(int value) {
  const Instruction& instruction = code_.instructions[value];
  const DType dtype = instruction.dtype;
  switch (instruction.kind) {
    case Does::constant:
      return alias(value, uniform(dtype, graph::with_type(dtype, [&](auto type) {
                                    return literal<decltype(type)>(instruction.value, dtype);
                                  })));
    case Does::number:
      return alias(value, uniform(dtype, module_.number(static_cast<graph::NodeId>(instruction.value))));
    case Does::index: {
      const Index at = instruction.at[0];
      const bool counts_up = as_vectors_ && !kernel_.order.empty() && at.term == kernel_.order.front();
      return declare(value, counts_up ? fmt::format("count_from<vi64>({})", index(at)) : uniform(dtype, index(at)));
    }
    case Does::inside: return declare(value, uniform(dtype, inside(instruction.at[0], instruction.range)));
    case Does::reflected: {
      const Interval range = instruction.range;
      const std::int64_t span = graph::mirror_span(static_cast<Edge>(instruction.value), range);
      return declare(value, uniform(dtype, fmt::format("is_reflected_oddly({}, {}, {}, {})", index(instruction.at[0]),
                                                       module_.index(range.begin), module_.index(range.end), span)));
    }
    case Does::carry: {
      const std::string carry = fmt::format("carry{}", instruction.value);
      if (!as_vectors_) return declare(value, carry);
      return declare(value, fmt::format("load<{}>({} + lane)", type(dtype), carry));
    }
    default: return declare(value, operation(instruction));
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
  if (const std::string_view symbol = symbol_of(op, from); !symbol.empty()) {
    const std::string infix = fmt::format("{} {} {}", operands[0], symbol, operands[1]);
    return as_vectors_ && is_comparison(op) ? fmt::format("convert<vbool>({})", infix) : infix;
  }
  if (op == Op::cast) {
    const bool saturates = graph::is_real(from) && !graph::is_real(instruction.dtype);
    return fmt::format("{}<{}>({})", saturates ? "saturate" : "convert", type(instruction.dtype), operands[0]);
  }
  if (op == Op::bit_not) return fmt::format("{}{}", from == DType::boolean && !as_vectors_ ? '!' : '~', operands[0]);
  if (op == Op::select) return fmt::format("choose({})", fmt::join(operands, ", "));
  return fmt::format("{}::{}({})", graph::is_real(from) ? "real" : "integer", name_of(op), fmt::join(operands, ", "));
}

std::string Expressions::index(Index index) {
  return index.term == Index::no_term ? module_.index(index.offset) : term(index.term) + module_.plus(index.offset);
}

std::string Expressions::term(int number) {
  const schedule::Term& edge = code_.indices.term(number);
  if (edge.is_variable()) return module_.variable(edge.dim);
  std::string name = fmt::format("edge{}", number);
  if (!declared_terms_.insert(number).second) return name;

  const Interval range = edge.range;
  const Interval values = code_.indices.values(edge.inner);
  std::string moved = index(edge.inner);
  const std::string ends = fmt::format("{}, {}", module_.index(range.begin), module_.index(range.end));
  if (edge.edge == Edge::clamp) {
    if (values.begin < range.begin) moved = fmt::format("at_least({}, {})", moved, range.begin);
    if (values.end > range.end) moved = fmt::format("at_most({}, {})", moved, range.end - 1);
  } else if (edge.edge == Edge::periodic) {
    const bool is_near = Interval{range.begin - range.size(), range.end + range.size()}.contains(values);
    moved = fmt::format("{}({}, {})", is_near ? "wrap_once" : "wrap", moved, ends);
  } else {
    moved = fmt::format("reflect({}, {}, {})", moved, ends, graph::mirror_span(edge.edge, range));
  }
  text_.line("const index_t {} = {};", name, moved);
  return name;
}

std::string Expressions::inside(Index at, Interval range) {
  const std::string value = index(at);
  if (range.size() == 1) return fmt::format("{} == {}", value, module_.index(range.begin));
  const Interval values = code_.indices.values(at);
  std::vector<std::string> tests;
  if (values.begin < range.begin) tests.push_back(fmt::format("{} >= {}", value, module_.index(range.begin)));
  if (values.end > range.end) tests.push_back(fmt::format("{} < {}", value, module_.index(range.end)));
  return tests.empty() ? "true" : fmt::format("{}", fmt::join(tests, " && "));
}

std::string Expressions::guard(const schedule::Write& write, std::string_view also) {
  std::vector<std::string> tests;
  if (!also.empty()) tests.emplace_back(also);
  for (const auto& [at, range] : write.conditions) tests.push_back(inside(at, range));
  return tests.empty() ? "" : fmt::format("if ({}) ", fmt::join(tests, " && "));
}

Expressions::Address Expressions::address(int buffer, const schedule::Point& at) {
  const graph::Layout& layout = module_.plan.buffers[buffer].layout;
  const bool is_local = module_.plan.buffers[buffer].role == schedule::Buffer::Role::local;
  std::vector<std::string> parts;
  if (is_local) parts.emplace_back("lane");
  std::int64_t offset = 0;
  double reach = 0;
  for (const int dim : layout.dims) {
    const std::int64_t stride = is_local ? kernel_.columns->pitch : layout.strides[dim];
    const std::int64_t begin = is_local ? kernel_.columns->levels.begin : layout.box[dim].begin;
    if (stride == 0 || (!is_local && layout.box[dim].size() == 1)) continue;
    if (at[dim].term == Index::no_term) {
      offset += (at[dim].offset - begin) * stride;
      continue;
    }
    // A term that lies far from 0 is first brought near it, so that no product is larger than the buffer.
    const Interval values = code_.indices.term(at[dim].term).values;
    const std::int64_t base = std::abs(values.begin) > 64 ? values.begin : 0;
    offset += (at[dim].offset + base - begin) * stride;
    reach += static_cast<double>(values.size() + 64) * std::abs(static_cast<double>(stride));
    const std::string near = base == 0 ? term(at[dim].term) : "(" + index({at[dim].term, -base}) + ")";
    parts.push_back(stride == 1 ? near : fmt::format("{} * {}", near, stride));
  }
  module_.reaches(reach);
  if (parts.empty()) return {module_.buffer(buffer), offset};
  const std::string expression = fmt::format("{} + elements({})", module_.buffer(buffer), fmt::join(parts, " + "));
  const auto [entry, is_new] = pointers_.try_emplace(expression, fmt::format("p{}", pointers_.size()));
  if (is_new) text_.line("auto* const {} = {};", entry->second, expression);
  return {entry->second, offset};
}

}  // namespace squall::codegen
