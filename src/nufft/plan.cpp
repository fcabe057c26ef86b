#include "squall/nufft/plan.hpp"

#include <fmt/format.h>

#include "core/fork.hpp"
#include "nufft/transform.hpp"
#include "runtime/cpu.hpp"
#include "runtime/profiling.hpp"

namespace squall::nufft {

struct Plan::State {
  Request request;
  core::Mutex mutex{};
  /// Held by `setpts`, during which there is no transform.
  core::LongMutex replacing{};
  std::shared_ptr<const Transform> transform{};

  std::shared_ptr<const Transform> exchange(std::shared_ptr<const Transform> next) {
    const std::lock_guard lock(mutex);
    transform.swap(next);
    return next;
  }

  std::shared_ptr<const Transform> current() {
    const std::lock_guard lock(mutex);
    return transform;
  }

  std::shared_ptr<const Transform> with_points(std::string_view caller) {
    if (auto ready = current()) return ready;
    const std::lock_guard lock(replacing);
    if (auto ready = current()) return ready;
    throw ArgumentError(fmt::format("{}: the plan has no points. Call setpts first.", caller));
  }
};

Plan::Plan(int type, const std::vector<std::int64_t>& n_modes, const Options& options) {
  try {
    state_.reset(new State{Request(type, n_modes, options)});
    check_upsampling(state_->request);
  } catch (Error& error) {
    error.add_context("nufft");
    throw;
  }
}

Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

Plan::State& Plan::state() const {
  if (!state_) throw ArgumentError("nufft: the plan has been moved from");
  return *state_;
}

void Plan::setpts(const Array& x, const Array& y, const Array& z, const Array& s, const Array& t, const Array& u) {
  const runtime::gpu::NamedRange range("nufft setpts");
  Request request = state().request;
  const runtime::cpu::ThreadLimit limit(request.threads);
  try {
    if (request.type == 3) request.dims = core::is_assigned(z) ? 3 : core::is_assigned(y) ? 2 : 1;
    const Coordinates points(request, {x, y, z}, "xyz", x.device());
    std::optional<Coordinates> frequencies;
    if (request.type == 3) {
      frequencies.emplace(request, std::vector{s, t, u}, "stu", x.device());
    } else if (core::is_assigned(s) || core::is_assigned(t) || core::is_assigned(u)) {
      throw ArgumentError(fmt::format("s, t and u are for type 3, but the plan is of type {}", request.type));
    }
    const Machine machine = machine_of(x.device());
    const std::lock_guard lock(state_->replacing);
    // The old points go first, so that the new ones can take their memory.
    std::shared_ptr<const CorrectedFft> fft;
    if (const auto old = state_->exchange(nullptr); old && old->device() == x.device()) fft = old->fft();
    state_->exchange(std::make_shared<Transform>(request, machine, points, frequencies, std::move(fft)));
  } catch (Error& error) {
    error.add_context("setpts");
    throw;
  }
}

Array Plan::execute(const Array& data) const {
  const runtime::gpu::NamedRange range("nufft execute");
  return state().with_points("execute")->apply("execute", data, nullptr, false);
}

void Plan::execute(const Array& data, const Array& out) const {
  const runtime::gpu::NamedRange range("nufft execute");
  state().with_points("execute")->apply("execute", data, &out, false);
}

Array Plan::execute_adjoint(const Array& data) const {
  const runtime::gpu::NamedRange range("nufft execute_adjoint");
  return state().with_points("execute_adjoint")->apply("execute_adjoint", data, nullptr, true);
}

void Plan::execute_adjoint(const Array& data, const Array& out) const {
  const runtime::gpu::NamedRange range("nufft execute_adjoint");
  state().with_points("execute_adjoint")->apply("execute_adjoint", data, &out, true);
}

Details Plan::details() const { return state().with_points("details")->details(); }

void Plan::release_scratch() const {
  if (const auto transform = state().current()) transform->release_scratch();
}

Array detail::transform_once(int type, const std::vector<Array>& points, const Array& data,
                             const std::vector<Array>& frequencies, std::vector<std::int64_t> n_modes,
                             Options options) {
  const int rank = type == 2 ? static_cast<int>(points.size()) : 1;
  if (data.rank() != rank && data.rank() != rank + 1) {
    throw ArgumentError(
        fmt::format("nufft: the data has {} dimensions, but must have {}, or one more for a batch", data.rank(), rank));
  }
  if (type == 1 && n_modes.size() != points.size())
    throw ArgumentError(
        fmt::format("nufft: n_modes has {} sizes, but the transform is {}-D", n_modes.size(), points.size()));
  if (type == 2) {
    for (const Range& range : data.ranges().last(rank)) n_modes.push_back(range.size());
  }
  const std::int64_t vectors = data.rank() > rank ? data.ranges()[0].size() : 1;
  if (!std::in_range<int>(vectors))
    throw TooLarge(fmt::format("nufft: a batch can have 2^31 - 1 vectors, but has {}", vectors));
  options.n_trans = static_cast<int>(vectors);
  options.dtype = points[0].dtype() == DType::f32 ? DType::c64 : DType::c128;
  Plan plan(type, n_modes, options);
  const auto at = [](const std::vector<Array>& arrays, std::size_t axis) {
    return axis < arrays.size() ? arrays[axis] : Array();
  };
  plan.setpts(points[0], at(points, 1), at(points, 2), at(frequencies, 0), at(frequencies, 1), at(frequencies, 2));
  return plan.execute(data);
}

}  // namespace squall::nufft
