#include "mesh/topology.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "mesh/cells.hpp"
#include "mesh/fans.hpp"
#include "mesh/parallel.hpp"

namespace squall::mesh {
namespace {

/// -1 if the row lacks `entry`. It has no early exit, so that the loads of several rows overlap.
int slot_of(const Table& table, std::int64_t row, std::int32_t entry) {
  int found = -1;
  for (int slot = 0; slot < table.width; ++slot) found = table.at(row, slot) == entry ? slot : found;
  return found;
}

/// An edge belongs to its lower vertex. This gives the number of each vertex's first edge, and then their count.
std::vector<std::int64_t> first_edges(const Table& v2v) {
  std::vector<std::int64_t> firsts(v2v.rows + 1);
  for_each_index(v2v.rows, [&](std::int64_t vertex) {
    for (int slot = 0; slot < v2v.width; ++slot) firsts[vertex + 1] += v2v.at(vertex, slot) > vertex;
  });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  return firsts;
}

void number_edges(Topology& tables, const std::vector<std::int64_t>& firsts) {
  const Table& v2v = tables.v2v;
  tables.e2v = absent_table(firsts.back(), 2);
  const auto look_ahead = [&](std::int64_t vertex) {
    fetch_neighbours(v2v, vertex, v2v);
    fetch_neighbours(v2v, vertex, tables.v2e);
  };
  for_each_index(v2v.rows, look_ahead, [&](std::int64_t vertex) {
    auto edge = static_cast<std::int32_t>(firsts[vertex]);
    for (int slot = 0; slot < v2v.width; ++slot) {
      const std::int32_t other = v2v.at(vertex, slot);
      if (other <= vertex) continue;
      tables.e2v.at(edge, 0) = static_cast<std::int32_t>(vertex);
      tables.e2v.at(edge, 1) = other;
      tables.v2e.at(vertex, slot) = edge;
      tables.v2e.at(other, slot_of(v2v, other, static_cast<std::int32_t>(vertex))) = edge++;
    }
  });
}

std::string shape_problem(const Table& table, std::int64_t edges) {
  if (table.rows == edges && table.width == 2) return "";
  return fmt::format("it has {} rows of {}, but there are {} edges", table.rows, table.width, edges);
}

/// Fills `v2e` from the given edges, or says what is wrong with them.
std::string adopt_edges(Topology& tables, const Table& e2v, std::int64_t edges) {
  if (std::string problem = shape_problem(e2v, edges); !problem.empty()) return problem;
  const auto is_vertex = [&](std::int32_t entry) { return entry >= 0 && entry < tables.v2v.rows; };
  const auto joins_vertices = [&](std::int64_t edge) { return is_vertex(e2v.at(edge, 0)) && is_vertex(e2v.at(edge, 1)); };
  for (std::int64_t edge = 0; edge < edges; ++edge) {
    if (const std::int64_t later = edge + steps_ahead; later < edges && joins_vertices(later))
      for (const Table* table : {&tables.v2v, &tables.v2e}) fetch_neighbours(e2v, later, *table);
    const std::int32_t from = e2v.at(edge, 0), to = e2v.at(edge, 1);
    const int slot = joins_vertices(edge) ? slot_of(tables.v2v, from, to) : -1;
    if (slot < 0) return fmt::format("row {} joins the vertices {} and {}, which no cell does", edge, from, to);
    if (tables.v2e.at(from, slot) >= 0) return fmt::format("row {} repeats row {}", edge, tables.v2e.at(from, slot));
    tables.v2e.at(from, slot) = tables.v2e.at(to, slot_of(tables.v2v, to, from)) = static_cast<std::int32_t>(edge);
  }
  return "";
}

/// Fills `c2e` and `c2c`, and `e2c` with the left cell first.
void link_cells(Topology& tables, const Table& c2v) {
  tables.c2e = absent_table(c2v.rows, c2v.width);
  tables.c2c = absent_table(c2v.rows, c2v.width);
  tables.e2c = absent_table(tables.e2v.rows, 2);
  const auto look_ahead = [&](std::int64_t vertex) {
    for (const Table* table : {&c2v, &std::as_const(tables).c2e, &std::as_const(tables).c2c})
      fetch_neighbours(tables.v2c, vertex, *table);
    for (const Table* table : {&tables.e2v, &tables.e2c}) fetch_neighbours(tables.v2e, vertex, *table);
  };
  for_each_index(tables.v2v.rows, look_ahead, [&](std::int64_t vertex) {
    const int count = count_present(tables.v2v, vertex);
    for (int slot = 0; slot < count; ++slot) {
      const std::int32_t edge = tables.v2e.at(vertex, slot), left = tables.v2c.at(vertex, slot);
      if (left < 0) continue;
      tables.e2c.at(edge, tables.e2v.at(edge, 0) == vertex ? 0 : 1) = left;
      const int side = slot_of(c2v, left, static_cast<std::int32_t>(vertex));
      tables.c2e.at(left, side) = edge;
      tables.c2c.at(left, side) = tables.v2c.at(vertex, slot > 0 ? slot - 1 : count - 1);
    }
  });
}

std::string sides_problem(const Table& given, const Table& derived) {
  if (std::string problem = shape_problem(given, derived.rows); !problem.empty()) return problem;
  for (std::int64_t edge = 0; edge < derived.rows; ++edge)
    if (std::minmax({given.at(edge, 0), given.at(edge, 1)}) != std::minmax({derived.at(edge, 0), derived.at(edge, 1)}))
      return fmt::format("row {} has the cells {} and {}, but that edge lies between {} and {}", edge,
                         given.at(edge, 0), given.at(edge, 1), derived.at(edge, 0), derived.at(edge, 1));
  return "";
}

/// Puts the cells of each edge in the given order. Without one, a lone cell comes first.
void order_sides(Topology& tables, const Table& given) {
  Table& e2c = tables.e2c;
  tables.turn.assign(e2c.rows, 1);
  for_each_index(e2c.rows, [&](std::int64_t edge) {
    if (given.is_given() ? given.at(edge, 0) == e2c.at(edge, 0) : e2c.at(edge, 0) >= 0) return;
    std::swap(e2c.at(edge, 0), e2c.at(edge, 1));
    tables.turn[edge] = -1;
  });
}

}  // namespace

Topology derive_topology(Description& description, std::vector<std::string>& warnings) {
  Fans fans = find_fans(description, warnings);
  Topology tables;
  tables.v2v = std::move(fans.v2v);
  tables.v2c = std::move(fans.v2c);
  tables.v2e = absent_table(tables.v2v.rows, tables.v2v.width);
  const std::vector<std::int64_t> firsts = first_edges(tables.v2v);
  check_count(static_cast<double>(firsts.back()), "edges");

  const auto accept = [&](Table& table, const char* usual_name, const std::string& problem) {
    if (problem.empty()) return true;
    warnings.push_back(fmt::format("{} does not agree with {}, and was rebuilt: {}",
                                   table.name.empty() ? usual_name : table.name, description.c2v.name, problem));
    table = {};
    return false;
  };
  Table e2v = std::exchange(description.e2v, {}), e2c = std::exchange(description.e2c, {});
  tables.keeps_edges = e2v.is_given() && accept(e2v, "e2v", adopt_edges(tables, e2v, firsts.back()));
  if (tables.keeps_edges) {
    tables.e2v = std::move(e2v);
  } else {
    number_edges(tables, firsts);
  }
  link_cells(tables, description.c2v);
  if (e2c.is_given())
    accept(e2c, "e2c", tables.keeps_edges ? sides_problem(e2c, tables.e2c) : "the edges have new numbers");
  order_sides(tables, e2c);
  return tables;
}

}  // namespace squall::mesh
