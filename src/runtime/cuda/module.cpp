#include <fmt/format.h>

#include "runtime/cuda/calls.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {

Module::Module(Device device, const std::string& binary, const std::vector<Launch>& launches)
    : device_(device), launches_(launches) {
  const DeviceScope scope(device);
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, binary.data(), nullptr, nullptr, 0, nullptr, nullptr, 0), "loading kernels");
  library_ = {library, [device](cudaLibrary_t loaded) {
                // A program may be destroyed while its last launches are still queued.
                const DeviceScope unloading(device);
                ignore(cudaDeviceSynchronize());
                ignore(cudaLibraryUnload(loaded));
              }};
  for (const Launch& launch : launches_) {
    if (launch.blocks > INT32_MAX) {
      throw RangeError(fmt::format("a kernel would need {} blocks, but CUDA launches at most 2^31 - 1", launch.blocks));
    }
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, library, launch.name.c_str()), "finding a kernel");
    if (launch.shared_bytes > 0) {
      check(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            static_cast<int>(launch.shared_bytes), device.index()),
            "reserving shared memory");
      check(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                            launch.shared_percent, device.index()),
            "reserving shared memory");
    }
    kernels_.push_back(kernel);
  }
}

void Module::launch(std::size_t kernel, void** parameters, const Queue& queue) const {
  const Launch& shape = launches_[kernel];
  const DeviceScope scope(device_);
  check(cudaLaunchKernel(kernels_[kernel], dim3(static_cast<unsigned>(shape.blocks)), dim3(shape.threads), parameters,
                         shape.shared_bytes, stream_of(queue)),
        "launching a kernel");
}

Resources Module::resources(std::size_t kernel) const {
  const DeviceScope scope(device_);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernels_[kernel]), "inspecting a kernel");
  return {attributes.numRegs, static_cast<int>(attributes.localSizeBytes)};
}

}  // namespace squall::runtime::gpu
