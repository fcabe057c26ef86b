// Ranks on one node read each other's messages where they were packed, which saves MPI's copy. That copy alone takes
// longer than packing and unpacking together.
//
// Every message starts with a label that says where the sender's memory can be found. A receiver that can map it says
// so in that memory, and from then on gets just the label. Others get whole messages, so nothing has to be agreed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "runtime/files.hpp"
#include "squall/distributed/communicator.hpp"

namespace squall::distributed {

struct Label {
  /// Keeps what follows it aligned.
  static constexpr std::int64_t room = 128;

  /// A random number in the name of the memory, or 0 if it is not shared.
  std::uint64_t token = 0;
  std::int64_t process = 0, descriptor = 0, size = 0;
  /// Where the rest of this message is, or 0 if it follows.
  std::int64_t offset = 0;
};

/// Memory for messages that other ranks can map.
class Lender {
 public:
  /// Null if the system has no such memory.
  static std::unique_ptr<Lender> make(int ranks, std::int64_t bytes);

  const std::shared_ptr<std::byte>& messages() const { return messages_; }
  /// If it has an offset, `rank` will read `contents` in place.
  Label label_for(int rank, const std::byte* contents, bool may_lend);
  /// Waits until all that was lent has been read.
  void take_back(detail::Transport& transport);

 private:
  Lender(const Label& label, int descriptor) : label_(label), descriptor_(descriptor) {}

  Label label_;
  runtime::Descriptor descriptor_;
  std::shared_ptr<std::byte> mapping_, messages_;
  std::vector<int> borrowers_;
};

/// One rank's view of the memory of others.
class Borrower {
 public:
  explicit Borrower(int own_rank) : own_rank_(own_rank) {}

  /// Where the contents of a message from `rank` are, or null if they follow its label.
  const std::byte* contents_of(int rank, const Label& label);
  bool has_borrowed_from(int rank) const { return lenders_.contains(rank) && lenders_.at(rank).mapping; }
  /// Says that they have all been read.
  void give_back();

 private:
  struct Known {
    std::uint64_t token = 0;
    /// Null if it cannot be mapped from here.
    std::shared_ptr<std::byte> mapping;
  };
  int own_rank_;
  std::map<int, Known> lenders_;
  std::vector<std::byte*> borrowed_;
};

}  // namespace squall::distributed
