#include <fmt/format.h>

#include <functional>

#include "core/shape.hpp"
#include "mesh/indices.hpp"
#include "mesh/parallel.hpp"
#include "squall/core/error.hpp"
#include "squall/mesh/renumber.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::mesh {
namespace {

/// These loops do so little for each entry that they must ask further ahead than others.
constexpr std::int64_t entries_ahead = 96;

Permutation checked(const Array& given, const Range& elements) {
  const std::string name = fmt::format("permute: {}_order", elements.dim.name());
  if (given.rank() != 1 || given.ranges()[0] != elements) {
    throw ArgumentError(fmt::format("{} must cover {}, but covers {}", name, core::describe(std::span(&elements, 1)),
                                    core::describe(given.ranges())));
  }
  const Array order = asarray(read_indices(given, name), {elements}), inverse = empty(DType::i32, {elements});
  const std::int32_t* old_of = order.data<std::int32_t>();
  std::int32_t* new_of = inverse.data<std::int32_t>();
  std::fill_n(new_of, elements.end, -1);
  for (std::int32_t n = 0; n < elements.end; ++n) {
    const std::int32_t old = old_of[n];
    if (old < 0 || old >= elements.end)
      throw ArgumentError(fmt::format("{}: entry {} is {}, which is not in [0, {})", name, n, old, elements.end));
    if (new_of[old] >= 0)
      throw ArgumentError(fmt::format("{}: the entries {} and {} are both {}", name, new_of[old], n, old));
    new_of[old] = n;
  }
  return {order, inverse};
}

/// A CPU array with its elements in a new order, and fastest in memory. It goes plane by plane, since one plane may
/// fit in the cache.
template <class T>
Array gathered(const Array& array, const Array& order) {
  const Range elements = order.ranges()[0];
  std::vector<Range> ranges{elements};
  if (array.rank() == 2) ranges.insert(ranges.begin(), array.ranges()[array.ranges()[0].dim == elements.dim ? 1 : 0]);
  if (array.rank() > 2 || array.range(elements.dim) != elements)
    throw ArgumentError(fmt::format("permute: a part of the mesh covers {}", core::describe(array.ranges())));
  Array result = empty(dtype_of<T>, ranges);
  const std::int32_t* old_of = order.data<std::int32_t>();
  const std::int64_t stride = array.stride(elements.dim);
  for (std::int64_t plane = 0; plane < result.size() / elements.end; ++plane) {
    const T* from = array.data<const T>() + plane * array.stride(ranges[0].dim);
    T* to = result.data<T>() + plane * elements.end;
    for (std::int64_t n = 0, last = elements.end - 1; n <= last; ++n) {
      fetch(from + old_of[std::min(n + entries_ahead, last)] * stride);
      to[n] = from[old_of[n] * stride];
    }
  }
  return result;
}

class Mover {
 public:
  explicit Mover(const Renumbering& result) : kinds_{&result.vertices, &result.edges, &result.cells} {}

  Array operator()(const Array& array) const {
    for (const Permutation* kind : kinds_) {
      if (!array.has(kind->order.ranges()[0].dim)) continue;
      const auto gather = array.dtype() == DType::i8 ? gathered<std::int8_t> : gathered<double>;
      return gather(array, kind->order);
    }
    return array;
  }

  Connectivity operator()(const Connectivity& connectivity) const {
    const Array table = gathered<std::int32_t>(connectivity.table(), of(connectivity.from).order);
    const Array& inverse = of(connectivity.to).inverse;
    std::int32_t* entries = table.data<std::int32_t>();
    const std::int32_t* new_of = inverse.data<std::int32_t>();
    for (std::int64_t n = 0, last = table.size() - 1, count = inverse.size(); n <= last; ++n) {
      fetch(new_of + std::max(entries[std::min(n + entries_ahead, last)], 0));
      if (entries[n] >= 0 && entries[n] < count) entries[n] = new_of[entries[n]];
    }
    return {table, connectivity.from, inverse.ranges()[0]};
  }

 private:
  const Permutation& of(Dim element) const { return *kinds_[element == Vertex ? 0 : element == Edge ? 1 : 2]; }

  std::array<const Permutation*, 3> kinds_;
};

}  // namespace

Renumbering permute(Mesh mesh, const Array& vertex_order, const Array& edge_order, const Array& cell_order) {
  if (mesh.num_cells <= 0) throw ArgumentError("permute: the mesh has no cells");
  const Device device = mesh.cell_area.device();
  Renumbering result{{}, checked(vertex_order, Vertex.range(0, mesh.num_vertices)),
                     checked(edge_order, Edge.range(0, mesh.num_edges)),
                     checked(cell_order, Cell.range(0, mesh.num_cells))};
  mesh = mesh.to(Device::cpu());
  Connectivity& stencil = mesh.internal.stencil;
  const bool shares_table = stencil.table().data<const std::int32_t>() == mesh.v2c.table().data<const std::int32_t>();
  // Each part replaces the old one at once, so a mesh that was moved here is never held twice.
  const Mover move(result);
  std::vector<std::function<void()>> moves;
  const auto add = [&](const char*, auto& part) {
    if (!shares_table || static_cast<void*>(&part) != &stencil) moves.emplace_back([&] { part = move(part); });
  };
  detail::for_each_mesh_part(add, mesh);
  for_each_task(std::ssize(moves), mesh.num_edges, [&](std::int64_t task) { moves[task](); });
  if (shares_table) stencil = mesh.v2c;
  result.mesh = mesh.to(device);
  for (Permutation* kind : {&result.vertices, &result.edges, &result.cells})
    *kind = {kind->order.to(device), kind->inverse.to(device)};
  return result;
}

}  // namespace squall::mesh
