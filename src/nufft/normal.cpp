// (A^H W A f)[k] = sum over m of t[k - m] f[m], with t[n] = sum_j w[j] exp(∓i n x[j]). That is a type 1 transform, and
// on a grid twice as long as the modes the convolution is cyclic.
#include <fmt/format.h>

#include "nufft/coordinates.hpp"
#include "nufft/linear_map.hpp"
#include "runtime/cpu.hpp"
#include "squall/nufft/inverse.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::nufft {

struct Normal::State final : LinearMap {
  State(const Request& request, const Coordinates& coordinates, std::vector<Array> points, Array weights)
      : LinearMap(request, coordinates.device()), gains_(coordinates.device()) {
    const Machine machine = machine_of(engine_.device);
    layout_ = layout_for_fft(request, machine, {2 * request.modes[0], 2 * request.modes[1], 2 * request.modes[2]});
    domain_ = image_ = mode_ranges(request);
    in_flight_ = vectors_in_flight(request, machine, layout_.grid_bytes());
    if (!core::is_assigned(weights)) fill(weights = empty(request.real(), {coordinates.range()}, engine_.device), 1);
    if (weights.dtype() != request.real() || weights.rank() != 1 || weights.size() != coordinates.count() ||
        weights.device() != engine_.device) {
      throw ArgumentError(fmt::format("weights must be {} values of {} on {}, like the points", coordinates.count(),
                                      name_of(request.real()), engine_.device.name()));
    }
    if (weights.size() > 0) {
      const Axis values{core::ArrayAccess::data(weights), weights.strides()[0]};
      core::ArrayAccess::memory(weights)->use_on_current_stream();
      if (!is_finite(engine_.extent(values, weights.size()).least)) throw ArgumentError("weights must be finite");
    }
    set_gains(convolver_of(std::move(points), weights));
    ModeAxes modes;
    for (int axis = 0; axis < request.dims; ++axis) modes[axis] = {request.modes[axis], request.starts_at_zero};
    fourier_ = engine_.plan_fft(layout_, modes, in_flight_);
    Parts parts;
    parts.add(layout_.grid_bytes() * in_flight_);
    work_place_ = parts.add(fourier_->scratch_bytes());
    scratch_bytes_ = parts.bytes();
  }

 private:
  Array convolver_of(std::vector<Array> points, const Array& weights) const {
    const long* sizes = layout_.grid.size;
    Plan plan(1, {std::reverse_iterator(sizes + request_.dims), std::reverse_iterator(sizes)},
              {.eps = request_.tolerance,
               .isign = -request_.sign,
               .dtype = request_.complex(),
               .modeord = 1,
               .upsampfac = request_.upsampling});
    points.resize(3);
    plan.setpts(points[0], points[1], points[2]);
    return plan.execute(weights);
  }

  void set_gains(const Array& convolver) {
    const Grid& grid = layout_.grid;
    const auto whole =
        engine_.plan_fft(layout_, {{{grid.size[0], true}, {grid.size[1], true}, {grid.size[2], true}}}, 1);
    Holding temporary(engine_.device);
    std::byte* spectrum = temporary.allocate(layout_.grid_bytes());
    whole->to_grids(core::ArrayAccess::data(convolver), spectrum, 1, 1, temporary.allocate(whole->scratch_bytes()));
    gain_values_ = gains_.allocate(layout_.grid_bytes() / 2);
    engine_.for_each(KeepRealParts{1 / static_cast<double>(convolver.size()), spectrum, gain_values_}, grid.cells());
  }

  void apply_dense(const std::byte* from, std::byte* to, int vectors, bool, std::byte* scratch) const override {
    fourier_->to_grids(from, scratch, vectors, 1, scratch + work_place_);
    engine_.for_each(Filter{layout_.grid.cells(), gain_values_, scratch}, layout_.grid.cells() * vectors);
    fourier_->to_modes(scratch, to, vectors, -1, scratch + work_place_);
  }

  void use_on_current_stream() const override {
    gains_.use_on_current_stream();
    fourier_->holding.use_on_current_stream();
  }

  Layout layout_;
  Holding gains_;
  std::byte* gain_values_ = nullptr;
  std::unique_ptr<Fourier> fourier_;
  std::int64_t work_place_ = 0;
};

Normal::Normal(const std::vector<std::int64_t>& n_modes, const std::vector<Array>& points, const Array& weights,
               const Options& options) {
  try {
    const Request request(2, n_modes, options);
    const runtime::cpu::ThreadLimit limit(request.threads);
    if (request.spreads_only) throw ArgumentError("spreadinterponly has no meaning here");
    if (points.size() != n_modes.size())
      throw ArgumentError(
          fmt::format("n_modes has {} sizes, but the points have {} coordinates", n_modes.size(), points.size()));
    state_ = std::make_shared<State>(request, Coordinates(request, points, "xyz", points[0].device()), points, weights);
  } catch (Error& error) {
    error.add_context("Normal");
    throw;
  }
}

Array Normal::operator()(const Array& modes) const { return state_->apply("Normal", modes, nullptr, false); }

void Normal::operator()(const Array& modes, const Array& out) const { state_->apply("Normal", modes, &out, false); }

}  // namespace squall::nufft
