#include "schedule/selects.hpp"

namespace squall::schedule {
namespace {

using graph::Op;
using Does = Instruction::Kind;

bool is(const Instruction& instruction, Op op) { return instruction.kind == Does::apply && instruction.op == op; }

/// Turns `select(c, a, b) + select(c, b, a)` into `a + b`.
void unswap(const Code& code, Instruction& instruction) {
  if (!is(instruction, Op::add) && !is(instruction, Op::multiply)) return;
  const Instruction &first = code.instructions[instruction.operands[0]],
                    &second = code.instructions[instruction.operands[1]];
  const auto [condition, a, b] = first.operands;
  if (is(first, Op::select) && is(second, Op::select) && second.operands == std::array{condition, b, a})
    instruction.operands = {a, b, -1};
}

/// Conditions that all hold wherever a value matters, or nothing if it never does.
using Guards = std::optional<std::vector<int>>;

void add_use(Guards& guards, const std::vector<int>& of_use) {
  if (!guards) guards = of_use;
  std::erase_if(*guards, [&](int condition) { return std::ranges::count(of_use, condition) == 0; });
}

}  // namespace

void drop_needless_selects(Code& code) {
  constexpr std::size_t max_guards = 4;
  std::vector<Instruction>& instructions = code.instructions;
  for (Instruction& instruction : instructions) unswap(code, instruction);

  std::vector<Guards> guards(instructions.size());
  for (const Write& write : code.writes) add_use(guards[write.value], {});
  for (const int value : code.carry) add_use(guards[value], {});
  std::vector<int> replacements(instructions.size(), -1);
  for (int value = static_cast<int>(instructions.size()); value-- > 0;) {
    Instruction& instruction = instructions[value];
    Guards& own = guards[value];
    if (instruction.kind != Does::apply) own.emplace();
    if (!own) {
      instruction = {.dtype = instruction.dtype};
      continue;
    }
    for (const Index index : instruction.at) {
      if (index.term != Index::no_term && code.indices.term(index.term).source >= 0)
        add_use(guards[code.indices.term(index.term).source], {});
    }
    const auto [condition, if_true, if_false] = instruction.operands;
    if (is(instruction, Op::select) && std::ranges::count(*own, condition) > 0) {
      replacements[value] = if_true;
      add_use(guards[if_true], *own);
      instruction = {.dtype = instruction.dtype};
      continue;
    }
    for (std::size_t n = 0; n < instruction.operands.size() && instruction.operands[n] >= 0; ++n) {
      std::vector<int> of_use = *own;
      if (n == 1 && is(instruction, Op::select) && of_use.size() < max_guards) of_use.push_back(condition);
      add_use(guards[instruction.operands[n]], of_use);
    }
  }
  for (Instruction& instruction : instructions) {
    for (int& operand : instruction.operands) {
      while (operand >= 0 && replacements[operand] >= 0) operand = replacements[operand];
    }
  }
}

}  // namespace squall::schedule
