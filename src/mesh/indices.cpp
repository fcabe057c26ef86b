#include "mesh/indices.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/dtypes.hpp"
#include "graph/op.hpp"
#include "squall/core/error.hpp"

namespace squall::mesh {

std::vector<std::int32_t> read_indices(const Array& array, std::string_view name) {
  if (!core::is_integer(array.dtype()))
    throw ArgumentError(fmt::format("{} holds {}, but must hold integers", name, name_of(array.dtype())));
  if (array.dtype() == DType::i32) return array.to_vector<std::int32_t>();
  std::vector<std::int32_t> indices(array.size());
  const std::size_t width = array.rank() == 2 ? array.ranges()[1].size() : 1;
  graph::with_type(array.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      const std::vector<T> entries = array.to_vector<T>();
      for (std::size_t n = 0; n < entries.size(); ++n) {
        if (!std::in_range<std::int32_t>(+entries[n])) {
          throw ArgumentError(fmt::format("{}: row {}{} is {}, which is no index of a mesh", name, n / width,
                                          array.rank() == 2 ? fmt::format(", slot {}", n % width) : "", entries[n]));
        }
        indices[n] = static_cast<std::int32_t>(+entries[n]);
      }
    }
  });
  return indices;
}

}  // namespace squall::mesh
