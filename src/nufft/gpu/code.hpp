// The GPU's kernels as source text, and loaded. No size is a constant in them, so plans of one kind share them.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "nufft/layout.hpp"
#include "runtime/gpu.hpp"

namespace squall::nufft::gpu {

/// Everything that a module's text depends on.
struct Kind {
  enum class Job : std::uint8_t { general, fft, spread, interpolate };

  Job job;
  bool is_single;
  int dims = 0, width = 0;
  /// How many share one evaluation of the weights.
  int vectors = 1;
  bool uses_tensor_cores = false, uses_shared_tile = false, is_compact = false;

  auto operator<=>(const Kind&) const = default;
};

/// For at least `vectors` in flight.
Kind spreading_kind(const Layout& layout, int vectors);
Kind interpolation_kind(const Layout& layout, const Machine& machine, int vectors);

/// The dynamic shared memory of a block, where it does not depend on the points.
std::int64_t shared_bytes_of(const Kind& kind);
/// That of a tile with this many layers of points.
std::int64_t tile_bytes(const Kind& kind, int layers);
/// What an interpolating block needs beside its tile.
inline constexpr std::int64_t tile_list_bytes = 9 << 10;

std::string source_of(const Kind& kind);

/// A module on a device. It lives for good.
class Kernels {
 public:
  /// Throws CompileError if it is neither in the disk cache nor can be compiled.
  static const Kernels& of(Device device, const Kind& kind);

  Kernels(Device device, const Kind& kind);

  /// On the current stream. Each argument points to a parameter. No blocks are no launch.
  template <class... Parameters>
  void launch(std::string_view name, const runtime::gpu::Launch& shape, const Parameters*... parameters) const {
    const void* addresses[] = {parameters...};
    launch_with(name, shape, addresses);
  }

 private:
  void launch_with(std::string_view name, const runtime::gpu::Launch& shape, const void** parameters) const;

  Device device_;
  std::vector<runtime::gpu::KernelName> names_;
  runtime::gpu::Module module_;
};

/// A thread for each element.
runtime::gpu::Launch for_elements(std::int64_t count);

}  // namespace squall::nufft::gpu
