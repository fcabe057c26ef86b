#pragma once

#include "squall/runtime/stream.hpp"

namespace squall::foreign {

/// The stream that C names by a device's number and a `cudaStream_t` or null. Throws DeviceError if there is no such
/// GPU. Only the first use of a stream allocates.
Stream stream_of(int device, void* handle);

}  // namespace squall::foreign
