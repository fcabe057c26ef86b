#include "distributed/channel.hpp"

#include <cstring>

#include "runtime/allocate.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {

namespace gpu = runtime::gpu;

Channel::Channel(const Communicator& communicator, bool is_reused)
    : communicator_(communicator),
      shares_(is_reused && transport_of(communicator).ranks_on_node > 1),
      borrower_(communicator.rank()) {}

Channel::~Channel() {
  // After an error MPI may still write there, and waiting could take for ever.
  if (flight_) (void)new (std::nothrow) std::pair(std::move(memory_), std::move(flight_));
}

void Channel::allocate(Device device, std::int64_t bytes) {
  bytes_ = 0;
  lender_ = shares_ && !device.is_gpu() ? Lender::make(communicator_.size(), bytes) : nullptr;
  if (lender_) {
    memory_ = lender_->messages();
  } else if (device.is_gpu()) {
    memory_ = (communicator_.is_gpu_aware() ? gpu::allocate_shareable : gpu::allocate_mapped)(device, bytes);
  } else {
    const core::Allocation allocation = runtime::allocate(device, bytes);
    memory_ = {allocation.memory, allocation.data};
  }
  device_ = device;
  bytes_ = bytes;
}

std::byte* Channel::open(Device device, std::int64_t bytes) {
  if (flight_) throw Error("an earlier call failed while its messages were on their way, so the ranks are out of step");
  if (device.is_gpu() && gpu::is_capturing(*gpu::current_queue(device)))
    throw DeviceError("a call that sends messages cannot be captured in a CUDA graph");
  if (lender_) lender_->take_back(transport_of(communicator_));
  if (device != device_ || bytes > bytes_) allocate(device, bytes);
  // The last exchange may have been on another stream, and may not have read its messages yet.
  unpacked_.hold_back(device);
  return memory_.get();
}

void Channel::note_packed() {
  if (device_.is_gpu()) packed_.set(device_);
}

void Channel::post(std::span<const Parcel> received, std::span<const Parcel> sent) {
  if (device_.is_gpu()) packed_.wait();
  receives_.clear(), sends_.clear();
  for (const auto& [rank, offset, bytes] : received)
    add_message(receives_, rank, memory_.get() + offset - Label::room, Label::room + bytes);
  for (const auto& [rank, offset, bytes] : sent) {
    std::byte* contents = memory_.get() + offset;
    // The receiver awaits each part of a message that has several.
    const Label label = lender_ ? lender_->label_for(rank, contents, Label::room + bytes <= longest_message) : Label();
    // From a GPU's own memory, the label is whatever lay there. Its token is then no lender's.
    if (!device_.is_gpu() || !communicator_.is_gpu_aware()) std::memcpy(contents - Label::room, &label, sizeof label);
    add_message(sends_, rank, contents - Label::room, Label::room + (label.offset != 0 ? 0 : bytes));
  }
  flight_ = transport_of(communicator_).post(receives_, sends_);
}

void Channel::receive(std::span<const Parcel> received, std::vector<std::int64_t>& addresses) {
  flight_->wait();
  flight_.reset();
  for (const Parcel& parcel : received) {
    std::byte* own = memory_.get() + parcel.offset;
    const std::byte* contents = own;
    if (device_.is_gpu() ? borrower_.has_borrowed_from(parcel.rank) : shares_) {
      Label label;
      if (device_.is_gpu()) {
        gpu::copy_bytes(device_, &label, own - Label::room, sizeof label, true);
      } else {
        std::memcpy(&label, own - Label::room, sizeof label);
      }
      if (const std::byte* lent = borrower_.contents_of(parcel.rank, label)) contents = lent;
    }
    // This rank has moved to a GPU, but the sender has not.
    if (device_.is_gpu() && contents != own)
      gpu::copy_bytes(device_, own, std::exchange(contents, own), parcel.bytes, true);
    addresses.push_back(std::bit_cast<std::int64_t>(contents));
  }
}

void Channel::note_unpacked() {
  if (device_.is_gpu()) unpacked_.set(device_);
  borrower_.give_back();
}

}  // namespace squall::distributed
