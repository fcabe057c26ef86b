#include "squall/mesh/renumber.hpp"

#include <fmt/format.h>

#include <utility>

#include "mesh/curve.hpp"
#include "mesh/parallel.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::mesh {
namespace {

using Keys = std::vector<std::uint64_t>;

class Positions {
 public:
  Positions(const Array& positions, Dim element)
      : array_(positions.to(Device::cpu())),
        data_(array_.data<const double>()),
        count_(array_.range(element).size()),
        stride_(array_.stride(element)),
        axis_stride_(array_.stride(Xyz)) {}

  Point operator[](std::int64_t element) const {
    const double* x = data_ + element * stride_;
    return {x[0], x[axis_stride_], x[2 * axis_stride_]};
  }

  Curve curve_through(const Surface& surface) const {
    Point least = (*this)[0], greatest = least;
    for (std::int64_t element = 1; element < count_; ++element) {
      const Point point = (*this)[element];
      for (int axis = 0; axis < 2; ++axis) {
        least[axis] = std::min(least[axis], point[axis]);
        greatest[axis] = std::max(greatest[axis], point[axis]);
      }
    }
    return Curve(surface, least, greatest);
  }

  Keys keys_on(const Curve& curve) const {
    Keys keys(count_);
    for_each_index(count_, [&](std::int64_t element) { keys[element] = curve.key((*this)[element]); });
    return keys;
  }

 private:
  Array array_;
  const double* data_;
  std::int64_t count_, stride_, axis_stride_;
};

// The rule for each kind of element: they are sorted by these keys.
Keys vertex_keys(const Mesh& mesh, const Curve& curve) {
  return Positions(mesh.vertex_position, Vertex).keys_on(curve);
}
Keys edge_keys(const Mesh& mesh, const Curve& curve) { return Positions(mesh.edge_position, Edge).keys_on(curve); }
Keys cell_keys(const Mesh& mesh, const Curve& curve) { return Positions(mesh.cell_position, Cell).keys_on(curve); }

Array order_by(const Keys& keys, Dim element, const std::vector<std::int64_t>& bounds) {
  for (std::size_t n = 0; n < bounds.size(); ++n) {
    if (bounds[n] < (n > 0 ? bounds[n - 1] : 0) || bounds[n] > std::ssize(keys))
      throw ArgumentError(fmt::format("renumber: the bounds of the {} zones must rise from 0 to {}, but bound {} is {}",
                                      element.name(), keys.size(), n, bounds[n]));
  }
  return asarray(sorted_order(keys, bounds), {element.range(0, std::ssize(keys))});
}

}  // namespace

Renumbering renumber(Mesh mesh, const Zones& zones) {
  if (mesh.num_cells <= 0) throw ArgumentError("renumber: the mesh has no cells");
  // The edges give the extent, since unused vertices may lie anywhere.
  const Curve curve = Positions(mesh.edge_position, Edge).curve_through(mesh.surface);
  std::array keys{edge_keys(mesh, curve), cell_keys(mesh, curve), vertex_keys(mesh, curve)};
  const std::array elements{Edge, Cell, Vertex};
  const std::array bounds{&zones.edges, &zones.cells, &zones.vertices};
  std::array<Array, 3> orders;
  for_each_task(3, mesh.num_edges, [&](std::int64_t kind) {
    orders[kind] = order_by(std::exchange(keys[kind], {}), elements[kind], *bounds[kind]);
  });
  return permute(std::move(mesh), orders[2], orders[0], orders[1]);
}

}  // namespace squall::mesh
