// The classes Field and Region, with their operators.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/shape.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/connectivity.hpp"
#include "squall/graph/math.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;

Helper apply_ufunc("squall._numpy", "apply_ufunc");
Helper apply_function("squall._numpy", "apply_function");

Field shifted(Field field, const nb::args& shifts) {
  for (const nb::handle shift : shifts) {
    if (nb::isinstance<Dim>(shift)) {
      field = field(nb::cast<Dim>(shift) + 0);
    } else if (nb::isinstance<Shift>(shift)) {
      field = field(nb::cast<Shift>(shift));
    } else if (nb::isinstance<Connectivity>(shift)) {
      field = field(nb::cast<const Connectivity&>(shift));
    } else {
      throw nb::type_error(
          nb::str("a Field is called with shifts, as in u(I + 1, J - 1), or a Connectivity, but got {!r}")
              .format(shift)
              .c_str());
    }
  }
  return field;
}

Field restricted(Field field, nb::handle ranges) {
  for (const nb::handle range :
       nb::isinstance<nb::tuple>(ranges) ? nb::borrow<nb::tuple>(ranges) : nb::make_tuple(ranges)) {
    if (nb::isinstance<Range>(range)) {
      field = field[nb::cast<Range>(range)];
    } else if (nb::isinstance<FieldRange>(range)) {
      field = field[nb::cast<FieldRange>(range)];
    } else {
      throw nb::type_error(
          nb::str("a Field is indexed with ranges, as in u[I.range(0, n)], but got {!r}. Shift it with u(I + 1), and "
                  "read at an index with take.")
              .format(range)
              .c_str());
    }
  }
  return field;
}

std::string describe_field(const Field& field) {
  try {
    return fmt::format("<Field of {} on {}>", name_of(field.dtype()), core::describe(field.dims()));
  } catch (const TraceError&) {
    return "<Field outside its program>";
  }
}

void add_operators(nb::class_<Field>& field) {
  using Binary = Field (*)(const Field&, const Field&);
  const auto one_way = [&](const char* name, Binary function) {
    field.def(
        name, [function](const Field& a, const Operand& b) { return function(a, b); }, nb::is_operator());
  };
  const auto both_ways = [&](const std::string& name, Binary function) {
    one_way(("__" + name + "__").c_str(), function);
    field.def(("__r" + name + "__").c_str(), [function](const Field& b, const Operand& a) { return function(a, b); },
              nb::is_operator());
  };
  both_ways("add", operator+);
  both_ways("sub", operator-);
  both_ways("mul", operator*);
  both_ways("truediv", operator/);
  both_ways("floordiv", floor_divide);
  both_ways("mod", operator%);
  both_ways("pow", pow);
  both_ways("and", operator&);
  both_ways("or", operator|);
  both_ways("xor", operator^);
  both_ways("lshift", operator<<);
  both_ways("rshift", operator>>);
  one_way("__eq__", operator==);
  one_way("__ne__", operator!=);
  one_way("__lt__", operator<);
  one_way("__le__", operator<=);
  one_way("__gt__", operator>);
  one_way("__ge__", operator>=);
  field.def("__neg__", [](const Field& x) { return -x; })
      .def("__pos__", [](const Field& x) { return +x; })
      .def("__invert__", [](const Field& x) { return ~x; })
      .def("__abs__", [](const Field& x) { return abs(x); })
      .def("__round__", [](const Field& x) { return round(x); });
}

/// Python would ask for a value in many places, each of which has its own remedy.
void add_refusals(nb::class_<Field>& field) {
  const auto refuse = [&](const char* name, const char* use, const char* remedy) {
    field.def(
        name,
        [use, remedy](const Field&, const nb::args&, const nb::kwargs&) {
          throw TraceError(
              fmt::format("a Field was used as {}, but it has no value while the program is traced. {}", use, remedy));
        },
        nb::sig(fmt::format("def {}(self, *args: object, **kwargs: object) -> typing.NoReturn", name).c_str()));
  };
  refuse("__bool__", "a bool",
         "Use squall.where(condition, a, b) in place of if; & | ~ in place of and, or, not; and squall.min and "
         "squall.max in place of Python's. To branch on an argument, mark it static.");
  refuse("__index__", "an integer", "Mark the argument static, or loop with squall.iterate.");
  refuse("__setitem__", "an array to assign to", "Make a new field with squall.where(condition, value, field).");
  refuse("__iter__", "a sequence", "Reduce it with squall.sum and the like, or loop with squall.scan.");
  refuse("__float__", "a float", "Use Squall's functions, such as squall.sqrt, in place of those of math.");
  refuse("__array__", "a NumPy array", "Use Squall's functions, such as squall.where, in place of NumPy's.");
}

}  // namespace

void bind_fields(nb::module_& module) {
  nb::class_<Field> field(module, "Field",
                          "A value inside a program, with an index range on each of its named dimensions.\n\n"
                          "It exists only while `jit` traces the function that made it. Operators and NumPy's ufuncs "
                          "work point by point; operands match by dimension name.");
  field
      .def_prop_ro(
          "dtype", [](const Field& self) { return NumpyDType(self.dtype()); }, "The type of its values.")
      .def_prop_ro(
          "dims",
          [](const Field& self) { return nb::typed<nb::tuple, Dim, nb::ellipsis>(nb::tuple(nb::cast(self.dims()))); },
          "The dimensions along which it varies.")
      .def(
          "has", [](const Field& self, const DimLike& dim) { return self.has(dim); }, "dim"_a,
          "Whether it varies along `dim`.")
      .def("__call__", shifted, nb::sig("def __call__(self, *shifts: Shift | Dim | Connectivity) -> Field"),
           "`u(I + 1)` at index i is `u` at i + 1, and `u(v2e)` is `u` at the neighbours.")
      .def("__getitem__", restricted, "ranges"_a.none(),
           nb::sig("def __getitem__(self, ranges: Range | FieldRange | tuple[Range | FieldRange, ...], /) -> Field"),
           "This field on part of its range.")
      .def("__repr__", describe_field)
      .def("__array_function__", [](const Field&, nb::handle function, nb::handle, nb::handle args,
                                    nb::handle kwargs) { return apply_function(function, args, kwargs); })
      .def(
          "__array_ufunc__",
          [](const Field&, const nb::args& args, const nb::kwargs& kwargs) { return apply_ufunc(args, kwargs); },
          nb::sig("def __array_ufunc__(self, *args: typing.Any, **kwargs: typing.Any) -> typing.Any"));
  add_operators(field);
  add_refusals(field);

  nb::class_<RegionField, Field> region(
      module, "Region",
      "A set of indices, made by comparing a Dim with an integer, and combined with `&`, `|` and `~`.\n\n"
      "`where(region, a, b)` needs each branch only on its own part. Anywhere else it is a bool field.");
  region
      .def(
          "__and__", [](const RegionField& a, const RegionField& b) { return RegionField(a.region & b.region); },
          nb::is_operator())
      .def(
          "__and__", [](const RegionField& a, const Operand& b) { return Field(a) & Field(b); }, nb::is_operator())
      .def(
          "__or__", [](const RegionField& a, const RegionField& b) { return RegionField(a.region | b.region); },
          nb::is_operator())
      .def(
          "__or__", [](const RegionField& a, const Operand& b) { return Field(a) | Field(b); }, nb::is_operator())
      .def("__invert__", [](const RegionField& a) { return RegionField(!a.region); });
}

}  // namespace squall::python
