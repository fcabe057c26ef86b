#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "nufft/request.hpp"
#include "squall/nufft/inverse.hpp"
#include "streams.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;
using Handles = std::vector<const Handle*>;

/// None stands for an Array that is not given.
std::vector<Array> arrays_of(const Handles& handles, Placement& placement) {
  std::vector<Array> arrays;
  for (const Handle* handle : handles) {
    if (handle != nullptr) placement.add(*handle);
    arrays.push_back(handle != nullptr ? handle->array : Array());
  }
  return arrays;
}

/// Calls a map with `out` if there is one.
nb::object apply_map(const Handle& data, const Handle* out, const auto& map) {
  Placement placement;
  const std::vector<Array> arrays = arrays_of({&data, out}, placement);
  if (out == nullptr) return wrap({placement.run([&] { return map(arrays[0]); })});
  placement.run([&] { map(arrays[0], arrays[1]); });
  return nb::none();
}

nufft::Operator as_operator(const nb::handle function) {
  if (function.is_none()) return {};
  return [function](const Array& x, const Array& out) {
    const WithGil held;
    call(function, wrap({x}), wrap({out}));
  };
}

void bind_plans(nb::module_& module) {
  nb::class_<nufft::Plan>(module, "NufftPlan")
      .def(nb::init<int, const std::vector<std::int64_t>&, const nufft::Options&>(), nb::call_guard<WithoutGil>())
      .def("setpts",
           [](nufft::Plan& plan, const std::vector<std::optional<const Handle*>>& given) {
             Handles handles(6);
             for (std::size_t n = 0; n < std::min(given.size(), handles.size()); ++n)
               handles[n] = given[n].value_or(nullptr);
             Placement placement;
             const std::vector<Array> x = arrays_of(handles, placement);
             placement.run([&] { plan.setpts(x[0], x[1], x[2], x[3], x[4], x[5]); });
           })
      .def(
          "execute",
          [](const nufft::Plan& plan, const Handle& data, const Handle* out, bool is_adjoint) {
            return apply_map(data, out, [&](const auto&... arrays) {
              return is_adjoint ? plan.execute_adjoint(arrays...) : plan.execute(arrays...);
            });
          },
          "data"_a, "out"_a.none(), "is_adjoint"_a)
      .def("details", &nufft::Plan::details, nb::call_guard<WithoutGil>())
      .def("release_scratch", &nufft::Plan::release_scratch, nb::call_guard<WithoutGil>());

  nb::class_<nufft::Normal>(module, "NufftNormal")
      .def(
          "__init__",
          [](nufft::Normal* self, const std::vector<std::int64_t>& modes, const Handles& points, const Handle* weights,
             const nufft::Options& options) {
            Placement placement;
            const std::vector<Array> x = arrays_of(points, placement), w = arrays_of({weights}, placement);
            placement.run([&] { new (self) nufft::Normal(modes, x, w[0], options); });
          },
          "n_modes"_a, "points"_a, "weights"_a.none(), "options"_a)
      .def(
          "apply",
          [](const nufft::Normal& normal, const Handle& data, const Handle* out) {
            return apply_map(data, out, normal);
          },
          "data"_a, "out"_a.none());
}

}  // namespace

void bind_nufft(nb::module_& module) {
  nb::class_<nufft::Options>(module, "NufftOptions")
      .def("__init__", [](nufft::Options* self, int vectors, double eps, int sign, bool is_single, int modeord,
                          double upsampfac, bool spreads_only, int threads) {
        new (self) nufft::Options{vectors, eps,       sign,         is_single ? DType::c64 : DType::c128,
                                  modeord, upsampfac, spreads_only, threads};
      });
  nb::class_<nufft::Details>(module, "NufftDetails")
      .def_ro("width", &nufft::Details::width)
      .def_ro("upsampfac", &nufft::Details::upsampfac)
      .def_ro("grid", &nufft::Details::grid)
      .def_ro("method", &nufft::Details::method)
      .def_ro("held_bytes", &nufft::Details::held_bytes)
      .def_ro("scratch_bytes", &nufft::Details::scratch_bytes);
  bind_plans(module);
  module.def("least_tolerance", nufft::least_tolerance, "is_single"_a);
  module.def("describe_tolerances", nufft::describe_tolerances, "given"_a, "is_single"_a);
  module.def(
      "conjugate_gradients",
      [](nb::handle op, const Handle& rhs, double regularisation, nb::handle regulariser, double tolerance,
         int max_iterations, const Handle* start) {
        Placement placement;
        const std::vector<Array> arrays = arrays_of({&rhs, start}, placement);
        const nufft::SolveOptions options{regularisation, as_operator(regulariser), tolerance, max_iterations,
                                          arrays[1]};
        const nufft::Operator apply = as_operator(op);
        const nufft::Solution solution = placement.run([&] { return nufft::solve(apply, arrays[0], options); });
        return std::tuple(wrap({solution.x}), solution.iterations, solution.residual, solution.converged);
      },
      "op"_a, "rhs"_a, "regularisation"_a, "regulariser"_a.none(), "tolerance"_a, "max_iterations"_a, "start"_a.none());
}

}  // namespace squall::python
