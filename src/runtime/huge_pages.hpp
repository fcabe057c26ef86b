#pragma once

#include <cstddef>
#include <vector>

namespace squall::runtime {

/// Asks for huge pages for memory that has not been touched yet, which makes scattered accesses to it faster.
void prefer_huge_pages(void* start, std::size_t bytes);

/// An empty vector with room for `count` values in such memory.
template <class T>
std::vector<T> reserve_huge(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
  return values;
}

template <class T>
std::vector<T> huge_vector(std::size_t count, const T& value = {}) {
  std::vector<T> values = reserve_huge<T>(count);
  values.resize(count, value);
  return values;
}

}  // namespace squall::runtime
