#include "schedule/min_cut.hpp"

#include <deque>

namespace squall::schedule {

std::set<int> min_vertex_cut(const std::set<int>& starts, const std::map<int, std::vector<int>>& successors) {
  // Maximum flow, with vertex v split into an entrance 2v and an exit 2v + 1 joined by an edge of capacity one.
  constexpr int source = -1;
  constexpr int sink = -2;
  constexpr int unlimited = 1 << 30;
  std::map<int, std::map<int, int>> capacity;
  std::set<int> vertices = starts;
  for (const int start : starts) capacity[source][2 * start] = unlimited;
  for (const auto& [vertex, next] : successors) {
    vertices.insert(next.begin(), next.end());
    for (const int to : next) capacity[2 * vertex + 1][2 * to] = unlimited;
  }
  for (const int vertex : vertices) {
    capacity[2 * vertex][2 * vertex + 1] = 1;
    if (!successors.contains(vertex)) capacity[2 * vertex + 1][sink] = unlimited;
  }

  for (;;) {
    std::map<int, int> reached_from{{source, source}};
    for (std::deque<int> open{source}; !open.empty(); open.pop_front()) {
      for (const auto& [to, left] : capacity[open.front()]) {
        if (left > 0 && reached_from.emplace(to, open.front()).second) open.push_back(to);
      }
    }
    if (!reached_from.contains(sink)) {
      std::erase_if(vertices, [&](int v) { return !reached_from.contains(2 * v) || reached_from.contains(2 * v + 1); });
      return vertices;
    }
    for (int at = sink; at != source; at = reached_from[at]) {
      --capacity[reached_from[at]][at];
      ++capacity[at][reached_from[at]];
    }
  }
}

}  // namespace squall::schedule
