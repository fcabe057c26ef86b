#pragma once

#include <cstdint>

#include "mesh/assemble.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::mesh {

inline const Dim C2v{"c2v"}, C2e{"c2e"}, C2c{"c2c"}, E2v{"e2v"}, E2c{"e2c"}, V2e{"v2e"}, V2c{"v2c"}, V2v{"v2v"};

/// Makes `array` a new one with unset values on `elements`, which are fastest in memory, and gives unchecked access.
template <class T = double>
class Planes {
 public:
  Planes(Array& array, const Range& elements) : data_((array = empty(dtype_of<T>, {elements})).template data<T>()) {}
  Planes(Array& array, const Range& planes, const Range& elements)
      : data_((array = empty(dtype_of<T>, {planes, elements})).template data<T>()), stride_(elements.size()) {}

  T& operator[](std::int64_t element) const { return data_[element]; }
  T& at(std::int64_t element, int plane) const { return data_[plane * stride_ + element]; }
  void set(std::int64_t element, const Point& point) const {
    for (int axis = 0; axis < 3; ++axis) at(element, axis) = point[axis];
  }

 private:
  T* data_;
  std::int64_t stride_ = 0;
};

}  // namespace squall::mesh
