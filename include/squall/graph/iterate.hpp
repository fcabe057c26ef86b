#pragma once

#include <functional>
#include <vector>

#include "squall/graph/structure.hpp"

namespace squall {

namespace detail {
std::vector<Field> iterate(const std::function<Flattened(const std::vector<Field>&)>& body, const Flattened& init,
                           const std::function<Field(const std::vector<Field>&)>& until, const Field& max_steps);
}

/// At each point, starts from `init` and repeats `state = body(state)` until `until(state)` holds or `max_steps` steps
/// are done, and returns the state. `until` is asked before each step. The state is a field or a structure of them.
/// `max_steps` is an integer, which may differ between points. Both functions may use fields from outside them.
template <class Body, class Init, class Until>
detail::Rebuilt<Init, Field> iterate(Body&& body, const Init& init, Until&& until, const Field& max_steps) {
  const detail::Flattened start = detail::flatten(init);
  const auto state = [&](const std::vector<Field>& leaves) { return detail::rebuild<Init>(leaves, start.outline); };
  return state(detail::iterate([&](const std::vector<Field>& leaves) { return detail::flatten(body(state(leaves))); },
                               start, [&](const std::vector<Field>& leaves) { return Field(until(state(leaves))); },
                               max_steps));
}

}  // namespace squall
