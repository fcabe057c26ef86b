#include <algorithm>
#include <limits>

#include "nufft/gpu/code.hpp"
#include "nufft/gpu/steps.hpp"
#include "nufft/kernels/arguments.hpp"

namespace squall::nufft::gpu {
namespace {

class GpuEngine final : public Engine {
 public:
  using Engine::Engine;

  void for_each(const Operation& operation, std::int64_t count) const override {
    std::visit([&](const auto& own) { kernels().launch(own.kernel, for_elements(count), &own, &count); }, operation);
  }

  Extent extent(const Axis& axis, std::int64_t count) const override {
    constexpr std::int64_t most_threads = 1 << 17;
    const runtime::gpu::Launch shape = for_elements(std::min(count, most_threads));
    std::vector<Extent> extents(shape.blocks * shape.threads / 32);
    const auto bytes = static_cast<std::int64_t>(extents.size() * sizeof(Extent));
    Holding temporary(device);
    const FindExtent arguments{axis, count, reinterpret_cast<double*>(temporary.allocate(bytes))};
    kernels().launch("find_extent", shape, &arguments);
    runtime::gpu::copy_bytes(device, extents.data(), arguments.bounds, bytes, true);
    return {std::ranges::min(extents, {}, &Extent::least).least,
            std::ranges::max(extents, {}, &Extent::greatest).greatest};
  }

  std::unique_ptr<Points> sort(const Layout& layout, const Axes& axes, std::int64_t count, Usage usage) const override {
    return sort_points(device, layout, axes, count, usage);
  }

  std::unique_ptr<Fourier> plan_fft(const Layout& layout, const ModeAxes& modes, int vectors) const override {
    return gpu::plan_fft(device, layout, modes, vectors);
  }

 private:
  const Kernels& kernels() const { return Kernels::of(device, {Kind::Job::general, is_single}); }
};

}  // namespace

std::unique_ptr<Engine> make_engine(Device device, bool is_single) {
  return std::make_unique<GpuEngine>(device, is_single);
}

}  // namespace squall::nufft::gpu
