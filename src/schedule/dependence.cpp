#include "schedule/dependence.hpp"

namespace squall::schedule {

using Does = Instruction::Kind;

Dependence::Dependence(const Plan& plan, const Kernel& kernel, const Code& code) : code_(code) {
  int loops = 0;
  for (const Instruction& instruction : code.instructions) {
    if (instruction.kind == Does::loop) ++loops;
    const auto buffer = static_cast<int>(instruction.value);
    const bool is_local = instruction.is_load() && (plan.buffers[buffer].role == Buffer::Role::local ||
                                                    kernel.is_turned(buffer) || kernel.is_fed(buffer));
    must_stay_.push_back(loops > 0 || is_local);
    if (instruction.kind == Does::repeat) --loops;

    DimSet dims;
    if (must_stay_.back() || instruction.kind == Does::carry || instruction.kind == Does::variable)
      dims = DimSet::all();
    for (const int operand : instruction.operands) dims = operand < 0 ? dims : dims | of(operand);
    for (const Index index : instruction.at) dims = dims | of(index);
    values_.push_back(dims);
  }
}

DimSet Dependence::of(Index index) const {
  if (index.term == Index::no_term) return {};
  const Term& term = code_.indices.term(index.term);
  return term.source >= 0 ? of(term.source) : DimSet::of(term.dim);
}

bool Dependence::is_early_load(int value, int dim) const {
  const Instruction& instruction = code_.instructions[value];
  return is_free_load(value) && std::ranges::none_of(instruction.at, [&](Index index) {
           return index.term != Index::no_term && code_.indices.term(index.term).source >= 0 && of(index).has(dim);
         });
}

std::set<int> Dependence::kept_across(DimSet dims) const {
  const auto changes = [&](int value) { return !(of(value) & dims).empty(); };
  std::set<int> kept;
  const auto add_source = [&](Index index) {
    if (index.term != Index::no_term) kept.insert(code_.indices.term(index.term).source);
  };
  for (int value = 0; value < std::ssize(values_); ++value) {
    if (!changes(value)) continue;
    const Instruction& instruction = code_.instructions[value];
    kept.insert(instruction.operands.begin(), instruction.operands.end());
    std::ranges::for_each(instruction.at, add_source);
  }
  for (const Write& write : code_.writes) kept.insert(write.value);
  std::erase_if(kept, [&](int value) {
    return value < 0 || changes(value) || code_.instructions[value].kind == Does::constant ||
           code_.instructions[value].kind == Does::number;
  });
  return kept;
}

int Dependence::kept_words(int dim) const {
  int words = 0;
  for (const int value : kept_across(DimSet::of(dim))) {
    if (of(value).empty()) continue;
    const DType dtype = code_.instructions[value].dtype;
    words += dtype == DType::boolean ? 0 : size_of(dtype) == 8 ? 2 : 1;
  }
  return words;
}

}  // namespace squall::schedule
