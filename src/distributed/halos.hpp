// Where the halos of a model's own decomposition come from.
#pragma once

#include "distributed/traffic.hpp"

namespace squall::distributed {

struct Halos {
  /// How the indices of a wish's owner become this rank's along one dimension.
  struct Translation {
    Dim dim;
    std::function<std::int64_t(std::int64_t)> index;
    bool keeps_runs;
  };
  std::vector<Wish> wishes;
  /// For each wish.
  std::vector<std::vector<Translation>> translations;
};

// All ranks call these together. The arguments are those of `Exchange`.
Halos find_block_halos(Transport& transport, const std::vector<Array>& arrays, const std::vector<Range>& own,
                       const std::vector<Range>& periodic);
Halos find_element_halos(Transport& transport, const std::vector<Array>& arrays, const Array& numbers,
                         const Range& own);

}  // namespace squall::distributed
