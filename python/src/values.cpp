#include "values.hpp"

#include "squall/core/error.hpp"

namespace squall::python {
namespace {

Helper dtype_number("squall._dtypes", "number_of");
Helper all_dtypes("squall._dtypes", "ALL");

bool is_builtin_number(nb::handle value) {
  return PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr()) || PyComplex_Check(value.ptr());
}

}  // namespace

detail::Number number_of(nb::handle builtin) {
  PyObject* value = builtin.ptr();
  if (PyFloat_Check(value)) return detail::Number(PyFloat_AsDouble(value));
  if (PyBool_Check(value)) return detail::Number(value == Py_True);
  if (PyComplex_Check(value))
    return detail::Number(std::complex(PyComplex_RealAsDouble(value), PyComplex_ImagAsDouble(value)));
  int overflow = 0;
  const long long with_sign = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return detail::Number(with_sign);
  const unsigned long long without = PyLong_AsUnsignedLongLong(value);
  if (PyErr_Occurred() == nullptr) return detail::Number(without);
  PyErr_Clear();
  throw ArgumentError("an integer does not fit in 64 bits. Write it as a float.");
}

void refuse_captured_array() {
  throw TraceError(
      "an array was used where a Field is needed. Maths is written inside a function given to jit, and a program "
      "cannot capture arrays: pass the array as an argument.");
}

bool Operand::accepts(nb::handle value) {
  return nb::isinstance<Field>(value) || is_builtin_number(value) || nb::hasattr(value, "__float__") ||
         nb::hasattr(value, "__dlpack__");
}

Operand::operator Field() const {
  if (nb::isinstance<Field>(given)) return nb::cast<const Field&>(given);
  const nb::object number = is_builtin_number(given) ? given : as_builtin_number(given);
  if (number.is_none()) refuse_captured_array();
  return literal(number_of(number));
}

DTypeLike::operator DType() const { return static_cast<DType>(nb::cast<int>(dtype_number(given))); }

NumpyDType::NumpyDType(DType dtype) : given(all_dtypes.get()[static_cast<int>(dtype)]) {}

DeviceLike::operator Device() const {
  const nb::str text{nb::handle(given)};
  std::string_view name;
  return nb::try_cast(text, name) ? name : nb::repr(text).c_str();
}

DimLike::operator Dim() const {
  if (nb::isinstance<Dim>(given)) return nb::cast<Dim>(given);
  std::string_view name;
  if (!nb::try_cast(given, name))
    throw nb::type_error(nb::str("expected a Dim or its name, but got {!r}").format(given).c_str());
  return Dim(name);
}

Dims DimsLike::dims() const {
  if (!nb::isinstance<nb::tuple>(given) && !nb::isinstance<nb::list>(given)) return Dim(DimLike{given});
  std::vector<Dim> listed;
  for (const nb::handle dim : given) listed.push_back(DimLike{nb::borrow(dim)});
  return listed;
}

}  // namespace squall::python
