// What a Filter holds.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "squall/vortex/filter.hpp"

namespace squall::vortex {

enum class Relation : std::uint8_t { equal, unequal, less, at_most, greater, at_least, both, either };

struct Comparison {
  std::string column;
  Relation relation;
  Literal value;
};

/// A comparison, or two conditions that are joined by `both` or `either`. A filter that grew in a loop is a chain of
/// thousands, which would overflow a small stack, so nothing recurses into the longer side.
class Condition {
 public:
  explicit Condition(Comparison comparison) : comparison_(std::move(comparison)) {}
  /// Throws an ArgumentError if that makes too many comparisons.
  Condition(Relation joint, std::shared_ptr<const Condition> a, std::shared_ptr<const Condition> b);
  Condition(const Condition&) = delete;
  Condition& operator=(const Condition&) = delete;
  ~Condition();

  /// Combines `of(comparison)` of all comparisons by `join(joint, a, b)`. The longer side goes first, so few results
  /// wait at a time.
  template <class Of, class Join>
  std::invoke_result_t<Of, const Comparison&> fold(const Of& of, const Join& join) const {
    std::vector<const Condition*> chain;
    const Condition* first = this;
    for (; first->longer_; first = first->longer_.get()) chain.push_back(first);
    auto result = of(first->comparison_);
    for (; !chain.empty(); chain.pop_back())
      result = join(chain.back()->joint_, std::move(result), chain.back()->shorter_->fold(of, join));
    return result;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    fold([&](const Comparison& comparison) { return visit(comparison), true; }, [](auto...) { return true; });
  }

 private:
  Comparison comparison_{"", Relation::equal, 0};
  Relation joint_ = Relation::both;
  std::shared_ptr<const Condition> longer_, shorter_;
  int comparisons_ = 1;
};

struct FilterAccess {
  /// Null if every row passes.
  static std::shared_ptr<const Condition> condition(const Filter& filter) {
    return std::static_pointer_cast<const Condition>(filter.condition_);
  }
  template <class... Parts>
  static Filter make(Parts... parts) {
    Filter filter;
    filter.condition_ = std::make_shared<const Condition>(std::move(parts)...);
    return filter;
  }
};

}  // namespace squall::vortex
