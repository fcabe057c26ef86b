#include "nufft/transform.hpp"

#include <algorithm>
#include <numbers>

#include "squall/runtime/stream.hpp"

namespace squall::nufft {
namespace {

/// Below it, the factors that map coordinates to the grid would underflow.
constexpr double least_half_width = 1e-290;

/// Where a set of points lies along one axis.
struct Interval {
  double centre = 0, half_width = 0;
};

std::array<Interval, 3> intervals_of(const Engine& engine, const Coordinates& coordinates, int dims) {
  std::array<Interval, 3> intervals;
  const Axes axes = coordinates.axes();
  for (int axis = 0; axis < dims && coordinates.count() > 0; ++axis) {
    const auto [least, greatest] = engine.extent(axes.along[axis], coordinates.count());
    if (!is_finite(least) || !is_finite(greatest)) coordinates.refuse_first_that_is_not_finite();
    double centre = least / 2 + greatest / 2;
    // A slightly larger grid is cheaper than a phase for every point.
    if (std::abs(centre) < 0.02 * (greatest / 2 - least / 2)) centre = 0;
    intervals[axis] = {centre, std::max(greatest - centre, centre - least)};
  }
  return intervals;
}

Wide widened(long double value) {
  const auto high = static_cast<double>(value);
  return {high, static_cast<double>(value - high)};
}

}  // namespace

CorrectedFft::CorrectedFft(const Engine& engine, const Layout& for_layout, const ModeAxes& for_modes, int in_flight)
    : layout(for_layout), modes(for_modes), vectors(in_flight) {
  Holding corrections(engine.device);
  for (int axis = 0; axis < layout.dims; ++axis) {
    const std::int64_t count = modes[axis].count / 2 + 1;
    std::byte* table = corrections.allocate(count * layout.cell_bytes() / 2);
    engine.for_each(FillCorrections{layout.window->spectrum, layout.grid.size[axis], table}, count);
    modes[axis].corrections = table;
  }
  fourier = engine.plan_fft(layout, modes, vectors);
  fourier->holding.take_over(std::move(corrections));
}

Transform::Transform(const Request& request, const Machine& machine, const Coordinates& points,
                     const std::optional<Coordinates>& frequencies, std::shared_ptr<const CorrectedFft> fft)
    : LinearMap(request, points.device()), fft_(std::move(fft)) {
  domain_ = {points.range()};
  image_ = frequencies ? std::vector{frequencies->range()} : mode_ranges(request);
  if (request.type == 2) std::swap(domain_, image_);
  if (frequencies) {
    set_nested(machine, points, *frequencies);
  } else {
    set_periodic(machine, points);
  }
  Parts parts;
  for (Side* side : {&sources_, &frequencies_}) {
    if (side->points) side->place = parts.add(side->layout.grid_bytes() * in_flight_);
  }
  work_place_ = parts.add(0);
  const auto work_bytes = [&](bool spreads_sources) {
    return std::max({fft_ ? fft_->fourier->scratch_bytes() : 0,
                     sources_.points->scratch_bytes(in_flight_, spreads_sources),
                     frequencies_.points ? frequencies_.points->scratch_bytes(in_flight_, !spreads_sources) : 0});
  };
  scratch_bytes_ = work_place_ + work_bytes(request.type != 2);
  adjoint_scratch_bytes_ = work_place_ + work_bytes(request.type == 2);
}

void Transform::set_periodic(const Machine& machine, const Coordinates& points) {
  Request request = request_;
  for (std::int64_t& size : request.modes) size = std::max<std::int64_t>(size, 1);
  const Layout& layout = sources_.layout = choose_layout(request, machine, points.count());
  in_flight_ = vectors_in_flight(request, machine, layout.grid_bytes());
  Axes axes = points.axes();
  for (int axis = 0; axis < request.dims; ++axis) {
    axes.along[axis].period = request.spreads_only ? request.modes[axis] : layout.grid.size[axis];
    axes.along[axis].origin = request.spreads_only ? Turns{1} << 63 : 0;
  }
  if (!request.spreads_only) set_fft(layout, request.modes, request.starts_at_zero);
  sort(sources_, points, axes);
}

// With centres C and D, s x = (s - D)(x - C) + D x + (s C - D C). The first term is a type 2 transform, at the points
// s - D, of the sources spread around cell 0. The others are factors for the sources and for the frequencies.
void Transform::set_nested(const Machine& machine, const Coordinates& sources, const Coordinates& frequencies) {
  const int dims = request_.dims;
  const auto space = intervals_of(engine_, sources, dims), band = intervals_of(engine_, frequencies, dims);
  std::array<double, 3> products{};
  for (int axis = 0; axis < dims; ++axis) products[axis] = space[axis].half_width * band[axis].half_width;
  const auto [outer, inner] = choose_nested_layouts(request_, machine, products, sources.count(), frequencies.count());
  sources_.layout = outer;
  frequencies_.layout = inner;
  in_flight_ = vectors_in_flight(request_, machine, outer.grid_bytes() + inner.grid_bytes());

  FillFactors before{sources.axes(), dims, request_.sign, {}, 0, {}};
  FillFactors after{frequencies.axes(), dims, request_.sign, {}, 0, outer.window->spectrum};
  for (int axis = 0; axis < dims; ++axis) {
    Axis &source = before.axes.along[axis], &frequency = after.axes.along[axis];
    source.centre = after.slope[axis] = space[axis].centre;
    frequency.centre = before.slope[axis] = band[axis].centre;
    after.offset += turns_of_product(source.centre, frequency.centre);
    source.period = outer.grid.size[axis];
    frequency.period = inner.grid.size[axis];
    // The sources fill their grid, which keeps the frequencies as far inside the window's band as can be.
    const double half_grid = static_cast<double>(source.period - outer.window->width - 2) / 2;
    const bool is_flat = products[axis] < 1e-30;
    if (!is_flat && space[axis].half_width < least_half_width)
      throw ArgumentError(
          "the points lie within 1e-290 of each other, at frequencies that tell them apart. Rescale both.");
    const long double cells_per_unit = half_grid / std::max(space[axis].half_width, least_half_width);
    source.turns_per_unit = widened(is_flat ? 0 : cells_per_unit / source.period);
    frequency.turns_per_unit = widened(is_flat ? 0 : 1 / (2 * std::numbers::pi_v<long double> * cells_per_unit));
  }
  set_fft(inner, {outer.grid.size[0], outer.grid.size[1], outer.grid.size[2]}, true);
  sort(sources_, sources, before.axes);
  sort(frequencies_, frequencies, after.axes);
  if (std::ranges::count(before.slope, 0.0) < 3) set_factors(sources_, before, sources.count());
  set_factors(frequencies_, after, frequencies.count());
  current_stream(engine_.device).synchronize();  // the factors read the caller's coordinates
}

void Transform::set_fft(const Layout& layout, const Sizes& modes, bool starts_at_zero) {
  if (fft_ && !(fft_->layout.grid != layout.grid) && fft_->layout.window == layout.window &&
      fft_->vectors == in_flight_ && std::ranges::equal(fft_->modes, modes, {}, &Modes::count)) {
    return;
  }
  fft_.reset();
  fft_ = std::make_shared<CorrectedFft>(
      engine_, layout, ModeAxes{{{modes[0], starts_at_zero}, {modes[1], starts_at_zero}, {modes[2], starts_at_zero}}},
      in_flight_);
}

void Transform::sort(Side& side, const Coordinates& coordinates, const Axes& axes) {
  side.points = engine_.sort(side.layout, axes, coordinates.count(), {in_flight_, request_.type == 2});
  if (!side.points) coordinates.refuse_first_that_is_not_finite();
}

void Transform::set_factors(Side& side, FillFactors factors, std::int64_t count) {
  factors.order = side.points->order();
  factors.count = count;
  side.factors = factors.factors = side.points->holding.allocate(count * side.layout.cell_bytes());
  engine_.for_each(factors, count);
}

void Transform::apply_dense(const std::byte* from, std::byte* to, int vectors, bool is_adjoint,
                            std::byte* scratch) const {
  if (request_.type == 3) return apply_nested(from, to, vectors, is_adjoint, scratch);
  std::byte *grids = scratch + sources_.place, *work = scratch + work_place_;
  const int sign = is_adjoint ? -request_.sign : request_.sign;
  const Grid& grid = sources_.layout.grid;
  const Sizes& modes = request_.modes;
  if ((request_.type == 1) != is_adjoint) {
    sources_.points->spread(from, {}, grids, vectors, work);
    if (!request_.spreads_only) return fft_->fourier->to_modes(grids, to, vectors, sign, work);
    Fold fold{grid, {modes[0], modes[1], modes[2]}, {1, 1, 1}, grids, to};
    for (int axis = 0; axis < request_.dims; ++axis) fold.reach[axis] = modes[axis] + sources_.layout.window->width - 1;
    return engine_.for_each(fold, request_.mode_count() * vectors);
  }
  if (request_.spreads_only) {
    engine_.for_each(Unfold{grid, {modes[0], modes[1], modes[2]}, from, grids}, grid.cells() * vectors);
  } else {
    fft_->fourier->to_grids(from, grids, vectors, sign, work);
  }
  sources_.points->interpolate(grids, {}, to, vectors, work);
}

void Transform::apply_nested(const std::byte* from, std::byte* to, int vectors, bool is_adjoint,
                             std::byte* scratch) const {
  std::byte *outer = scratch + sources_.place, *inner = scratch + frequencies_.place, *work = scratch + work_place_;
  if (is_adjoint) {
    frequencies_.points->spread(from, {frequencies_.factors, true}, inner, vectors, work);
    fft_->fourier->to_modes(inner, outer, vectors, -request_.sign, work);
    sources_.points->interpolate(outer, {sources_.factors, true}, to, vectors, work);
  } else {
    sources_.points->spread(from, {sources_.factors}, outer, vectors, work);
    fft_->fourier->to_grids(outer, inner, vectors, request_.sign, work);
    frequencies_.points->interpolate(inner, {frequencies_.factors}, to, vectors, work);
  }
}

void Transform::use_on_current_stream() const {
  sources_.points->holding.use_on_current_stream();
  if (frequencies_.points) frequencies_.points->holding.use_on_current_stream();
  if (fft_) fft_->fourier->holding.use_on_current_stream();
}

Details Transform::details() const {
  const Layout& layout = sources_.layout;
  Details details{layout.window->width,
                  layout.window->upsampling,
                  {},
                  sources_.points->method(request_.type != 2),
                  sources_.points->holding.bytes(),
                  std::max(scratch_bytes_, adjoint_scratch_bytes_)};
  for (int axis = layout.dims - 1; axis >= 0; --axis)
    details.grid.push_back(request_.spreads_only ? request_.modes[axis] : layout.grid.size[axis]);
  if (frequencies_.points) details.held_bytes += frequencies_.points->holding.bytes();
  if (fft_) details.held_bytes += fft_->fourier->holding.bytes();
  return details;
}

}  // namespace squall::nufft
