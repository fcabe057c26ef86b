// What ranks tell each other while they plan.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "distributed/indices.hpp"
#include "squall/core/dim.hpp"
#include "squall/distributed/communicator.hpp"

namespace squall::distributed {

using detail::Transport;

struct CommunicatorAccess {
  static Transport& transport(const Communicator& communicator) { return *communicator.transport_; }
};

inline Transport& transport_of(const Communicator& communicator) { return CommunicatorAccess::transport(communicator); }

/// Numbers that are read in the order in which they were written.
class Letter {
 public:
  void write(std::int64_t number) { words.push_back(number); }
  void write(std::string_view text);
  void write(const Range& range);
  void write(const Indices& indices);

  bool is_read() const { return read_ == words.size(); }
  std::int64_t number() { return words.at(read_++); }
  std::string text();
  Range range();
  Indices indices();

  std::vector<std::int64_t> words;

 private:
  std::size_t read_ = 0;
};

/// MPI counts in an int.
inline constexpr std::int64_t longest_message = 1 << 30;

/// Adds a message in parts of at most that many bytes. An empty one has none.
void add_message(std::vector<Transport::Message>& messages, int rank, void* data, std::int64_t bytes);

/// Sends each rank its letter, and returns one from each. All ranks call it together.
std::vector<Letter> trade(Transport& transport, std::vector<Letter> letters);
/// The same with one letter to all.
std::vector<Letter> collect(Transport& transport, const Letter& letter);
/// The letter of `root`, on every rank.
Letter broadcast(Transport& transport, const Letter& letter, int root);

/// Throws ArgumentError on all ranks unless they have the same letter, which describes `what`.
void require_agreement(Transport& transport, const Letter& letter, std::string_view what, std::string_view advice = "");

}  // namespace squall::distributed
