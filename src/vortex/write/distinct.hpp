#pragma once

#include <utility>

#include "vortex/write/encoded.hpp"

namespace squall::vortex {

/// Numbers values in the order in which they first come. A null is one value.
/// It is asked once for each row of a file, for which std::unordered_map is several times too slow.
class Distinct {
 public:
  explicit Distinct(DType dtype) : values_{dtype} {}

  const Values& values() const { return values_; }

  std::uint32_t add(std::optional<std::uint64_t> value) {
    if (!value && !null_code_) null_code_ = values_.size(), values_.push(value);
    if (!value) return *null_code_;
    Slot& slot = slots_[slot_of(*value)];
    if (slot.code != vacant) return slot.code;
    const auto code = static_cast<std::uint32_t>(values_.size());
    slot = {*value, code};
    values_.push(value);
    if (4 * values_.bits.size() > slots_.size()) grow();
    return code;
  }

  /// Of a value that has been added.
  std::uint32_t code_of(std::optional<std::uint64_t> value) const {
    return value ? slots_[slot_of(*value)].code : null_code_.value_or(vacant);
  }
  bool has(std::optional<std::uint64_t> value) const { return code_of(value) != vacant; }

 private:
  static constexpr std::uint32_t vacant = ~0U;
  struct Slot {
    std::uint64_t value = 0;
    std::uint32_t code = vacant;
  };

  std::size_t slot_of(std::uint64_t value) const {
    std::size_t n = (value ^ value >> 29) * 0x9e3779b97f4a7c15U >> (64 - std::countr_zero(slots_.size()));
    while (slots_[n].code != vacant && slots_[n].value != value) n = (n + 1) & (slots_.size() - 1);
    return n;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.code != vacant) slots_[slot_of(slot.value)] = slot;
    }
  }

  Values values_;
  std::optional<std::uint32_t> null_code_;
  std::vector<Slot> slots_{std::vector<Slot>(256)};
};

}  // namespace squall::vortex
