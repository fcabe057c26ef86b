#include "mesh/cases.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "mesh/references.hpp"

namespace squall::bench {
namespace {

using mesh::Cell;
using mesh::Edge;
using mesh::Vertex;
using Kind = MeshCase::Program;
using Order = MeshCase::Order;

Field nabla(Field p, Field s, Field sign, Field volume, const Connectivity& e2v, const Connectivity& v2e) {
  const Field z = sum(p(e2v), e2v.slot) / 2 * s;
  return sum(sign * z(v2e), v2e.slot) / volume;
}

Field biharmonic(Field u, const mesh::Fields& on) { return mesh::laplacian(mesh::laplacian(u, on), on); }

mesh::Mesh make_mesh(const MeshCase& test) {
  mesh::Mesh made = test.program == Kind::nabla ? mesh::lattice(test.size, test.size) : mesh::icosahedral(test.size);
  if (test.order != Order::as_generated) made = shuffled(std::move(made));
  return test.order == Order::renumbered ? mesh::renumber(made).mesh : made;
}

/// Rows of elements are aligned, and columns of levels lie without gaps, as in the models that have each layout.
Array make_array(const MeshCase& test, const std::vector<Range>& ranges, Device device) {
  return empty(test.dtype, ranges, device, test.has_levels_fastest ? Padding::none : Padding::aligned_rows);
}

std::vector<Range> with_levels(const MeshCase& test, const Range& elements, bool is_vector) {
  std::vector ranges{K.range(0, test.levels), elements};
  if (test.has_levels_fastest) std::swap(ranges[0], ranges[1]);
  if (is_vector) ranges.insert(ranges.begin(), Xy.range(0, 2));
  return ranges;
}

Array random_input(const MeshCase& test, const std::vector<Range>& ranges, int seed, double low, double high) {
  Array array = make_array(test, ranges, Device::cpu());
  const MeshValues values(array);
#pragma omp parallel for collapse(2)
  for (std::int64_t level = 0; level < values.levels; ++level) {
    for (std::int64_t part = 0; part < values.parts; ++part) {
      for (std::int64_t element = 0; element < values.elements; ++element)
        values.set(element, level, part,
                   low + (high - low) * noise(seed, element % 4096, element / 4096, level * 8 + part));
    }
  }
  return array;
}

}  // namespace

std::vector<MeshCase> mesh_cases() {
  std::vector<MeshCase> cases;
  const auto add = [&](const std::string& name, MeshCase test) {
    for (const DType dtype : {DType::f32, DType::f64}) {
      test.name = name + "/" + std::string(name_of(dtype));
      test.dtype = dtype;
      cases.push_back(test);
    }
  };
  const auto on_lattice = [](Order order, bool has_levels_fastest = false, const char* choices = "") {
    return MeshCase{"", Kind::nabla, {}, 1024, 80, order, has_levels_fastest, choices};
  };
  add("mesh/nabla", on_lattice(Order::as_generated));
  add("mesh/nabla-shuffled", on_lattice(Order::shuffled));
  add("mesh/nabla-renumbered", on_lattice(Order::renumbered));
  add("mesh/nabla-levels-fastest", on_lattice(Order::as_generated, true));
  add("mesh/nabla-renumbered-levels-fastest", on_lattice(Order::renumbered, true));
  add("mesh/biharmonic", {"", Kind::biharmonic, {}, 256, 80});
  add("mesh/biharmonic-levels-fastest", {"", Kind::biharmonic, {}, 256, 80, Order::as_generated, true});
  add("generic/nabla", on_lattice(Order::as_generated, false, "generic=1"));
  return cases;
}

mesh::Mesh shuffled(mesh::Mesh ordered) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): every run has the same mesh
  const auto order = [&](Dim dim, std::int64_t count) {
    std::vector<std::int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin(), numbers.end(), random);
    return asarray(std::move(numbers), {dim.range(0, count)});
  };
  const std::array orders{order(Vertex, ordered.num_vertices), order(Edge, ordered.num_edges),
                          order(Cell, ordered.num_cells)};
  return mesh::permute(std::move(ordered), orders[0], orders[1], orders[2]).mesh;
}

MeshWork::MeshWork(const MeshCase& test, Device device) : mesh(make_mesh(test)), test_(test), device_(device) {
  const Range vertices = Vertex.range(0, mesh.num_vertices), cells = Cell.range(0, mesh.num_cells);
  if (test.program == Kind::nabla) {
    inputs = {random_input(test, with_levels(test, vertices, false), 1, 0, 1),
              random_input(test, with_levels(test, Edge.range(0, mesh.num_edges), true), 2, -1, 1),
              random_input(test, {mesh.v2e.table().range(mesh.v2e.slot), vertices}, 3, -1, 1),
              random_input(test, {vertices}, 4, 1, 2)};
  } else {
    inputs = {random_input(test, with_levels(test, cells, false), 1, 0, 1)};
  }
  for (const Array& input : inputs) {
    if (!device.is_gpu()) {
      placed.push_back(input);
      continue;
    }
    copy(placed.emplace_back(make_array(test, {input.ranges().begin(), input.ranges().end()}, device)), input);
  }
  const bool is_nabla = test.program == Kind::nabla;
  output = make_array(test, with_levels(test, is_nabla ? vertices : cells, is_nabla), device);
  fill(output, std::nan(""));  // a point that is never written then fails the check
}

Runner MeshWork::make_runner() const {
  if (test_.program == Kind::biharmonic) {
    const auto program = jit("biharmonic", biharmonic);
    const mesh::Mesh there = mesh.to(device_);
    return {[=](const Arrays& out, const Arrays& in) { program.into(out, in[0], there); },
            [=](const Arrays& out, const Arrays& in) { return program.explain_into(out, in[0], there); }};
  }
  const auto program = jit("nabla", nabla);
  const Connectivity e2v = mesh.e2v, v2e = mesh.v2e;
  return {[=](const Arrays& out, const Arrays& in) { program.into(out, in[0], in[1], in[2], in[3], e2v, v2e); },
          [=](const Arrays& out, const Arrays& in) {
            return program.explain_into(out, in[0], in[1], in[2], in[3], e2v, v2e);
          }};
}

bool MeshWork::agrees(const Array& result) const {
  const Array on_host = result.to(Device::cpu());
  const MeshValues got(on_host);
  double largest = 0, worst = 0;
#pragma omp parallel for reduction(max : largest, worst)
  for (std::int64_t level = 0; level < test_.levels; ++level) {
    for (std::int64_t part = 0; part < got.parts; ++part) {
      const std::vector<double> wanted = test_.program == Kind::nabla ? reference::nabla(mesh, inputs, level, part)
                                                                      : reference::biharmonic(mesh, inputs[0], level);
      for (std::int64_t element = 0; element < std::ssize(wanted); ++element) {
        const double error = std::abs(got(element, level, part) - wanted[element]);
        largest = std::max(largest, std::abs(wanted[element]));
        worst = std::max(worst, std::isfinite(error) ? error : HUGE_VAL);
      }
    }
  }
  return worst <= tolerance_of(result.dtype()) * largest;
}

std::int64_t MeshWork::least_bytes() const {
  std::int64_t values = output.size();
  for (const Array& input : inputs) values += input.size();
  const bool is_nabla = test_.program == Kind::nabla;
  if (!is_nabla) values += mesh.num_cells + mesh.num_edges;  // areas, and the ratios of lengths
  const std::int64_t indices = (is_nabla ? mesh.v2e : mesh.c2e).table().size() + 2 * mesh.num_edges;
  return values * size_of(test_.dtype) + 4 * indices;
}

}  // namespace squall::bench
