#pragma once

#include <memory>
#include <string>
#include <utility>

#include "squall/vortex/literal.hpp"

namespace squall::vortex {

/// A condition on rows, such as `col("depth") > 200 && col("name") == "Argo"`. A null passes no comparison, and a NaN
/// only `!=`. Strings compare by their bytes. It can have up to 4,096 comparisons.
class Filter {
 public:
  /// Passes every row.
  Filter() = default;

  friend Filter operator&&(const Filter& a, const Filter& b);
  friend Filter operator||(const Filter& a, const Filter& b);

 private:
  friend struct FilterAccess;
  std::shared_ptr<const void> condition_;
};

/// A column's name, to be compared with a value.
class ColumnName {
 public:
  explicit ColumnName(std::string name) : name_(std::move(name)) {}

  Filter operator==(const Literal& value) const;
  Filter operator!=(const Literal& value) const;
  Filter operator<(const Literal& value) const;
  Filter operator<=(const Literal& value) const;
  Filter operator>(const Literal& value) const;
  Filter operator>=(const Literal& value) const;

 private:
  std::string name_;
};

inline ColumnName col(std::string name) { return ColumnName(std::move(name)); }

}  // namespace squall::vortex
