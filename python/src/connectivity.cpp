#include "squall/graph/connectivity.hpp"

#include <fmt/format.h>

#include "streams.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;

Helper as_table("squall._importing", "as_table");

void construct(Connectivity* self, nb::handle table, const DimLike& from, nb::handle to,
               const std::optional<DimLike>& slot) {
  const std::optional<Range> range = nb::isinstance<Range>(to) ? std::optional(nb::cast<Range>(to)) : std::nullopt;
  const Dim rows = from, target = range ? range->dim : Dim(DimLike{nb::borrow(to)});
  const nb::object array = as_table(table, rows, target, slot ? std::optional<Dim>(*slot) : std::nullopt);
  const Handle& handle = *handle_of(array);
  Placement placement;
  placement.add(handle);
  new (self) Connectivity(placement.run(
      [&] { return range ? Connectivity(handle.array, rows, *range) : Connectivity(handle.array, rows, target); }));
}

}  // namespace

void bind_connectivity(nb::module_& module) {
  nb::class_<Connectivity>(
      module, "Connectivity",
      "For each index of the dimension `from_`, some indices of `to`: its neighbours.\n\n"
      "It is passed to a program as an argument, where `f(v2e)` is `f` at the neighbours, with the dimension "
      "`v2e.slot`. Reductions over a slot skip absent neighbours, and elsewhere they read 0. Its table never changes, "
      "and follows the call's arrays to their device.")
      .def("__init__", construct, "table"_a, "from_"_a, "to"_a, "slot"_a.none() = nb::none(),
           nb::sig("def __init__(self, table: typing.Any, from_: squall.typing.DimLike, to: squall.typing.DimLike | "
                   "Range, slot: squall.typing.DimLike | None = None) -> None"),
           "Checks and copies a table of integers.\n\n"
           "Args:\n"
           "    table: An array on any device, with -1 or a masked value for an absent neighbour. If its dimensions "
           "have no names, they are the rows and the slot.\n"
           "    from_: The dimension of the rows.\n"
           "    to: The dimension of the neighbours, or a Range in which all must lie.\n"
           "    slot: The slot of a table without names; by default, say, 'vertex_to_edge'.")
      .def_ro("from_", &Connectivity::from, "The dimension of the rows.")
      .def_ro("to", &Connectivity::to, "The dimension of the neighbours.")
      .def_ro("slot", &Connectivity::slot, "The dimension that a gather adds.")
      .def_prop_ro(
          "table", [](const Connectivity& self) { return wrap({self.table()}); },
          nb::for_getter(nb::sig("def table(self) -> squall.Array")),
          "A read-only view of the table on the CPU, on (`from_`, `slot`).")
      .def("present", &Connectivity::present, "Inside a program, a bool field that tells which neighbours are there.")
      .def("__getitem__", &Connectivity::operator[],
           "Inside a program, one slot alone: `f(e2v[0])` has no slot dimension.")
      .def(
          "__iter__",
          [](const Connectivity&) { throw nb::type_error("a Connectivity cannot be iterated over. Use its table."); },
          nb::sig("def __iter__(self) -> typing.NoReturn"))
      .def("__reduce__",
           [](nb::handle self) {
             return nb::make_tuple(self.type(),
                                   nb::make_tuple(self.attr("table"), self.attr("from_"), self.attr("to")));
           })
      .def("__repr__", [](const Connectivity& self) {
        return fmt::format("<Connectivity from {} to {} with the slot {}>", self.from.name(), self.to.name(),
                           self.slot.name());
      });
}

}  // namespace squall::python
