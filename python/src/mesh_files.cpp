#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "gil.hpp"
#include "mesh.hpp"
#include "mesh/conventions.hpp"
#include "mesh_report.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;
using Sizes = std::vector<std::pair<std::string, std::int64_t>>;

mesh::Attributes attributes_of(nb::handle pair) {
  mesh::Attributes attributes;
  attributes.texts = nb::cast<decltype(attributes.texts)>(pair[0]);
  attributes.numbers = nb::cast<decltype(attributes.numbers)>(pair[1]);
  return attributes;
}

/// Over a `squall.mesh._files._Dataset`. It is made with the GIL, and read without.
class PythonDataset final : public mesh::Dataset {
 public:
  explicit PythonDataset(nb::handle source) : source_(source) {
    attributes = attributes_of(source.attr("attributes"));
    for (const nb::handle header : source.attr("headers")) {
      std::vector<Range> ranges;
      for (const auto& [name, size] : nb::cast<Sizes>(header[1])) ranges.push_back(Dim(name).range(0, size));
      variables.push_back(
          {nb::cast<std::string>(header[0]), ranges, attributes_of(header[2]), nb::cast<int>(header[3])});
    }
  }

  void read(const mesh::Header& variable, std::span<const Range> box, std::span<double> values) const override {
    std::vector<std::pair<std::int64_t, std::int64_t>> ends;
    for (const Range& range : box) ends.emplace_back(range.begin, range.end);
    const WithGil held;
    const auto given = nb::cast<nb::ndarray<const double, nb::ndim<1>, nb::c_contig>>(
        call(source_.attr("read"), &variable - variables.data(), ends));
    if (given.size() != values.size()) throw FileError(variable.name + " has changed its shape");
    std::copy_n(given.data(), values.size(), values.begin());
  }

 private:
  nb::handle source_;
};

template <class Action>
auto with_dataset(nb::handle source, Action action) {
  const PythonDataset dataset(source);
  const WithoutGil released;
  return action(dataset);
}

}  // namespace

void bind_mesh_files(nb::module_& module) {
  module.def(
      "read_mesh", [](nb::handle source) { return wrap_mesh(with_dataset(source, mesh::read_dataset)); }, "dataset"_a);
  module.def(
      "read_zones",
      [](nb::handle source) {
        const mesh::Zones zones = with_dataset(source, mesh::find_zones);
        return std::tuple{zones.vertices, zones.edges, zones.cells};
      },
      "dataset"_a);
  module.def(
      "report_mesh",
      [](nb::handle source, const nb::bytes& path, bool as_json) {
        const std::string name(path.c_str(), path.size());
        const std::string report = with_dataset(source, [&](const mesh::Dataset& dataset) {
          return apps::report_mesh(name, mesh::read_dataset(dataset), as_json);
        });
        return nb::bytes(report.data(), report.size());
      },
      "dataset"_a, "path"_a, "as_json"_a);
}

}  // namespace squall::python
