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

/// A kernel's loop variable, whose term has the number of its dimension; a computed value, clamped to `range`; or an
/// edge rule applied to another index.
struct Term {
  /// The dimension of the variable that it comes from.
  int dim = 0;
  Interval values{};
  graph::Edge edge = graph::Edge::clamp;
  Index inner{};
  Interval range{};
  /// The computed value that it comes from, or -1.
  int source = -1;
  /// It is an entry of a table, which clamping changes only where nothing needs it.
  bool is_neighbour = false;

  bool is_edge_rule() const { return inner.term != Index::no_term; }
  bool is_variable() const { return !is_edge_rule() && source < 0; }
};

/// An index for every dimension of the graph, and its number in an `IndexAlgebra`.
using Point = std::vector<Index>;
using PointId = int;

/// How much code may depend on the values of the variables.
enum class Knowledge : std::uint8_t {
  all,
  /// For shape-generic code: only whether an index stays inside a range. That depends on halos, and not on sizes.
  halos,
  none,
};

/// Builds indices in a normal form, so that equal ones compare equal, and drops the edge handling that the known
/// values of the variables make needless.
class IndexAlgebra {
 public:
  /// A question about a dimension that has an anchor is always answered: as it is at the anchor. The variable's values
  /// then shrink to those with that answer. What is left in the end is the part where the code needs no edge handling.
  explicit IndexAlgebra(const Box& variables, std::vector<std::optional<std::int64_t>> anchors = {},
                        Knowledge knowledge = Knowledge::all);

  const Term& term(int number) const { return terms_[number]; }
  Interval values(Index index) const;

  /// Nothing if that differs between the values of the variables. Shape-generic code must not depend on where the
  /// anchor is, so it gets the answer that is `usual` far from all edges, and the values that are left may be none.
  std::optional<bool> is_inside(Index index, Interval range, std::optional<bool> usual = true);
  /// Terms of different owners are never shared.
  Index remap(graph::Edge edge, Index index, Interval range, int owner = -1);
  /// The computed value `source`, as an index along `dim` inside `range`.
  Index look_up(int source, int dim, Interval range);
  /// The same for an entry of a table.
  Index neighbour(int source, int dim, Interval range);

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
  std::optional<bool> assume_inside(Index index, Interval range, std::optional<bool> usual);
  std::optional<Index> simplify(graph::Edge edge, Index index, Interval range);
  Index intern(const Term& term, int owner = -1);

  std::vector<Term> terms_;
  std::vector<std::optional<std::int64_t>> anchors_;
  Knowledge knowledge_;
  std::map<std::tuple<int, graph::Edge, Index, Interval, int, int, bool>, int> term_numbers_;
  std::vector<Point> points_;
  std::unordered_map<Point, PointId, PointHash> point_numbers_;
};

}  // namespace squall::schedule
