// Maximum flow by Dinic's method.
#include "schedule/min_cut.hpp"

#include <algorithm>

namespace squall::schedule {

void Network::connect(int from, int to, int capacity) {
  leaving_.resize(std::max<std::size_t>(leaving_.size(), std::max(from, to) + 1));
  for (const auto& [start, edge] : {std::pair(from, Edge{to, capacity}), std::pair(to, Edge{from, 0})}) {
    leaving_[start].push_back(static_cast<int>(edges_.size()));
    edges_.push_back(edge);
  }
}

std::vector<int> Network::distances() const {
  std::vector<int> distance(leaving_.size(), -1), reached{source};
  distance[source] = 0;
  for (std::size_t n = 0; n < reached.size(); ++n) {
    for (const int edge : leaving_[reached[n]]) {
      const auto [to, left] = edges_[edge];
      if (left == 0 || distance[to] >= 0) continue;
      distance[to] = distance[reached[n]] + 1;
      reached.push_back(to);
    }
  }
  return distance;
}

void Network::saturate_shortest_paths(std::vector<int>& distance) {
  std::vector<std::size_t> tried(leaving_.size());
  for (std::vector<int> path; distance[source] == 0;) {
    const int at = path.empty() ? source : edges_[path.back()].to;
    if (at == sink) {
      int flow = unlimited;
      for (const int edge : path) flow = std::min(flow, edges_[edge].left);
      for (const int edge : path) {
        edges_[edge].left -= flow;
        edges_[edge ^ 1].left += flow;
      }
      path.clear();
    } else if (tried[at] == leaving_[at].size()) {
      distance[at] = -1;
      if (!path.empty()) path.pop_back();
    } else if (const int edge = leaving_[at][tried[at]];
               edges_[edge].left > 0 && distance[edges_[edge].to] == distance[at] + 1) {
      path.push_back(edge);
    } else {
      ++tried[at];
    }
  }
}

std::vector<bool> Network::cut() {
  std::vector<int> distance = distances();
  for (; distance[sink] >= 0; distance = distances()) saturate_shortest_paths(distance);
  std::vector<bool> is_near(distance.size());
  for (std::size_t vertex = 0; vertex < distance.size(); ++vertex) is_near[vertex] = distance[vertex] >= 0;
  return is_near;
}

std::set<int> min_vertex_cut(const std::set<int>& starts, const std::map<int, std::vector<int>>& successors) {
  const auto entrance = [](int vertex) { return 2 * vertex + 2; };
  const auto exit = [](int vertex) { return 2 * vertex + 3; };
  Network network;
  std::set<int> vertices = starts;
  for (const int start : starts) network.connect(Network::source, entrance(start), Network::unlimited);
  for (const auto& [vertex, next] : successors) {
    vertices.insert(next.begin(), next.end());
    for (const int to : next) network.connect(exit(vertex), entrance(to), Network::unlimited);
  }
  for (const int vertex : vertices) {
    network.connect(entrance(vertex), exit(vertex), 1);
    if (!successors.contains(vertex)) network.connect(exit(vertex), Network::sink, Network::unlimited);
  }
  const std::vector<bool> is_near = network.cut();
  std::erase_if(vertices, [&](int vertex) { return !is_near[entrance(vertex)] || is_near[exit(vertex)]; });
  return vertices;
}

}  // namespace squall::schedule
