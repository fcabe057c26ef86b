#include "nufft/engine.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/fork.hpp"
#include "core/shape.hpp"
#include "runtime/allocate.hpp"
#include "runtime/gpu.hpp"

namespace squall::nufft {

std::byte* Holding::allocate(std::int64_t bytes) {
  const core::Allocation allocation = runtime::allocate(device_, bytes);
  blocks_.push_back(allocation.memory);
  bytes_ += bytes;
  return allocation.data;
}

std::byte* Holding::upload(const void* data, std::int64_t bytes) {
  std::byte* copy = allocate(bytes);
  runtime::gpu::copy_bytes(device_, copy, data, bytes, true);
  return copy;
}

void Holding::take_over(Holding other) {
  std::ranges::move(other.blocks_, std::back_inserter(blocks_));
  bytes_ += other.bytes_;
}

void Holding::use_on_current_stream() const {
  for (const std::shared_ptr<core::Memory>& block : blocks_) block->use_on_current_stream();
}

std::int64_t Parts::add(std::int64_t part_bytes) {
  return std::exchange(bytes_, bytes_ + core::round_up(part_bytes, 2 * runtime::allocation_alignment));
}

const Engine& Engine::of(Device device, bool is_single) {
  static constinit core::Mutex mutex;
  auto& engines = core::made_once([] { return std::map<std::pair<int, bool>, std::unique_ptr<Engine>>(); });
  const std::lock_guard lock(mutex);
  std::unique_ptr<Engine>& engine = engines[{device.index(), is_single}];
  if (!engine) engine = device.is_gpu() ? gpu::make_engine(device, is_single) : cpu::make_engine(is_single);
  return *engine;
}

}  // namespace squall::nufft
