#include "runtime/gpu.hpp"

#include "runtime/cufft.hpp"
#include "runtime/profiling.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

[[noreturn]] void refuse(Device device) { throw DeviceError("cannot use " + device.name() + ": " + why_unavailable()); }

}  // namespace

int count() { return 0; }
std::string why_unavailable() { return "this build of Squall was made without the CUDA toolkit"; }
const Properties& properties(Device device) { refuse(device); }

Queue::Queue(Device device) { refuse(device); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it
Queue::Queue(Device device, void*, std::shared_ptr<const void>) { refuse(device); }
Queue::~Queue() = default;
void Queue::synchronize() const { refuse(device_); }

void order(const Queue& earlier, const Queue&) { refuse(earlier.device()); }
bool is_capturing(const Queue&) { return false; }
std::function<void()> capture(Device device, const std::function<void()>&) { refuse(device); }
void outside_capture(Device device, const std::function<void()>&) { refuse(device); }

core::Allocation allocate(Device device, std::int64_t) { refuse(device); }
core::Allocation allocate_for_graph(Device device, std::int64_t) { refuse(device); }
std::shared_ptr<core::Memory> borrow(Device device, const void*, const std::shared_ptr<const void>&,
                                     std::optional<std::int64_t>) {
  refuse(device);
}

std::optional<Device> owner_of(const void*) { return std::nullopt; }
void copy_bytes(Device device, void*, const void*, std::int64_t, bool) { refuse(device); }

std::vector<double> time_on_device(Device device, int, const std::function<void()>&, const std::function<void()>&) {
  refuse(device);
}

std::int64_t peak_growth(Device device, const std::function<void()>&) { refuse(device); }

int cuda_major_version() { return 0; }
void add_library_folder(const std::string&) {}
std::string fft_version() { throw DeviceError(why_unavailable()); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one changes it
Fft::Fft(Device device, DType, std::vector<std::int64_t>, std::int64_t, std::int64_t) { refuse(device); }
void Fft::run(void*, void*, const Queue& queue) const { refuse(queue.device()); }

bool has_compiler() { return false; }
std::string compiler_version() { throw CompileError(why_unavailable()); }
std::string compile(const std::string&, const std::vector<std::string>&) { throw CompileError(why_unavailable()); }

Module::Module(Device device, const std::string&, const std::vector<KernelName>&) { refuse(device); }
void Module::launch(std::size_t, const Launch&, void**, const Queue&) const { refuse(device_); }
Resources Module::resources(std::size_t) const { refuse(device_); }

}  // namespace squall::runtime::gpu
