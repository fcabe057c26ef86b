#include "distributed/traffic.hpp"

#include <numeric>

#include "core/shape.hpp"
#include "runtime/allocate.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {
namespace {

namespace gpu = runtime::gpu;

/// Each array in a message starts on a multiple of this, which aligns every dtype.
constexpr std::int64_t entry_alignment = 16;

/// Wishes by rank. Those to one rank keep their order, which is the one that it was told.
std::vector<std::size_t> order_by_rank(const std::vector<Wish>& wishes) {
  std::vector<std::size_t> order(wishes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return wishes[a].rank < wishes[b].rank; });
  return order;
}

std::shared_ptr<std::byte> allocate_messages(const Communicator& communicator, Device device, std::int64_t bytes) {
  if (device.is_gpu())
    return (communicator.is_gpu_aware() ? gpu::allocate_shareable : gpu::allocate_mapped)(device, bytes);
  const core::Allocation allocation = runtime::allocate(device, bytes);
  return {allocation.memory, allocation.data};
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

Channel::~Channel() {
  // After an error MPI may still write there, and waiting could take for ever.
  if (flight_) (void)new std::pair(std::move(memory_), std::move(flight_));
}

std::byte* Channel::reserve(Device device, std::int64_t bytes) {
  if (flight_) throw Error("an earlier call failed while its messages were on their way, so the ranks are out of step");
  if (device != device_ || bytes > bytes_) {
    memory_ = allocate_messages(communicator_, device, bytes);
    device_ = device;
    bytes_ = bytes;
  }
  return memory_.get();
}

Traffic::Traffic(const Communicator& communicator, Device device, const Routes& routes, std::span<const Place> sources,
                 std::span<const Place> destinations, int spare_base)
    : device_(device), spare_base_(spare_base), packing_(device), unpacking_(device) {
  const auto add_entry = [&](std::vector<Parcel>& parcels, const Wish& wish, DType dtype) {
    if (parcels.empty() || parcels.back().rank != wish.rank) {
      bytes_ = core::round_up(bytes_, runtime::allocation_alignment);
      parcels.push_back({wish.rank, bytes_, 0});
    }
    const std::int64_t start = core::round_up(bytes_, entry_alignment);
    bytes_ = start + wish.selection.size() * size_of(dtype);
    parcels.back().bytes = bytes_ - parcels.back().offset;
    return Place::packed(wish.selection, dtype, {spare_base, start});
  };
  for (const Wish& wish : routes.owed)
    packing_.add(wish.selection, sources[wish.source], add_entry(sent_, wish, sources[wish.source].dtype));
  for (const std::size_t n : order_by_rank(routes.wanted)) {
    const Wish& wish = routes.wanted[n];
    if (wish.rank == communicator.rank()) {
      packing_.add(wish.selection, sources[wish.source], destinations[n]);
    } else {
      unpacking_.add(wish.selection, add_entry(received_, wish, destinations[n].dtype), destinations[n]);
    }
  }
}

void Traffic::pack(Channel& channel, std::span<std::int64_t> bases) {
  if (is_silent()) return packing_.run(bases);
  if (device_.is_gpu() && gpu::is_capturing(*gpu::current_queue(device_)))
    throw DeviceError("a call that sends messages cannot be captured in a CUDA graph");
  bases[spare_base_] = std::bit_cast<std::int64_t>(channel.reserve(device_, bytes_));
  // The last call may have been on another stream, and may not have read its messages yet.
  channel.unpacked_.hold_back(device_);
  packing_.run(bases);
  if (device_.is_gpu()) channel.packed_.set(device_);
}

void Traffic::post(Channel& channel) const {
  if (is_silent()) return;
  const auto list = [&](const std::vector<Parcel>& parcels, std::vector<Transport::Message>& messages) {
    messages.clear();
    for (const auto& [rank, offset, bytes] : parcels)
      add_message(messages, rank, channel.memory_.get() + offset, bytes);
  };
  list(received_, channel.receives_);
  list(sent_, channel.sends_);
  if (device_.is_gpu()) channel.packed_.wait();
  channel.flight_ = channel.communicator_.transport().post(channel.receives_, channel.sends_);
}

void Traffic::finish(Channel& channel, std::span<const std::int64_t> bases) {
  if (is_silent()) return;
  channel.flight_->wait();
  channel.flight_.reset();
  unpacking_.run(bases);
  if (device_.is_gpu()) channel.unpacked_.set(device_);
}

}  // namespace squall::distributed
