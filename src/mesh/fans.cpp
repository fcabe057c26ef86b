#include "mesh/fans.hpp"

#include <fmt/format.h>

#include <atomic>
#include <bitset>
#include <memory>
#include <optional>
#include <span>

#include "mesh/cells.hpp"
#include "mesh/parallel.hpp"
#include "mesh/surface.hpp"
#include "runtime/cpu.hpp"
#include "runtime/huge_pages.hpp"
#include "squall/core/error.hpp"

namespace squall::mesh {
namespace {

/// A cell at one of its vertices. Seen from there, it reaches anticlockwise from the vertex `next` to `previous`.
struct Corner {
  std::int32_t cell, next, previous;
  bool touches(std::int32_t vertex) const { return next == vertex || previous == vertex; }
};

[[noreturn]] void refuse_crowded(const Table& c2v, std::int64_t vertex) {
  throw ArgumentError(fmt::format("{}: vertex {} has more than {} edges, the limit", c2v.name, vertex, max_slots));
}

/// All corners, sorted by vertex with a counting sort.
class Corners {
 public:
  Corners(const Table& c2v, std::int64_t vertices) : starts_(runtime::huge_vector<std::int64_t>(vertices + 1)) {
    std::vector<std::uint8_t> counts(vertices);
    for (const std::int32_t vertex : c2v.entries)
      if (vertex >= 0 && ++counts[vertex] > max_slots) refuse_crowded(c2v, vertex);
    // Each vertex's start is kept one place late, where filling moves it on to that of the next.
    std::int64_t total = 0;
    for (std::int64_t vertex = 0; vertex < vertices; total += counts[vertex++]) starts_[vertex + 1] = total;
    corners_ = std::make_unique_for_overwrite<Corner[]>(total);
    runtime::prefer_huge_pages(corners_.get(), total * sizeof(Corner));
    // Each thread reads all cells, and places the corners of its own vertices. The placing is what takes time.
    const std::int64_t parts = std::min(runtime::cpu::thread_count(), 8);
    for_each_task(parts, c2v.rows,
                  [&](std::int64_t part) { place(c2v, vertices * part / parts, vertices * (part + 1) / parts); });
  }

  std::span<const Corner> at(std::int64_t vertex) const {
    return {corners_.get() + starts_[vertex], corners_.get() + starts_[vertex + 1]};
  }

 private:
  void place(const Table& c2v, std::int64_t begin, std::int64_t end) {
    struct Found {
      std::int32_t vertex;
      Corner corner;
    };
    std::vector<Found> found(batch_rows * c2v.width + 1);
    for (std::int64_t first = 0; first < c2v.rows; first += batch_rows) {
      std::int64_t own = 0;
      for (std::int64_t cell = first; cell < std::min(first + batch_rows, c2v.rows); ++cell) {
        const int count = count_present(c2v, cell);
        for (int slot = 0; slot < count; ++slot) {
          const std::int32_t vertex = c2v.at(cell, slot), next = c2v.at(cell, slot + 1 < count ? slot + 1 : 0);
          found[own] = {vertex, {static_cast<std::int32_t>(cell), next, c2v.at(cell, slot > 0 ? slot - 1 : count - 1)}};
          own += static_cast<int>(vertex >= begin) & static_cast<int>(vertex < end);
        }
      }
      for (std::int64_t n = 0; n < own; ++n) fetch(&starts_[found[n].vertex + 1]);
      for (std::int64_t n = 0; n < own; ++n) fetch(&corners_[starts_[found[n].vertex + 1]]);
      for (std::int64_t n = 0; n < own; ++n) corners_[starts_[found[n].vertex + 1]++] = found[n].corner;
    }
  }

  /// The cache misses of this many cells overlap.
  static constexpr std::int64_t batch_rows = 128;

