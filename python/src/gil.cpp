#include "gil.hpp"

#include <unistd.h>

namespace squall::python {
namespace {

/// Before Python 3.14, a daemon thread that wants the GIL during shutdown is unwound, which would abort the process in
/// the first destructor. It sleeps instead, as in later versions.
void take_gil(const auto& take) {
  try {
    take();
  } catch (...) {
    for (;;) pause();
  }
}

void run_signal_handlers() {
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

WithoutGil::WithoutGil() : interrupts_(run_signal_handlers), state_(PyEval_SaveThread()) {}

WithoutGil::~WithoutGil() {
  take_gil([&] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() {
  while (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) pause();
  take_gil([&] { state_ = PyGILState_Ensure(); });
}

std::shared_ptr<void> hold(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (Py_IsInitialized() == 0) return;
            const WithGil gil;
            Py_DECREF(held);
          }};
}

}  // namespace squall::python
