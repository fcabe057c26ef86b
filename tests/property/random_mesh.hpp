#pragma once

#include "property/random_program.hpp"

namespace squall::test {

/// Three random tables over the indices of `vertices`: to edges, back from them, and to other vertices. They have gaps
/// or none, and the second may or may not lead back to where the first came from.
std::vector<Connectivity> random_mesh(Dice& dice, const Range& vertices);

/// A field on the vertices, from the neighbours of `x`, which is on them too, and from `y`, which need not be.
Field random_gather(Dice& dice, const std::vector<Connectivity>& mesh, const Field& x, const Field& y);

}  // namespace squall::test
