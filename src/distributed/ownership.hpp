#pragma once

#include "distributed/traffic.hpp"
#include "squall/distributed/decomposition.hpp"

namespace squall::distributed {

/// This rank's share of the node's CPUs, or 0 if the user has chosen. Unless the launcher binds the ranks, each sees
/// all CPUs, and their threads would take turns.
int share_of_threads(const Transport& transport);

/// A split dimension.
struct Axis {
  Range range;
  /// What each part owns. The first and last block of a grid also own all that lies beyond the range.
  std::vector<Indices> parts;
  /// This rank's, and the distance between the ranks of two parts that follow each other.
  int part = 0, rank_step = 1;
  /// From global indices to those of this rank's arrays.
  Numbering local{};

  const Indices& own() const { return parts[part]; }
  int part_count() const { return static_cast<int>(parts.size()); }
  /// For a mesh. Throws RangeError, which names `what`, if `wanted` leaves the range.
  void require_owners(const Range& wanted, std::string_view what) const;
};

/// The inside of a Decomposition. An array is held once for each combination of parts along the axes that it lacks.
struct Ownership {
  Ownership(const Communicator& ranks, std::vector<Axis> split, bool has_elements);

  /// Null if the dimension is not split.
  const Axis* axis(Dim dim) const;
  /// Whether an array on these ranges is distributed. Throws ArgumentError if it cannot be.
  bool splits(std::span<const Range> ranges) const;
  /// This rank's part of a range, by local indices.
  Range local_range(const Range& range) const;
  std::vector<Range> local_ranges(std::vector<Range> ranges) const;
  /// This rank's part of a selection, by global indices.
  Selection own_part(Selection selection) const;
  /// Cuts a selection of the array `source` into wishes to the nearest ranks that own it.
  void add_wishes(int source, const Selection& selection, std::vector<Wish>& wishes) const;
  /// This rank's part of an array, by global indices. Its address is `base`.
  Place place_of(const Array& local, int base) const;

  Communicator communicator;
  std::vector<Axis> axes;
  /// A mesh has one part for each rank on every axis, and an array has one of its axes at most.
  bool is_mesh;
  int threads;
  Channel channel;
};

struct DecompositionAccess {
  static Decomposition make(std::shared_ptr<Ownership> ownership) { return Decomposition(std::move(ownership)); }
  static std::shared_ptr<Ownership> ownership(const Decomposition& of) {
    return std::static_pointer_cast<Ownership>(of.ownership_);
  }
};

}  // namespace squall::distributed
