#pragma once

#include "bindings.hpp"
#include "squall/core/array.hpp"

namespace squall::python {

/// The native part of a squall.Array.
struct Handle {
  Array array;
  /// The xarray coordinates that go with it, or null.
  nb::object labels{};
  /// The library whose memory it borrows, as a bit of _streams.py, or 0.
  int library = 0;
};

/// Null unless `value` is a squall.Array.
const Handle* handle_of(nb::handle value);

/// A new squall.Array.
nb::object wrap(Handle handle);

}  // namespace squall::python
