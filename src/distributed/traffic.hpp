// Elements on their way between ranks. Each rank wishes for what it lacks, and thereby learns what to send.
#pragma once

#include "distributed/channel.hpp"
#include "distributed/faster_way.hpp"
#include "distributed/moves.hpp"

namespace squall::distributed {

/// Elements of the array number `source`, by the indices of the rank that has them.
struct Wish {
  /// The other rank, which may be this one.
  int rank;
  int source;
  Selection selection;
};

struct Routes {
  /// This rank's wishes, and those of other ranks for its elements.
  std::vector<Wish> wanted, owed;
};

/// All ranks call it together. No wish is empty.
Routes negotiate(Transport& transport, std::vector<Wish> wanted);

/// Routes, bound to memory: one message for each neighbour, and the copies into and out of the messages.
/// A run calls `pack`, `post` and `finish`. Work that is queued on a GPU between the first two runs during the last
/// two.
class Traffic {
 public:
  /// `sources` has this rank's arrays by their numbers, and `destinations` a place for each of its wishes.
  /// A run has `base_count` addresses.
  Traffic(const Communicator& communicator, Device device, const Routes& routes, std::span<const Place> sources,
          std::span<const Place> destinations, int base_count);

  /// Reads all sources, and grants this rank's wishes to itself.
  void pack(Channel& channel, std::span<const std::int64_t> bases);
  void post(Channel& channel) const;
  void finish(Channel& channel);

  const std::vector<Parcel>& sent() const { return sent_; }
  const std::vector<Parcel>& received() const { return received_; }

 private:
  bool is_silent() const { return sent_.empty() && received_.empty(); }

  Device device_;
  Moves packing_, unpacking_;
  FasterWay stores_;
  std::vector<Parcel> sent_, received_;
  std::int64_t bytes_ = 0;
  /// The run's, then that of the channel's memory, then that of each parcel that has arrived.
  std::vector<std::int64_t> bases_;
};

}  // namespace squall::distributed
