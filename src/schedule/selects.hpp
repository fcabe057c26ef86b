#pragma once

#include "schedule/unroll.hpp"

namespace squall::schedule {

/// Drops the choices that cannot change a result. Gathers leave many: one gives 0 for an absent neighbour that the
/// reduction then skips anyway, and two put the ends of an edge in order only to have them added.
void drop_needless_selects(Code& code);

}  // namespace squall::schedule
