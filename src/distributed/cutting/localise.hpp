#pragma once

#include "distributed/cutting/pieces.hpp"

namespace squall::distributed {

/// Gives a piece, which has its outputs and numberings, its graph, demand and inputs. All ranges, regions and tables
/// take the piece's numbers, so edge rules apply just where they do in the whole.
void localise(const Whole& whole, const Step& step, const Needs& needs, Piece& piece);

}  // namespace squall::distributed
