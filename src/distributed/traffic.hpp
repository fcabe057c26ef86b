// Elements on their way between ranks. Each rank wishes for what it lacks, and thereby learns what to send.
#pragma once

#include "distributed/letters.hpp"
#include "distributed/moves.hpp"
#include "runtime/staging.hpp"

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

/// The memory of messages. It serves one traffic at a time.
class Channel {
 public:
  explicit Channel(Communicator communicator) : communicator_(std::move(communicator)) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  const Communicator& communicator() const { return communicator_; }

 private:
  friend class Traffic;
  std::byte* reserve(Device device, std::int64_t bytes);

  Communicator communicator_;
  Device device_;
  std::int64_t bytes_ = 0;
  std::shared_ptr<std::byte> memory_;
  runtime::gpu::Milestone packed_, unpacked_;
  std::unique_ptr<Transport::Flight> flight_;
  std::vector<Transport::Message> receives_, sends_;
};

/// Routes, bound to memory: one message for each neighbour, and the copies into and out of the messages.
/// A run calls `pack`, `post` and `finish`. Work that is queued on a GPU between the first two runs during the last
/// two.
class Traffic {
 public:
  /// `sources` has this rank's arrays by their numbers, and `destinations` a place for each of its wishes.
  /// The address number `spare_base` is free for the messages.
  Traffic(const Communicator& communicator, Device device, const Routes& routes, std::span<const Place> sources,
          std::span<const Place> destinations, int spare_base);

  /// Reads all sources, and grants this rank's wishes to itself.
  void pack(Channel& channel, std::span<std::int64_t> bases);
  void post(Channel& channel) const;
  void finish(Channel& channel, std::span<const std::int64_t> bases);

  struct Parcel {
    int rank;
    std::int64_t offset, bytes;
  };
  const std::vector<Parcel>& sent() const { return sent_; }
  const std::vector<Parcel>& received() const { return received_; }

 private:
  bool is_silent() const { return sent_.empty() && received_.empty(); }

  Device device_;
  int spare_base_;
  Moves packing_, unpacking_;
  std::vector<Parcel> sent_, received_;
  std::int64_t bytes_ = 0;
};

}  // namespace squall::distributed
