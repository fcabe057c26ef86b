#include "runtime/pinned.hpp"

namespace squall::runtime::gpu {

// There are no properties without CUDA, only the error that says so.
PinnedBlock::PinnedBlock(Device device) : device_(device) { (void)properties(device); }
PinnedBlock::~PinnedBlock() = default;
void PinnedBlock::send(void*, std::int64_t, const Queue&) const { (void)properties(device_); }

}  // namespace squall::runtime::gpu
