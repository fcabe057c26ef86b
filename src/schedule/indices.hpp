#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "schedule/plan.hpp"

namespace squall::schedule {

/// A term plus a constant.
struct Index {
  static constexpr int no_term = -1;
  int term = no_term;
  std::int64_t offset = 0;

  Index operator+(std::int64_t more) const { return {term, offset + more}; }
  auto operator<=>(const Index&) const = default;
};

/// A kernel's loop variable, whose term has the number of its dimension, or an edge rule applied to an index.
struct Term {
  int dim = 0;
  Interval values{};
  graph::Edge edge = graph::Edge::clamp;
  Index inner{};
  Interval range{};

  bool is_variable() const { return inner.term == Index::no_term; }
};

inline std::size_t mix(std::size_t hash, std::int64_t more) {
  return (hash ^ hash >> 29 ^ static_cast<std::size_t>(more)) * 0x9e3779b97f4a7c15;
}

/// An index for every dimension of the graph, and its number in an `IndexAlgebra`.
using Point = std::vector<Index>;
using PointId = int;

/// Builds indices in a normal form, so that equal ones compare equal, and drops the edge handling that the known
/// values of the variables make needless.
class IndexAlgebra {
 public:
  /// A question about a dimension that has an anchor is always answered: as it is at the anchor. The variable's values
  /// then shrink to those with that answer. What is left in the end is the part where the code needs no edge handling.
  explicit IndexAlgebra(const Box& variables, std::vector<std::optional<std::int64_t>> anchors = {});

  const Term& term(int number) const { return terms_[number]; }
  Interval values(Index index) const;

  /// Nothing if that differs between the values of the variables.
  std::optional<bool> is_inside(Index index, Interval range);
  Index remap(graph::Edge edge, Index index, Interval range);

  const Point& point(PointId id) const { return points_[id]; }
  PointId intern(const Point& point);
  /// Each variable of `dims`, unshifted.
  PointId own_point(DimSet dims);
  PointId moved(PointId point, int dim, Index to);
  /// Forgets the indices that a node with `dims` does not depend on.
  PointId projected(PointId point, DimSet dims);

 private:
  struct PointHash {
    std::size_t operator()(const Point& point) const;
  };
  std::optional<bool> is_at_least(Index index, std::int64_t bound);

  std::vector<Term> terms_;
  std::vector<std::optional<std::int64_t>> anchors_;
  std::map<std::tuple<graph::Edge, Index, Interval>, int> term_numbers_;
  std::vector<Point> points_;
  std::unordered_map<Point, PointId, PointHash> point_numbers_;
};

}  // namespace squall::schedule
