#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "graph/box.hpp"

namespace squall::distributed {

using graph::Interval;

/// A set of indices along one dimension. It never changes, so copies share it, and an operation that leaves an operand
/// as it is returns that operand. Large sets thus pass through a graph at no cost.
class Indices {
 public:
  Indices() = default;
  Indices(Interval run);
  /// The runs may overlap, and come in any order.
  explicit Indices(std::vector<Interval> runs);
  static Indices all() { return Interval{}; }

  /// Rising, and with gaps between them.
  std::span<const Interval> runs() const { return runs_ ? *runs_ : std::span<const Interval>(); }
  bool empty() const { return !runs_; }
  std::int64_t size() const;
  Interval hull() const { return empty() ? Interval{0, 0} : Interval{runs().front().begin, runs().back().end}; }
  bool contains(std::int64_t index) const;
  bool includes(const Indices& other) const { return (other - *this).empty(); }
  Indices shifted(std::int64_t by) const;

  Indices operator|(const Indices& other) const;
  Indices operator&(const Indices& other) const;
  Indices operator-(const Indices& other) const;
  bool operator==(const Indices& other) const;

  void for_each(const auto& visit) const {
    for (const Interval run : runs()) {
      for (std::int64_t index = run.begin; index < run.end; ++index) visit(index);
    }
  }

 private:
  Indices or_operand(const Indices& a, const Indices& b) const { return *this == a ? a : *this == b ? b : *this; }

  std::shared_ptr<const std::vector<Interval>> runs_;
};

/// New numbers for the indices of a dimension, in the same order.
class Numbering {
 public:
  /// Every index gains `offset`.
  explicit Numbering(std::int64_t offset = 0) : offset_(offset) {}
  /// The indices of `kept` count from 0. Any other gets the number of the next that is kept.
  explicit Numbering(const Indices& kept);

  const Indices& kept() const { return kept_; }
  std::int64_t operator()(std::int64_t index) const;
  Interval operator()(Interval run) const { return {(*this)(run.begin), (*this)(run.end)}; }

 private:
  Indices kept_ = Indices::all();
  std::int64_t offset_ = 0;
  /// How many are kept before each run, and in all.
  std::shared_ptr<const std::vector<std::int64_t>> before_;
};

}  // namespace squall::distributed
