#include <algorithm>
#include <limits>

#include "core/shape.hpp"
#include "nufft/cpu/steps.hpp"
#include "runtime/cpu.hpp"

namespace squall::nufft::cpu {
namespace {

constexpr std::int64_t elements_per_task = 1 << 13;

/// Calls `work(task, begin, end)` for stretches of the elements.
void for_stretches(std::int64_t count, const auto& work) {
  runtime::cpu::share_out(core::divide_up(count, elements_per_task), runtime::cpu::thread_count(),
                          [&](std::int64_t task, int) {
                            work(task, task * elements_per_task, std::min(count, (task + 1) * elements_per_task));
                          });
}

template <class Real>
class CpuEngine final : public Engine {
 public:
  CpuEngine() : Engine(Device::cpu(), sizeof(Real) == 4) {}

  void for_each(const Operation& operation, std::int64_t count) const override {
    const auto run = [&](const auto& own) {
      for_stretches(count, [&](std::int64_t, std::int64_t begin, std::int64_t end) {
        for (std::int64_t index = begin; index < end; ++index) own.template at<Real>(index);
      });
    };
    std::visit(run, operation);
  }

  Extent extent(const Axis& axis, std::int64_t count) const override {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    std::vector<Extent> extents(core::divide_up(count, elements_per_task));
    for_stretches(count, [&](std::int64_t task, std::int64_t begin, std::int64_t end) {
      Extent own{infinity, -infinity};
      for (std::int64_t point = begin; point < end; ++point) {
        const double x = axis.value<Real>(point);
        own = is_finite(x) ? Extent{std::min(own.least, x), std::max(own.greatest, x)} : Extent{-infinity, infinity};
      }
      extents[task] = own;
    });
    return {std::ranges::min(extents, {}, &Extent::least).least,
            std::ranges::max(extents, {}, &Extent::greatest).greatest};
  }

  std::unique_ptr<Points> sort(const Layout& layout, const Axes& axes, std::int64_t count, Usage) const override {
    return sort_points(layout, axes, count);
  }

  std::unique_ptr<Fourier> plan_fft(const Layout& layout, const ModeAxes& modes, int) const override {
    return cpu::plan_fft(layout, modes);
  }
};

}  // namespace

int threads_for(double nanoseconds, int most) {
  constexpr double worth_a_thread = 20'000;
  return static_cast<int>(
      std::clamp<double>(nanoseconds / worth_a_thread, 1, std::min(most, runtime::cpu::thread_count())));
}

std::unique_ptr<Engine> make_engine(bool is_single) {
  if (is_single) return std::make_unique<CpuEngine<float>>();
  return std::make_unique<CpuEngine<double>>();
}

}  // namespace squall::nufft::cpu
