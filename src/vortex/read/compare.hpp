#pragma once

#include "squall/vortex/filter.hpp"
#include "vortex/decode/data.hpp"

namespace squall::vortex {

enum class Relation : std::uint8_t { equal, unequal, less, at_most, greater, at_least, both, either };

/// A comparison of a column with a value, or else two conditions that are joined by `both` or `either`.
struct Condition {
  Relation relation;
  std::string column{};
  Literal value = 0;
  std::shared_ptr<const Condition> a{}, b{};
  int comparisons = 1;
};

struct FilterAccess {
  /// Null if every row passes.
  static std::shared_ptr<const Condition> condition(const Filter& filter) {
    return std::static_pointer_cast<const Condition>(filter.condition_);
  }
  static Filter make(Condition condition) {
    Filter filter;
    filter.condition_ = std::make_shared<const Condition>(std::move(condition));
    return filter;
  }
};

/// A boolean for each row, on the device of the values. Throws an ArgumentError if the two cannot be compared.
Buffer compare(const Data& data, const Type& type, Relation relation, const Literal& value, Budget& budget);

}  // namespace squall::vortex
