#pragma once

#include "distributed/lending.hpp"
#include "distributed/letters.hpp"
#include "runtime/staging.hpp"

namespace squall::distributed {

/// The contents of one message, in a channel's memory. There is room for a label before them.
struct Parcel {
  int rank;
  std::int64_t offset, bytes;
};

/// The memory of messages, and their way through MPI. One exchange at a time calls its functions, in this order.
class Channel {
 public:
  /// One that serves a single exchange gains nothing from sharing its memory.
  explicit Channel(const Communicator& communicator, bool is_reused = true);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  const Communicator& communicator() const { return communicator_; }

  /// Memory to pack into, on the device's current queue.
  std::byte* open(Device device, std::int64_t bytes);
  void note_packed();
  /// Waits for the packing, and for no work that was queued after it.
  void post(std::span<const Parcel> received, std::span<const Parcel> sent);
  /// Waits for the messages, and adds the address of each one's contents.
  void receive(std::span<const Parcel> received, std::vector<std::int64_t>& addresses);
  void note_unpacked();

 private:
  void allocate(Device device, std::int64_t bytes);

  Communicator communicator_;
  bool shares_;
  Device device_;
  std::int64_t bytes_ = 0;
  std::shared_ptr<std::byte> memory_;
  std::unique_ptr<Lender> lender_;
  Borrower borrower_;
  runtime::gpu::Milestone packed_, unpacked_;
  std::unique_ptr<Transport::Flight> flight_;
  std::vector<Transport::Message> receives_, sends_;
};

}  // namespace squall::distributed
