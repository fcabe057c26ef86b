// The parts of the module squall._core. Each adds its classes and functions.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace squall::python {

namespace nb = nanobind;

void bind_dims(nb::module_& module);
void bind_fields(nb::module_& module);
void bind_connectivity(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_loops(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_implicit(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_programs(nb::module_& module);
void bind_mesh(nb::module_& module);
void bind_mesh_files(nb::module_& module);
void bind_nufft(nb::module_& module);
void bind_vortex(nb::module_& module);
void bind_distributed(nb::module_& module);
void bind_bench(nb::module_& module);

/// Runs a call of Python's C interface that may wait for the GIL. Before Python 3.14, a daemon thread that does so
/// during shutdown is unwound, and our destructors would then run without the GIL. It sleeps instead, as in later
/// versions.
void outlast_shutdown(const auto& action) {
  try {
    action();
  } catch (...) {
    for (;;) pause();
  }
}

/// All Python code is called through this.
inline nb::object apply(nb::handle function, const nb::tuple& arguments) {
  PyObject* result = nullptr;
  outlast_shutdown([&] { result = PyObject_Call(function.ptr(), arguments.ptr(), nullptr); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

template <class... Arguments>
nb::object call(nb::handle function, Arguments&&... arguments) {
  return python::apply(function, nb::make_tuple(std::forward<Arguments>(arguments)...));
}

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
    return call(get(), std::forward<Arguments>(arguments)...);
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* found_ = nullptr;
};

inline Helper as_builtin_number("squall._structures", "as_builtin_number");

}  // namespace squall::python
