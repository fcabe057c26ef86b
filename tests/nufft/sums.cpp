#include "nufft/sums.hpp"

#include <algorithm>

namespace squall::test {
namespace {

DType real_of(DType dtype) { return dtype == DType::c64 ? DType::f32 : DType::f64; }

/// exp(i a b), with the product reduced exactly.
std::complex<double> phase(double a, double b) {
  const double product = a * b;
  return std::polar(1.0, product) * std::polar(1.0, std::fma(a, b, -product));
}

}  // namespace

void OnEachPath::SetUp() {
  const bool is_gpu = GetParam() == Path::gpu || GetParam() == Path::plain_gpu;
  if (is_gpu) SQUALL_NEEDS_GPU();
  device = is_gpu ? Device::gpu() : Device::cpu();
  nufft::hooks() = {GetParam() == Path::plain_gpu, GetParam() == Path::cpu_avx2       ? 32
                                                   : GetParam() == Path::cpu_baseline ? 16
                                                                                      : 0};
}

std::string path_name(const testing::TestParamInfo<Path>& info) {
  return std::array{"cpu", "cpu_avx2", "cpu_baseline", "gpu", "plain_gpu"}[static_cast<int>(info.param)];
}

Positions uniform_points(std::size_t dims, Int count, DType dtype, double low, double high, int seed) {
  std::mt19937_64 random(seed);
  Positions positions(dims, std::vector<double>(count));
  for (std::vector<double>& axis : positions) {
    for (double& x : axis) {
      x = std::uniform_real_distribution(low, high)(random);
      if (dtype == DType::c64) x = static_cast<float>(x);
    }
  }
  return positions;
}

Values random_values(Int count, int seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<float> normal;
  Values values(count);
  for (std::complex<double>& value : values) value = {normal(random), normal(random)};
  return values;
}

Int count_of(const Shape& shape) {
  Int count = 1;
  for (const Int size : shape) count *= size;
  return count;
}

Positions modes_of(const Shape& shape, int modeord) {
  Positions modes(shape.size());
  for (Int index = 0; index < count_of(shape); ++index) {
    Int rest = index;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      const Int size = shape[axis], slot = rest % size, half = size / 2;
      modes[axis].push_back(static_cast<double>(modeord == 0 ? slot - half : slot < size - half ? slot : slot - size));
    }
  }
  return modes;
}

Values direct_sum(const Positions& from, const Values& values, const Positions& to, int sign) {
  const std::size_t terms = from[0].size(), sums = to[0].size(), vectors = values.size() / terms;
  // A product of phases, of which a lattice of modes has few different ones.
  const bool is_from_lattice = std::ranges::all_of(from[0], [](double x) { return x == std::floor(x); });
  const Positions &lattice = is_from_lattice ? from : to, &others = is_from_lattice ? to : from;
  Positions distinct = lattice;
  std::vector<std::vector<Int>> places(lattice.size());
  for (std::size_t axis = 0; axis < lattice.size(); ++axis) {
    std::ranges::sort(distinct[axis]);
    distinct[axis].erase(std::unique(distinct[axis].begin(), distinct[axis].end()), distinct[axis].end());
    for (const double x : lattice[axis])
      places[axis].push_back(std::ranges::lower_bound(distinct[axis], x) - distinct[axis].begin());
  }
  Values result(vectors * sums), row(lattice[0].size()), phases;
  for (std::size_t other = 0; other < others[0].size(); ++other) {
    std::ranges::fill(row, 1);
    for (std::size_t axis = 0; axis < lattice.size(); ++axis) {
      phases.clear();
      for (const double x : distinct[axis]) phases.push_back(phase(sign * x, others[axis][other]));
      for (std::size_t n = 0; n < row.size(); ++n) row[n] *= phases[places[axis][n]];
    }
    for (std::size_t vector = 0; vector < vectors; ++vector) {
      for (std::size_t n = 0; n < row.size(); ++n)
        result[vector * sums + (is_from_lattice ? other : n)] +=
            row[n] * values[vector * terms + (is_from_lattice ? n : other)];
    }
  }
  return result;
}

double relative_error(const Values& got, const Values& wanted) {
  double difference = 0, size = 0;
  for (std::size_t n = 0; n < wanted.size(); ++n)
    difference += std::norm(got.at(n) - wanted[n]), size += std::norm(wanted[n]);
  return std::sqrt(difference / size);
}

std::vector<Array> arrays_of(const Positions& positions, DType dtype, Device device) {
  std::vector<Array> arrays(3);
  for (std::size_t axis = 0; axis < positions.size(); ++axis) {
    const std::vector<double>& own = positions[axis];
    arrays[axis] =
        real_of(dtype) == DType::f32 ? line(std::vector<float>(own.begin(), own.end()), device) : line(own, device);
  }
  return arrays;
}

Array array_of(const Values& values, const Shape& shape, DType dtype, Device device) {
  std::vector<Range> ranges;
  for (const Int size : shape) ranges.push_back(Dim("axis" + std::to_string(ranges.size())).range(0, size));
  if (dtype == DType::c128) return asarray(Values(values), ranges).to(device);
  return asarray(std::vector<std::complex<float>>(values.begin(), values.end()), ranges).to(device);
}

Values complex_values(const Array& array) {
  if (array.dtype() == DType::c128) return array.to_vector<std::complex<double>>();
  const auto singles = array.to_vector<std::complex<float>>();
  return {singles.begin(), singles.end()};
}

nufft::Plan Problem::plan(Device device) const {
  nufft::Plan made(type, modes, options);
  const std::vector<Array> x = arrays_of(points, options.dtype, device),
                           s = arrays_of(frequencies, options.dtype, device);
  made.setpts(x[0], x[1], x[2], s[0], s[1], s[2]);
  return made;
}

Shape Problem::shape(bool of_result) const {
  Shape sizes = of_result == (type == 2) ? Shape{std::ssize(points[0])}
                : type == 3              ? Shape{std::ssize(frequencies[0])}
                                         : modes;
  if (options.n_trans > 1) sizes.insert(sizes.begin(), options.n_trans);
  return sizes;
}

Array Problem::random_data(Device device, bool of_result) const {
  return array_of(random_values(count_of(shape(of_result)), of_result ? 3 : 2), shape(of_result), options.dtype,
                  device);
}

double Problem::error(Device device, bool of_adjoint) const {
  const nufft::Plan made = plan(device);
  const Array data = random_data(device, of_adjoint);
  const Positions others = type == 3 ? frequencies : modes_of(modes, options.modeord);
  const int sign = (options.isign != 0 ? options.isign : type == 2 ? -1 : 1) * (of_adjoint ? -1 : 1);
  const bool is_from_points = (type != 2) != of_adjoint;
  return relative_error(
      complex_values(of_adjoint ? made.execute_adjoint(data) : made.execute(data)),
      direct_sum(is_from_points ? points : others, complex_values(data), is_from_points ? others : points, sign));
}

}  // namespace squall::test
