#pragma once

#include <set>

#include "schedule/unroll.hpp"

namespace squall::schedule {

/// Which of a kernel's variables each value of its code depends on. On a mesh that tells what a thread can keep while
/// it goes through the levels, and which neighbours all lanes of a vector share.
class Dependence {
 public:
  Dependence(const Plan& plan, const Kernel& kernel, const Code& code);

  DimSet of(int value) const { return values_[value]; }
  DimSet of(Index index) const;

  /// Whether a value is a load from device memory outside all loops.
  bool is_free_load(int value) const { return code_.instructions[value].is_load() && !must_stay_[value]; }
  /// Whether it is one that can be issued as soon as all that does not depend on `dim` is known.
  bool is_early_load(int value, int dim) const;
  /// The values that depend on none of `dims`, and that the other code or a write needs.
  std::set<int> kept_across(DimSet dims) const;
  /// The 32-bit registers that hold what does not depend on `dim`, for the code that does.
  int kept_words(int dim) const;

 private:
  const Code& code_;
  std::vector<DimSet> values_;
  /// It is inside a loop, or a load from local memory.
  std::vector<bool> must_stay_;
};

}  // namespace squall::schedule
