#include "nufft/cases.hpp"

#include <fmt/format.h>

#include <complex>
#include <numbers>

namespace squall::bench {
namespace {

using Spread = NufftCase::Spread;
using Int = std::int64_t;

constexpr double pi = std::numbers::pi;
constexpr Int checked_results = 128, samples_per_spoke = 640;
const Dim batch{"batch"}, term{"term"}, sampled{"sample"};

/// In (0, 1), by SplitMix64.
double uniform(Int index, int seed) {
  std::uint64_t bits = (static_cast<std::uint64_t>(index) * 16 + seed + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (static_cast<double>((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

double coordinate_of(const NufftCase& test, int axis, Int point) {
  const double u = uniform(point, axis);
  if (test.spread == Spread::uniform) return pi * (2 * u - 1);
  if (test.spread == Spread::one_cell) return 1 + 1e-4 * u;
  if (test.spread == Spread::clustered)
    return pi / 32 * std::sqrt(-2 * std::log(u)) * std::cos(2 * pi * uniform(point, axis + 3));
  const Int spoke = point / samples_per_spoke;
  const double angle = static_cast<double>(spoke) * pi / std::numbers::phi;
  return pi * (2 * static_cast<double>(point % samples_per_spoke) / samples_per_spoke - 1) *
         (axis == 0 ? std::cos(angle) : std::sin(angle));
}

/// A dense array of any floating dtype, from its real numbers in order.
Array tabulate(DType dtype, const std::vector<Range>& ranges, Device device, const auto& formula) {
  const Array array = empty(dtype, ranges);
  const auto set = [&]<class Real>(Real* reals, Int count) {
#pragma omp parallel for
    for (Int index = 0; index < count; ++index) reals[index] = static_cast<Real>(formula(index));
  };
  if (dtype == DType::f32) set(array.data<float>(), array.size());
  if (dtype == DType::f64) set(array.data<double>(), array.size());
  if (dtype == DType::c64) set(reinterpret_cast<float*>(array.data<std::complex<float>>()), 2 * array.size());
  if (dtype == DType::c128) set(reinterpret_cast<double*>(array.data<std::complex<double>>()), 2 * array.size());
  return array.to(device);
}

/// The last vector, along `term`.
Array last_vector(const Array& array) {
  const Int count = array.size() / array.range(batch).size(), first = array.size() - count;
  if (array.dtype() == DType::c64)
    return asarray(array.data<std::complex<float>>() + first, {term.range(0, count)}, {.device = array.device()});
  return asarray(array.data<std::complex<double>>() + first, {term.range(0, count)}, {.device = array.device()});
}

/// Its rounding is that of each sine and cosine, since the larger part of each phase is an exact product.
Field direct_sum(const std::vector<Field>& positions, const std::vector<Field>& frequencies, const Field& values,
                 const Field& sign) {
  Field coarse = 0, fine = 0;
  for (std::size_t axis = 0; axis < positions.size(); ++axis) {
    const Field x = cast<double>(positions[axis]), rounded = cast<double>(cast<float>(x)),
                k = sign * cast<double>(frequencies[axis]);
    coarse += k * rounded, fine += k * (x - rounded);
  }
  const Field turned = cast(values, DType::c128) * make_complex(cos(coarse), sin(coarse));
  return sum(values.dtype() == DType::c64 ? turned : turned * make_complex(cos(fine), sin(fine)), term);
}

Array picked(const Array& array, const std::vector<Int>& samples) {
  static const auto pick = jit("pick", [](Field all, Field where) { return take(all, term, where); });
  return pick(array, asarray(std::vector(samples), {sampled.range(0, std::ssize(samples))}).to(array.device()));
}

}  // namespace

std::vector<NufftCase> nufft_cases() {
  constexpr Int many = 1 << 24;
  using enum DType;
  std::vector<NufftCase> cases;
  const auto add = [&](std::string_view variant, const std::vector<Int>& modes, Int points, DType dtype,
                       Spread spread = Spread::uniform, int vectors = 1) {
    for (const int type : {1, 2}) {
      cases.push_back({fmt::format("nufft/{}d{}{}/{}", modes.size(), type, variant, dtype == c64 ? "f32" : "f64"), type,
                       modes, points, dtype, spread, vectors});
    }
  };
  add("", {10'000'000}, 10'000'000, c128);
  for (const DType dtype : {c64, c128}) add("", {2048, 2048}, many, dtype);
  for (const DType dtype : {c64, c128}) add("", {256, 256, 256}, many, dtype);
  add("-dense", {128, 128, 128}, many, c64);
  add("-clustered", {256, 256, 256}, many, c64, Spread::clustered);
  cases.push_back({"nufft/3d3/f32", 3, {128, 128, 128}, many, c64});
  add("-one-cell", {256, 256, 256}, many, c64, Spread::one_cell);
  add("-small", {179, 179}, 16'020, c64);
  add("-small", {32, 32, 32}, 10'000, c64);
  add("-radial", {320, 320}, 504 * samples_per_spoke, c64, Spread::radial, 32);
  return cases;
}

NufftData::NufftData(const NufftCase& test, Device device) : points(3), frequencies(3) {
  const auto dims = static_cast<int>(test.modes.size());
  const DType real = test.dtype == DType::c64 ? DType::f32 : DType::f64;
  const Range of_points = term.range(0, test.points), vectors = batch.range(0, test.vectors);
  std::vector<Range> at_points{vectors, of_points}, at_modes{vectors};
  Int count = 1;
  for (int axis = 0; axis < dims; ++axis) {
    points[axis] = tabulate(real, {of_points}, device, [&](Int point) { return coordinate_of(test, axis, point); });
    at_modes.push_back(Dim(std::string(1, "xyz"[axis])).range(0, test.modes[axis]));
    count *= test.modes[axis];
  }
  if (test.type == 3) at_modes = at_points, count = test.points;
  input = tabulate(test.dtype, test.type == 2 ? at_modes : at_points, device,
                   [](Int index) { return 2 * uniform(index, 6) - 1; });
  output = empty(test.dtype, test.type == 2 ? at_points : at_modes, device);
  for (Int number = 0; number < checked_results; ++number)
    samples_.push_back(
        static_cast<Int>(uniform(number, 7) * static_cast<double>(test.type == 2 ? test.points : count)));

  std::vector<Array> x(points.begin(), points.begin() + dims), k(dims);
  for (Int axis = dims - 1, stride = 1; axis >= 0; stride *= test.modes[axis--]) {
    const Int size = test.modes[axis], half = size / 2;
    k[axis] = tabulate(real, {term.range(0, count)}, device, [&](Int index) {
      return test.type == 3 ? static_cast<double>(size) * (uniform(index, 8 + static_cast<int>(axis)) - 0.5)
                            : static_cast<double>(index / stride % size - half);
    });
    if (test.type == 3) frequencies[axis] = k[axis];
    Array& of_results = test.type == 2 ? x[axis] : k[axis];
    of_results = picked(of_results, samples_);
  }
  static const auto program = jit("direct sum", direct_sum);
  wanted_ = program(x, k, last_vector(input), test.sign()).to("cpu");
}

double NufftData::error() const {
  static const auto relative = jit("error", [](Field got, Field wanted) {
    const auto energy = [](const Field& z) { return sum(real(z * conj(z))); };
    return sqrt(energy(got - wanted) / energy(wanted));
  });
  return relative(picked(last_vector(output), samples_).to("cpu"), wanted_).item<double>();
}

}  // namespace squall::bench
