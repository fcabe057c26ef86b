// Streams, and the scratch memory that belongs to them.
#include "streams.hpp"

#include <algorithm>

#include "core/memory.hpp"
#include "runtime/gpu.hpp"
#include "squall/runtime/scratch.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;

Helper choose_streams("squall._streams", "choose");

void set_allocator(nb::handle function) {
  if (function.is_none()) return set_scratch_allocator({});
  set_scratch_allocator([held = hold(function)](std::int64_t bytes, const Stream& stream) -> std::shared_ptr<void> {
    const WithGil gil;
    const nb::object block = call(static_cast<PyObject*>(held.get()), bytes, Stream(stream));
    if (block.is_none()) return nullptr;
    return {hold(block[1]), std::bit_cast<void*>(nb::cast<std::uintptr_t>(block[0]))};
  });
}

}  // namespace

void Placement::add(Device device, int libraries) {
  if (!device.is_gpu()) return;
  const auto known = std::ranges::find(uses_, device, &Use::device);
  if (known == uses_.end()) return uses_.push_back({device, libraries});
  known->libraries |= libraries;
}

std::vector<Placement::Choice> Placement::choose() const {
  std::vector<Choice> choices;
  for (const auto& [device, libraries] : uses_) {
    const nb::object streams = choose_streams(device.index(), libraries);
    if (nb::len(streams) > 0) choices.push_back(nb::cast<Choice>(streams));
  }
  return choices;
}

std::list<StreamScope> Placement::begin(const std::vector<Choice>& choices) {
  std::list<StreamScope> scopes;
  for (const Choice& streams : choices) {
    scopes.emplace_back(streams.front());
    for (const Stream& other : streams) streams.front().wait_for(other);
  }
  return scopes;
}

void Placement::finish(const std::vector<Choice>& choices) {
  for (const Choice& streams : choices) {
    // Captured work has not run, so there is nothing to wait for.
    if (streams.size() == 1 || runtime::gpu::is_capturing(*runtime::gpu::current_queue(streams.front().device())))
      continue;
    for (const Stream& other : streams) other.wait_for(streams.front());
  }
}

void bind_streams(nb::module_& module) {
  nb::class_<Stream>(module, "Queue")
      .def_static(
          "create",
          [](const DeviceLike& given) {
            const Device device = given;
            const WithoutGil released;
            return Stream(device);
          },
          "device"_a)
      .def_static(
          "borrow",
          [](std::uintptr_t handle, const DeviceLike& given, nb::handle owner) {
            return Stream::borrow(std::bit_cast<void*>(handle), given, owner.is_none() ? nullptr : hold(owner));
          },
          "handle"_a, "device"_a, "owner"_a.none())
      .def_prop_ro("device", [](const Stream& self) { return self.device().name(); })
      .def_prop_ro("device_index", [](const Stream& self) { return self.device().index(); })
      .def_prop_ro("handle", [](const Stream& self) { return std::bit_cast<std::uintptr_t>(self.handle()); })
      .def("synchronize", &Stream::synchronize, nb::call_guard<WithoutGil>())
      .def("wait_for", &Stream::wait_for, "other"_a, nb::call_guard<WithoutGil>())
      .def(
          "adopt",
          [](const Stream& self, const Handle& handle) {
            const StreamScope scope(self);
            core::ArrayAccess::memory(handle.array)->use_on_current_stream();
          },
          "array"_a, nb::call_guard<WithoutGil>(),
          "Becomes the array's last stream, after waiting for the one before.");
  module.def("set_scratch_allocator", set_allocator, "function"_a.none());
}

}  // namespace squall::python