  std::vector<std::int64_t> starts_;
  std::unique_ptr<Corner[]> corners_;
};

[[noreturn]] void refuse_shared(const Table& c2v, std::int64_t vertex, std::int32_t other,
                                std::span<const Corner> all) {
  std::vector<std::int32_t> cells;
  for (const Corner& corner : all)
    if (corner.touches(other)) cells.push_back(corner.cell);
  throw ArgumentError(
      fmt::format("{}: the edge between the vertices {} and {} is in the rows {}, but an edge has at "
                  "most two cells",
                  c2v.name, vertex, other, fmt::join(cells, ", ")));
}

/// The most edges that a vertex has, or nothing if two cells run along an edge in the same direction.
std::optional<int> count_slots(const Table& c2v, const Corners& corners, std::int64_t vertices) {
  std::vector<std::uint8_t> degrees(vertices);
  std::atomic<bool> disagree = false;
  for_each_index(vertices, [&](std::int64_t vertex) {
    const std::span<const Corner> all = corners.at(vertex);
    int edges_at_vertex = static_cast<int>(all.size());
    for (const Corner& corner : all) {
      int same = 0, before = 0, after = 0;
      for (const Corner& other : all) {
        same += (other.next == corner.next) + (other.previous == corner.previous);
        before += other.previous == corner.next;
        after += other.next == corner.previous;
      }
      edges_at_vertex += after == 0;
      if (same == 2 && before <= 1 && after <= 1) continue;
      disagree = true;
      for (const std::int32_t end : {corner.next, corner.previous})
        if (std::count_if(all.begin(), all.end(), [&](const Corner& other) { return other.touches(end); }) > 2)
          refuse_shared(c2v, vertex, end, all);
    }
    if (edges_at_vertex > max_slots) refuse_crowded(c2v, vertex);
    degrees[vertex] = edges_at_vertex;
  });
  if (disagree) return std::nullopt;
  return *std::max_element(degrees.begin(), degrees.end());
}

/// Turns cells so that neighbours agree, and each connected piece has a positive area.
void wind_alike(Description& description, const Corners& corners, std::vector<std::string>& warnings) {
  Table& c2v = description.c2v;
  std::vector<std::int8_t> ways(c2v.rows);
  std::vector<std::int32_t> piece;
  for (std::int64_t seed = 0; seed < c2v.rows; ++seed) {
    if (ways[seed] != 0) continue;
    ways[seed] = 1;
    piece.assign(1, static_cast<std::int32_t>(seed));
    double area = 0;
    for (std::size_t done = 0; done < piece.size(); ++done) {
      const std::int32_t cell = piece[done];
      area += ways[cell] * measure_cell(description, cell).area;
      const int count = count_present(c2v, cell);
      for (int slot = 0; slot < count; ++slot) {
        const std::int32_t next = c2v.at(cell, (slot + 1) % count);
        for (const Corner& other : corners.at(c2v.at(cell, slot))) {
          if (other.cell == cell || !other.touches(next)) continue;
          const int way = other.next == next ? -ways[cell] : ways[cell];
          if (ways[other.cell] == -way)
            throw ArgumentError(fmt::format("{}: the rows {} and {} close a twisted band, which no sphere or plane has",
                                            c2v.name, cell, other.cell));
          if (ways[other.cell] == 0) piece.push_back(other.cell);
          ways[other.cell] = static_cast<std::int8_t>(way);
        }
      }
    }
    if (area < 0)
      for (const std::int32_t cell : piece) ways[cell] = static_cast<std::int8_t>(-ways[cell]);
  }
  for (std::int64_t cell = 0; cell < c2v.rows; ++cell)
    if (ways[cell] < 0) reverse_cell(c2v, cell);
  warnings.push_back(fmt::format("{}: {} of the cells, first row {}, are flat or folded over their neighbours",
                                 c2v.name, std::count(ways.begin(), ways.end(), -1),
                                 std::find(ways.begin(), ways.end(), -1) - ways.begin()));
}

void order_around(const Description& description, std::int64_t vertex, std::span<const Corner> all, Fans& fans) {
  const int count = static_cast<int>(all.size());
  const auto find = [&](std::int32_t Corner::*end, std::int32_t other) {
    int found = count;
    for (int corner = 0; corner < count; ++corner) found = all[corner].*end == other ? corner : found;
    return found;
  };
  // A fan that is not closed must start at its gap. Several of them meet where the boundary is pinched.
  std::array<int, max_slots> starts;
  int open = 0;
  for (int corner = 0; corner < count; ++corner)
    if (find(&Corner::previous, all[corner].next) == count) starts[open++] = corner;
  if (open > 2) {
    const Point& here = description.vertices[vertex];
    const auto axes = axes_at(description.surface, here);
    const auto angle = [&](int corner) {
      const Point way = offset(description.surface, here, description.vertices[all[corner].next]);
      return std::pair{std::atan2(dot(way, axes.second), dot(way, axes.first)), corner};
    };
    std::sort(starts.begin(), starts.begin() + open, [&](int a, int b) { return angle(a) < angle(b); });
  }
  std::bitset<max_slots> used;
  int slot = 0;
  const auto follow = [&](int corner) {
    while (!used[corner]) {
      used[corner] = true;
      fans.v2v.at(vertex, slot) = all[corner].next;
      fans.v2c.at(vertex, slot++) = all[corner].cell;
      const std::int32_t end = all[corner].previous;
      corner = find(&Corner::next, end);
      if (corner == count) {
        fans.v2v.at(vertex, slot++) = end;
        return;
      }
    }
  };
  for (int fan = 0; fan < open; ++fan) follow(starts[fan]);
  if (open == 0 && count > 0) follow(0);
  if (static_cast<int>(used.count()) < count)
    throw ArgumentError(
        fmt::format("{}: the cells at vertex {} overlap, since some of them close a ring without the rest",
                    description.c2v.name, vertex));
}

}  // namespace

Fans find_fans(Description& description, std::vector<std::string>& warnings) {
  const std::int64_t vertices = std::ssize(description.vertices);
  const Corners corners(description.c2v, vertices);
  const std::optional<int> width = count_slots(description.c2v, corners, vertices);
  if (!width) {
    wind_alike(description, corners, warnings);
    return find_fans(description, warnings);
  }
  Fans fans;
  make_absent({&fans.v2v, &fans.v2c}, vertices, *width);
  for_each_index(vertices, [&](std::int64_t vertex) { order_around(description, vertex, corners.at(vertex), fans); });
  return fans;
}

}  // namespace squall::mesh
