#pragma once

#include <map>
#include <set>
#include <vector>

namespace squall::schedule {

/// A directed graph whose vertices are small numbers, with a capacity on each edge.
class Network {
 public:
  static constexpr int source = 0, sink = 1, unlimited = 1 << 29;

  void connect(int from, int to, int capacity);

  /// By vertex: whether it is on the source's side of a least cut. Of several it gives the one nearest to the source.
  std::vector<bool> cut();

 private:
  /// Edge e is the reverse of e ^ 1.
  struct Edge {
    int to, left;
  };
  std::vector<int> distances() const;
  void saturate_shortest_paths(std::vector<int>& distance);

  std::vector<Edge> edges_;
  std::vector<std::vector<int>> leaving_{2};
};

/// The fewest vertices that separate `starts` from the vertices without an entry in `successors`.
/// Of several such sets it gives the one nearest to `starts`.
std::set<int> min_vertex_cut(const std::set<int>& starts, const std::map<int, std::vector<int>>& successors);

}  // namespace squall::schedule
