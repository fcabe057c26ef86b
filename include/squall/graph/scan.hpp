#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "squall/graph/structure.hpp"

namespace squall {

/// The dimension and direction of a scan. A plain `Dim` runs upward, from its first index to its last.
struct Sweep {
  Sweep(Dim along) : dim(along) {}
  Dim dim;
  bool is_downward = false;
};

/// From the last index to the first.
inline Sweep downward(Dim dim) {
  Sweep sweep(dim);
  sweep.is_downward = true;
  return sweep;
}

namespace detail {
using ScanBody = std::function<Flattened(const std::vector<Field>& carry, const std::vector<Field>& inputs)>;
std::vector<Field> scan(Sweep sweep, const ScanBody& body, const Flattened& init, const std::vector<Field>& inputs);
}  // namespace detail

/// Runs `carry = body(carry, inputs...)` level by level over the range that the inputs share, starting from `init`, and
/// returns the carry after each level. The carry is a field, or a structure of them.
/// `body` may be traced more than once, to find the dtype of a carry that starts as a literal.
template <class Body, class Init, class... Inputs>
detail::Rebuilt<Init, Field> scan(Sweep sweep, Body&& body, const Init& init, const Inputs&... inputs) {
  const detail::Flattened start = detail::flatten(init);
  const auto step = [&](const std::vector<Field>& carry, const std::vector<Field>& level) {
    return [&]<std::size_t... N>(std::index_sequence<N...>) {
      return detail::flatten(body(detail::rebuild<Init>(carry, start.outline), level[N]...));
    }
    (std::index_sequence_for<Inputs...>());
  };
  return detail::rebuild<Init>(detail::scan(sweep, step, start, {Field(inputs)...}), start.outline);
}

}  // namespace squall
