#include "distributed/letters.hpp"

#include <fmt/format.h>

#include "squall/core/error.hpp"

namespace squall::distributed {

void Letter::write(std::string_view text) {
  write(std::ssize(text));
  words.insert(words.end(), text.begin(), text.end());
}

void Letter::write(const Range& range) {
  write(range.dim.name());
  words.insert(words.end(), {range.begin, range.end});
}

void Letter::write(const Indices& indices) {
  write(std::ssize(indices.runs()));
  for (const Interval run : indices.runs()) words.insert(words.end(), {run.begin, run.end});
}

std::string Letter::text() {
  std::string text(number(), '\0');
  for (char& character : text) character = static_cast<char>(number());
  return text;
}

Range Letter::range() { return {Dim(text()), number(), number()}; }

Indices Letter::indices() {
  std::vector<Interval> runs(number());
  for (Interval& run : runs) run = {number(), number()};
  return Indices(std::move(runs));
}

void add_message(std::vector<Transport::Message>& messages, int rank, void* data, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes; done += longest_message)
    messages.push_back(
        {rank, static_cast<std::byte*>(data) + done, static_cast<int>(std::min(longest_message, bytes - done))});
}

std::vector<Letter> trade(Transport& transport, std::vector<Letter> letters) {
  std::vector<std::int64_t> sizes(letters.size());
  std::ranges::transform(letters, sizes.begin(), [](const Letter& letter) { return std::ssize(letter.words); });
  sizes = transport.all_to_all(sizes);
  std::vector<Letter> received(letters.size());
  std::vector<Transport::Message> receives, sends;
  for (int rank = 0; rank < transport.size; ++rank) {
    if (rank == transport.rank) continue;
    std::vector<std::int64_t>&in = received[rank].words, &out = letters[rank].words;
    in.resize(sizes[rank]);
    add_message(receives, rank, in.data(), std::ssize(std::as_bytes(std::span(in))));
    add_message(sends, rank, out.data(), std::ssize(std::as_bytes(std::span(out))));
  }
  transport.post(receives, sends)->wait();
  received[transport.rank] = std::move(letters[transport.rank]);
  return received;
}

std::vector<Letter> collect(Transport& transport, const Letter& letter) {
  return trade(transport, std::vector(transport.size, letter));
}

Letter broadcast(Transport& transport, const Letter& letter, int root) {
  return collect(transport, transport.rank == root ? letter : Letter())[root];
}

void require_agreement(Transport& transport, const Letter& letter, std::string_view what, std::string_view advice) {
  std::size_t hash = 0;
  for (const std::int64_t word : letter.words) hash = graph::mix(hash + 1, word);
  const std::vector<std::int64_t> all =
      transport.all_to_all(std::vector(transport.size, static_cast<std::int64_t>(hash)));
  const auto odd = std::ranges::find_if(all, [&](std::int64_t other) { return other != all.front(); });
  if (odd == all.end()) return;
  throw ArgumentError(fmt::format("all ranks must give the same {}, but the ranks 0 and {} differ.{}", what,
                                  odd - all.begin(), advice));
}

}  // namespace squall::distributed
