// The library's locks may be held while Python code runs, so no thread waits for one of them with the GIL.
#pragma once

#include <memory>

#include "bindings.hpp"
#include "core/interrupt.hpp"

namespace squall::python {

/// Lets other Python threads run, and signal handlers end long work.
class WithoutGil {
 public:
  WithoutGil();
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  core::InterruptScope interrupts_;
  PyThreadState* state_;
};

/// For any thread, whether it has the GIL or not.
class WithGil {
 public:
  WithGil();
  ~WithGil() { PyGILState_Release(state_); }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;

 private:
  PyGILState_STATE state_{};
};

/// A reference that any thread may drop at any time, also after the interpreter has ended.
std::shared_ptr<void> hold(nb::handle object);

}  // namespace squall::python
