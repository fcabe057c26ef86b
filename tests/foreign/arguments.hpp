// The C interface's arguments, made from the library's values.
#pragma once

#include "core/memory.hpp"
#include "squall/foreign/registry.hpp"
#include "support/support.hpp"

namespace squall::test {

/// Points at the elements of `array`, whose dimensions `dims` names.
inline squall_argument view_of(const Array& array, const char* dims) {
  squall_argument view{};
  view.dtype = SQUALL_BOOL + static_cast<int>(array.dtype());
  view.data = core::ArrayAccess::data(array);
  view.rank = array.rank();
  view.dims = dims;
  for (int axis = 0; axis < array.rank(); ++axis) {
    view.lower[axis] = array.ranges()[axis].begin;
    view.extent[axis] = array.ranges()[axis].size();
    view.stride[axis] = array.strides()[axis] * size_of(array.dtype());
  }
  return view;
}

inline squall_argument scalar_at(const void* data, int dtype, int kind = SQUALL_NUMBER) {
  squall_argument scalar{};
  scalar.kind = kind;
  scalar.dtype = dtype;
  scalar.data = data;
  return scalar;
}

inline int call_by_name(const char* name, const std::vector<squall_argument>& outputs,
                        const std::vector<squall_argument>& arguments, Device device = {}, void* stream = nullptr) {
  return squall_call(name, outputs.data(), static_cast<int>(outputs.size()), arguments.data(),
                     static_cast<int>(arguments.size()), device.index(), stream);
}

}  // namespace squall::test
