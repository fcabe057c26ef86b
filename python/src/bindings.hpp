// The parts of the module squall._core. Each adds its classes and functions.
#pragma once

#include <nanobind/nanobind.h>

namespace squall::python {

namespace nb = nanobind;

void bind_dims(nb::module_& module);
void bind_fields(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_loops(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_programs(nb::module_& module);

/// Something that the package's Python code defines, looked up at its first use and kept for good.
class Helper {
 public:
  constexpr Helper(const char* module, const char* name) : module_(module), name_(name) {}

  nb::handle get() {
    if (found_ == nullptr) found_ = nb::object(nb::module_::import_(module_).attr(name_)).release().ptr();
    return found_;
  }
  template <class... Arguments>
  nb::object operator()(Arguments&&... arguments) {
    return get()(std::forward<Arguments>(arguments)...);
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* found_ = nullptr;
};

}  // namespace squall::python
