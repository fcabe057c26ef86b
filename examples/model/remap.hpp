// Conservative remapping of layer means from one set of levels to another.
#pragma once

#include "grid.hpp"

namespace model {

/// The target levels. Their number is unrelated to that of the source levels, so they are a dimension of their own.
inline const Dim L{"l"};

/// dq/dz in each layer: the centred difference, limited so that the profile stays between the neighbours' means.
/// The lowest and highest layers are flat, so the scheme is of first order there.
inline Field limited_slope(Field mean, Field middle, Field thickness) {
  const Field q = clamp(mean, K), z = clamp(middle, K);
  const Field below = q - q(K - 1), above = q(K + 1) - q;
  const Field centred = (q(K + 1) - q(K - 1)) / (z(K + 1) - z(K - 1));
  const Field steepest = 2 * min(abs(below), abs(above)) / thickness;
  return where(below * above > 0, copysign(min(abs(centred), steepest), centred), 0);
}

/// From the means `q` between the faces `source` along K, gives the means between the faces `target` along L, taking
/// the profile as linear in each source layer. Each column needs one more face than it has layers.
/// Both sets of faces must rise strictly, and `target` must stay within `source`.
inline const auto remap = jit("remap", {"q", "source", "target"}, [](Field q, Field source, Field target) {
  const Field middle = (source + source(K + 1)) / 2;
  const Field slope = limited_slope(q, middle, source(K + 1) - source);

  // A source level, and an amount of q.
  using State = std::pair<Field, Field>;
  // Each target layer starts in the source layer where the last one ended, so a column is searched only once.
  const auto fill_layer = [&](const State& previous, Field bottom, Field top) {
    const auto overlap = [&](Field k) {
      const Field a = max(bottom, take(source, K, k)), b = min(top, take(source, K, k + 1));
      return (b - a) * (take(q, K, k) + take(slope, K, k) * ((a + b) / 2 - take(middle, K, k)));
    };
    const auto add_next = [&](const State& s) { return State{s.first + 1, s.second + overlap(s.first + 1)}; };
    const auto reaches_top = [&](const State& s) { return take(source, K, s.first + 1) >= top; };
    const Field start = previous.first;
    return iterate(add_next, State{start, overlap(start)}, reaches_top, last(q, K) - start);
  };
  const Field mass = scan(L, fill_layer, State{first(q, K), 0}, target, target(L + 1)).second;
  return mass / (target(L + 1) - target);
});

}  // namespace model
