#include "vortex/read/condition.hpp"

#include <fmt/format.h>

#include "squall/core/error.hpp"

namespace squall::vortex {
namespace {

/// Each takes a pass over the rows.
constexpr int most_comparisons = 4096;

Filter joined(Relation joint, const Filter& a, const Filter& b) {
  const auto left = FilterAccess::condition(a), right = FilterAccess::condition(b);
  if (!left || !right) return joint == Relation::either ? Filter() : left ? a : b;
  return FilterAccess::make(joint, left, right);
}

Filter comparing(const std::string& column, Relation relation, const Literal& value) {
  return FilterAccess::make(Comparison{column, relation, value});
}

}  // namespace

Condition::Condition(Relation joint, std::shared_ptr<const Condition> a, std::shared_ptr<const Condition> b)
    : joint_(joint),
      longer_(std::move(a)),
      shorter_(std::move(b)),
      comparisons_(longer_->comparisons_ + shorter_->comparisons_) {
  if (comparisons_ > most_comparisons)
    throw ArgumentError(fmt::format("a filter can have up to {} comparisons", most_comparisons));
  if (longer_->comparisons_ < shorter_->comparisons_) longer_.swap(shorter_);
}

Condition::~Condition() {
  // Each link dies while the next is held here, and so frees only its shorter side.
  while (longer_.use_count() == 1) longer_ = std::shared_ptr(longer_->longer_);
}

Filter operator&&(const Filter& a, const Filter& b) { return joined(Relation::both, a, b); }
Filter operator||(const Filter& a, const Filter& b) { return joined(Relation::either, a, b); }

Filter ColumnName::operator==(const Literal& value) const { return comparing(name_, Relation::equal, value); }
Filter ColumnName::operator!=(const Literal& value) const { return comparing(name_, Relation::unequal, value); }
Filter ColumnName::operator<(const Literal& value) const { return comparing(name_, Relation::less, value); }
Filter ColumnName::operator<=(const Literal& value) const { return comparing(name_, Relation::at_most, value); }
Filter ColumnName::operator>(const Literal& value) const { return comparing(name_, Relation::greater, value); }
Filter ColumnName::operator>=(const Literal& value) const { return comparing(name_, Relation::at_least, value); }

}  // namespace squall::vortex
