#include "gil.hpp"

namespace squall::python {
namespace {

void run_signal_handlers() {
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

WithoutGil::WithoutGil() : interrupts_(run_signal_handlers), state_(PyEval_SaveThread()) {}

WithoutGil::~WithoutGil() {
  outlast_shutdown([&] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() {
  while (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) pause();
  outlast_shutdown([&] { state_ = PyGILState_Ensure(); });
}

std::shared_ptr<void> hold(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (Py_IsInitialized() == 0) return;
            const WithGil gil;
            outlast_shutdown([&] { Py_DECREF(held); });
          }};
}

}  // namespace squall::python
