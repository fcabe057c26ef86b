// Dimensions, and the shifts, ranges and regions that are made from them.
#include <fmt/format.h>

#include "core/shape.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;

std::int64_t whole_number(const Operand& operand, std::string_view use) {
  if (nb::isinstance<Field>(operand.given)) {
    throw TraceError(fmt::format(
        "{} must be known while the program is traced, but it is a Field. Mark the argument static, or use take.",
        use));
  }
  if (PyIndex_Check(operand.given.ptr()) == 0) {
    throw nb::type_error(nb::str("{} must be an integer, but is {!r}. Cell faces have whole indices too.")
                             .format(use, operand.given)
                             .c_str());
  }
  const nb::object index = nb::steal(PyNumber_Index(operand.given.ptr()));
  if (!index.is_valid()) throw nb::python_error();
  std::int64_t value = 0;
  if (!nb::try_cast(index, value) || value > core::max_index || value < -core::max_index)
    throw RangeError(fmt::format("{} is beyond 2^56", use));
  return value;
}

Shift moved(Shift shift, const Operand& offset, int sign) {
  shift.offset += sign * whole_number(offset, "a shift");
  if (std::abs(shift.offset) > core::max_index) throw RangeError("a shift is beyond 2^56");
  return shift;
}

nb::str name_of(Dim dim) { return nb::str(dim.name().data(), dim.name().size()); }

nb::str describe(Dim dim) { return nb::str("Dim({!r})").format(dim.name()); }

/// Gives a class the equality, hash and pickling of the tuple of its constructor's arguments.
template <class Value>
void compare_by(nb::class_<Value>& type, nb::tuple (*arguments)(const Value&)) {
  type.def(
      "__eq__",
      [arguments](const Value& self, nb::handle other) {
        return nb::isinstance<Value>(other) && arguments(self).equal(arguments(nb::cast<const Value&>(other)));
      },
      "other"_a.none());
  type.def("__hash__", [arguments](const Value& self) { return nb::hash(arguments(self)); });
  type.def("__reduce__", [arguments](const Value& self) { return nb::make_tuple(nb::type<Value>(), arguments(self)); });
}

/// Outside a program a dimension equals no integer, so that it can be looked for among other things.
nb::object is_equal(Dim self, nb::handle other, bool wanted) {
  if (nb::isinstance<Dim>(other)) return nb::bool_((self == nb::cast<Dim>(other)) == wanted);
  if (nb::isinstance<nb::str>(other)) return nb::bool_(name_of(self).equal(other) == wanted);
  if (!graph::Tracer::is_tracing() || !Operand::accepts(other)) return nb::not_implemented();
  const Field index = Operand{nb::borrow(other)};
  return nb::cast(RegionField(wanted ? self == index : self != index));
}

}  // namespace

void bind_dims(nb::module_& module) {
  nb::class_<Dim> dim(module, "Dim",
                      "A named dimension. Two with the same name are the same dimension, and each equals its name.\n\n"
                      "`I + 1` is a shift. Inside a program, comparing one with an integer gives a Region.");
  nb::class_<Range> range(module, "Range", "The indices of a dimension from `begin` up to, but not including, `end`.");
  nb::class_<Shift> shift(module, "Shift", "`I + 1`, as in `u(I + 1)`.");
  const nb::class_<FieldRange> field_range(module, "FieldRange",
                                           "A range inside a program, with ends that are fields.");

  const auto make_range = [](Dim self, const Operand& begin, const Operand& end) {
    return self.range(whole_number(begin, "the begin of a range"), whole_number(end, "the end of a range"));
  };
  dim.def(nb::init<std::string_view>(), "name"_a)
      .def_prop_ro("name", &Dim::name, "What messages and xarray call it.")
      .def(
          "range",
          [make_range](Dim self, const Operand& begin, const Operand& end) {
            if (nb::isinstance<Field>(begin.given) || nb::isinstance<Field>(end.given)) throw nb::next_overload();
            return make_range(self, begin, end);
          },
          "begin"_a, "end"_a,
          nb::sig("def range(self, begin: typing.SupportsIndex, end: typing.SupportsIndex) -> Range"),
          "The indices from `begin` up to, but not including, `end`.")
      .def(
          "range",
          [](Dim self, const Operand& begin, const Operand& end) { return self.range(Field(begin), Field(end)); },
          "begin"_a, "end"_a, "The same inside a program, with ends computed from `first`, `last`, `size` and numbers.")
      .def("__repr__", describe)
      .def("__hash__", [](Dim self) { return nb::hash(name_of(self)); })
      .def("__reduce__", [](Dim self) { return nb::make_tuple(nb::type<Dim>(), nb::make_tuple(self.name())); });
  for (const bool wanted : {true, false}) {
    dim.def(
        wanted ? "__eq__" : "__ne__", [wanted](Dim self, nb::handle other) { return is_equal(self, other, wanted); },
        "other"_a.none(),
        nb::sig(wanted ? "def __eq__(self, other: object) -> typing.Any"
                       : "def __ne__(self, other: object) -> typing.Any"));
  }
  const auto def_region = [&](const char* name, Region (*compare)(Dim, const Field&)) {
    dim.def(
        name, [compare](Dim self, const Operand& index) { return RegionField(compare(self, index)); },
        nb::is_operator());
  };
  def_region("__lt__", operator<);
  def_region("__le__", operator<=);
  def_region("__gt__", operator>);
  def_region("__ge__", operator>=);
  for (const auto& step : {std::pair("__add__", 1), std::pair("__radd__", 1), std::pair("__sub__", -1)}) {
    const int sign = step.second;
    dim.def(
        step.first, [sign](Dim self, const Operand& offset) { return moved({self}, offset, sign); }, nb::is_operator());
    shift.def(
        step.first, [sign](Shift self, const Operand& offset) { return moved(self, offset, sign); }, nb::is_operator());
  }
  // Makes NumPy's integers leave `n + I` and `n == K` to these.
  dim.attr("__array_ufunc__") = nb::none();

  range
      .def(
          "__init__",
          [make_range](Range* self, const DimLike& along, const Operand& begin, const Operand& end) {
            new (self) Range(make_range(along, begin, end));
          },
          "dim"_a, "begin"_a, "end"_a)
      .def_prop_ro(
          "dim", [](const Range& self) { return self.dim; }, "Its dimension.")
      .def_ro("begin", &Range::begin, "The first index.")
      .def_ro("end", &Range::end, "The index after the last.")
      .def_prop_ro("size", &Range::size, "The number of indices.")
      .def("__repr__", [](const Range& self) {
        return nb::str("{}.range({}, {})").format(describe(self.dim), self.begin, self.end);
      });
  compare_by<Range>(range, [](const Range& self) { return nb::make_tuple(Dim(self.dim), self.begin, self.end); });

  shift
      .def(
          "__init__",
          [](Shift* self, const DimLike& along, const Operand& offset) { new (self) Shift(moved({along}, offset, 1)); },
          "dim"_a, "offset"_a)
      .def_prop_ro(
          "dim", [](const Shift& self) { return self.dim; }, "Its dimension.")
      .def_ro("offset", &Shift::offset, "How far it reaches.")
      .def("__repr__", [](const Shift& self) { return nb::str("{} + {}").format(describe(self.dim), self.offset); });
  compare_by<Shift>(shift, [](const Shift& self) { return nb::make_tuple(Dim(self.dim), self.offset); });
}

}  // namespace squall::python
