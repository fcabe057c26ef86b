#include "runtime/staging.hpp"

namespace squall::runtime::gpu {

// There are no properties without CUDA, only the error that says so.
std::shared_ptr<std::byte> allocate_mapped(Device device, std::int64_t) {
  (void)properties(device);
  return nullptr;
}
std::shared_ptr<std::byte> allocate_shareable(Device device, std::int64_t bytes) {
  return allocate_mapped(device, bytes);
}
void Milestone::set(Device device) { (void)properties(device_ = device); }
void Milestone::wait() const {}
void Milestone::hold_back(Device) const {}

}  // namespace squall::runtime::gpu
