#include "distributed/traffic.hpp"

#include <numeric>

#include "core/shape.hpp"

namespace squall::distributed {
namespace {

/// Each array in a message starts on a multiple of this, which aligns every dtype.
constexpr std::int64_t entry_alignment = 16;
/// From this size on, messages may be packed past the cache. On an EPYC that takes twice as long if the reader shares
/// the L3 cache, and half as long if not. A virtual machine hides which it is, so both are timed.
constexpr std::int64_t least_uncached_bytes = 128 << 10;

/// Wishes by rank. Those to one rank keep their order, which is the one that it was told.
std::vector<std::size_t> order_by_rank(const std::vector<Wish>& wishes) {
  std::vector<std::size_t> order(wishes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return wishes[a].rank < wishes[b].rank; });
  return order;
}

}  // namespace

Routes negotiate(Transport& transport, std::vector<Wish> wanted) {
  std::vector<Letter> letters(transport.size);
  for (const auto& [rank, source, selection] : wanted) {
    if (rank == transport.rank) continue;
    letters[rank].write(source);
    letters[rank].write(std::ssize(selection.sides));
    for (const auto& [dim, indices] : selection.sides) letters[rank].write(dim.name()), letters[rank].write(indices);
  }
  Routes routes{std::move(wanted), {}};
  letters = trade(transport, std::move(letters));
  for (int rank = 0; rank < transport.size; ++rank) {
    for (Letter& letter = letters[rank]; !letter.is_read();) {
      Wish& wish = routes.owed.emplace_back(Wish{rank, static_cast<int>(letter.number()), {}});
      wish.selection.sides.resize(letter.number());
      for (Selection::Side& side : wish.selection.sides) side = {Dim(letter.text()), letter.indices()};
    }
  }
  return routes;
}

Traffic::Traffic(const Communicator& communicator, Device device, const Routes& routes, std::span<const Place> sources,
                 std::span<const Place> destinations, int base_count)
    : device_(device), packing_(device), unpacking_(device) {
  // Returns where the entry starts in its parcel.
  const auto add_entry = [&](std::vector<Parcel>& parcels, const Wish& wish, DType dtype) {
    if (parcels.empty() || parcels.back().rank != wish.rank)
      parcels.push_back({wish.rank, core::round_up(bytes_, Label::room) + Label::room, 0});
    Parcel& parcel = parcels.back();
    const std::int64_t start = core::round_up(parcel.bytes, entry_alignment);
    parcel.bytes = start + wish.selection.size() * size_of(dtype);
    bytes_ = parcel.offset + parcel.bytes;
    return start;
  };
  for (const Wish& wish : routes.owed) {
    const Place& source = sources[wish.source];
    const std::int64_t start = add_entry(sent_, wish, source.dtype);
    packing_.add(wish.selection, source,
                 Place::packed(wish.selection, source.dtype, {base_count, sent_.back().offset + start}));
  }
  for (const std::size_t n : order_by_rank(routes.wanted)) {
    const Wish& wish = routes.wanted[n];
    if (wish.rank == communicator.rank()) {
      packing_.add(wish.selection, sources[wish.source], destinations[n]);
      continue;
    }
    const std::int64_t start = add_entry(received_, wish, destinations[n].dtype);
    const Pointer entry{base_count + static_cast<int>(received_.size()), start};
    unpacking_.add(wish.selection, Place::packed(wish.selection, destinations[n].dtype, entry), destinations[n]);
  }
}

void Traffic::pack(Channel& channel, std::span<const std::int64_t> bases) {
  if (is_silent()) return packing_.run(bases);
  bases_.assign(bases.begin(), bases.end());
  bases_.push_back(std::bit_cast<std::int64_t>(channel.open(device_, bytes_)));
  if (device_.is_gpu() || bytes_ < least_uncached_bytes) {
    packing_.run(bases_);
  } else {
    stores_.run([&](bool skips_cache) { packing_.run(bases_, skips_cache ? static_cast<int>(bases.size()) : -1); });
  }
  channel.note_packed();
}

void Traffic::post(Channel& channel) const {
  if (!is_silent()) channel.post(received_, sent_);
}

void Traffic::finish(Channel& channel) {
  if (is_silent()) return;
  channel.receive(received_, bases_);
  unpacking_.run(bases_);
  channel.note_unpacked();
}

}  // namespace squall::distributed
