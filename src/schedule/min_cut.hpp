#pragma once

#include <map>
#include <set>
#include <vector>

namespace squall::schedule {

/// The fewest vertices that separate `starts` from the vertices without an entry in `successors`.
/// Of several such sets it gives the one nearest to `starts`.
std::set<int> min_vertex_cut(const std::set<int>& starts, const std::map<int, std::vector<int>>& successors);

}  // namespace squall::schedule
