// A distributed array is an `Array` with the global ranges, of which each rank holds the indices that it owns. It has
// no halo. Programs, views, `copy`, `fill`, `to` and `empty_like` take it; whatever needs all elements refuses it. An
// array without a split dimension is an ordinary one, which every rank holds.
#pragma once

#include "squall/distributed/decomposition.hpp"

namespace squall::distributed {

/// For `gather`.
inline constexpr int all_ranks = -1;

/// A new array with unset elements. The last dimension is the fastest in memory.
Array empty(DType dtype, const std::vector<Range>& ranges, const Decomposition& decomposition, Device device = {});

/// A copy of this rank's part of an array that every rank has, on the same device. It sends nothing.
Array distribute(const Array& whole, const Decomposition& decomposition);

/// Deals out an array that only `root` has, to the CPU of each rank. The others' `whole` is ignored.
Array scatter(const Array& whole, const Decomposition& decomposition, int root = 0);

/// Collects an array on the CPU of `root`, or of `all_ranks`. Other ranks get an Array that is not assigned, unless the
/// array is not distributed: that is returned on the CPU everywhere.
Array gather(const Array& array, int root = 0);

/// A view of this rank's part. A block keeps its global indices; a mesh's elements count from 0, in the order of
/// `own_indices`. An array that is not distributed is its own part.
Array local(const Array& array);

/// The way back, without a copy: the array on `ranges` of which `part` holds this rank's indices. `part` may have more,
/// which on a mesh come after its own.
Array from_local(const Array& part, const std::vector<Range>& ranges, const Decomposition& decomposition);

bool is_distributed(const Array& array);

}  // namespace squall::distributed
