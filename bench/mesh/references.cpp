#include "mesh/references.hpp"

namespace squall::bench {
namespace {

class Entries {
 public:
  explicit Entries(const Connectivity& connectivity)
      : table_(connectivity.table()),
        entries_(table_.data<const std::int32_t>()),
        pitch_(table_.stride(connectivity.slot)) {}
  std::int64_t operator()(std::int64_t row, std::int64_t slot) const { return entries_[slot * pitch_ + row]; }

 private:
  Array table_;
  const std::int32_t* entries_;
  std::int64_t pitch_;
};

/// Each edge moves its flux from one of its cells to the other.
std::vector<double> laplacian(const mesh::Mesh& mesh, const std::vector<double>& u) {
  const Entries cells_of(mesh.e2c);
  const MeshValues length(mesh.edge_length), distance(mesh.dual_edge_length), area(mesh.cell_area);
  std::vector<double> result(u.size());
  for (std::int64_t edge = 0; edge < mesh.num_edges; ++edge) {
    const std::int64_t a = cells_of(edge, 0), b = cells_of(edge, 1);
    const double flux = (u[b] - u[a]) * length(edge) / distance(edge);
    result[a] += flux / area(a);
    result[b] -= flux / area(b);
  }
  return result;
}

}  // namespace

MeshValues::MeshValues(const Array& array) {
  if (array.dtype() == DType::f32) {
    single_ = array.data<const float>();
  } else {
    double_ = array.data<const double>();
  }
  for (const Range& range : array.ranges()) {
    const bool is_element = range.dim == mesh::Vertex || range.dim == mesh::Edge || range.dim == mesh::Cell;
    (is_element ? elements : range.dim == K ? levels : parts) = range.size();
    (is_element ? element_stride_ : range.dim == K ? level_stride_ : part_stride_) = array.stride(range.dim);
  }
}

void MeshValues::set(std::int64_t element, std::int64_t level, std::int64_t part, double value) const {
  if (single_ != nullptr) {
    const_cast<float*>(single_)[offset(element, level, part)] = static_cast<float>(value);
  } else {
    const_cast<double*>(double_)[offset(element, level, part)] = value;
  }
}

std::vector<double> reference::nabla(const mesh::Mesh& mesh, const Arrays& inputs, std::int64_t level,
                                     std::int64_t component) {
  const MeshValues p(inputs[0]), s(inputs[1]), sign(inputs[2]), volume(inputs[3]);
  const Entries end(mesh.e2v), edge_of(mesh.v2e);
  std::vector<double> z(mesh.num_edges), result(mesh.num_vertices);
  for (std::int64_t edge = 0; edge < mesh.num_edges; ++edge)
    z[edge] = (p(end(edge, 0), level) + p(end(edge, 1), level)) / 2 * s(edge, level, component);
  for (std::int64_t vertex = 0; vertex < mesh.num_vertices; ++vertex) {
    for (std::int64_t slot = 0; slot < sign.parts; ++slot) {
      if (const std::int64_t edge = edge_of(vertex, slot); edge >= 0) result[vertex] += sign(vertex, 0, slot) * z[edge];
    }
    result[vertex] /= volume(vertex);
  }
  return result;
}

std::vector<double> reference::biharmonic(const mesh::Mesh& mesh, const Array& input, std::int64_t level) {
  const MeshValues values(input);
  std::vector<double> u(mesh.num_cells);
  for (std::int64_t cell = 0; cell < mesh.num_cells; ++cell) u[cell] = values(cell, level);
  return laplacian(mesh, laplacian(mesh, u));
}

}  // namespace squall::bench
