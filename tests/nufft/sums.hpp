// Problems, and their solutions by direct sums.
#pragma once

#include <complex>
#include <numbers>
#include <random>

#include "nufft/hooks.hpp"
#include "support/support.hpp"

namespace squall::test {

using Values = std::vector<std::complex<double>>;
/// By axis, slowest first.
using Positions = std::vector<std::vector<double>>;
using Shape = std::vector<Int>;

inline constexpr double pi = std::numbers::pi;

enum class Path { cpu, cpu_avx2, cpu_baseline, gpu, plain_gpu };

/// A test that runs on each set of kernels.
class OnEachPath : public testing::TestWithParam<Path> {
 protected:
  void SetUp() override;
  void TearDown() override { nufft::hooks() = {}; }
  Device device;
};

std::string path_name(const testing::TestParamInfo<Path>& info);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name
#define SQUALL_TEST_ON_PATHS(Suite, ...) \
  using Suite = OnEachPath;              \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values(__VA_ARGS__), path_name)
// NOLINTEND(bugprone-macro-parentheses)

/// Coordinates and values are those that the dtype can hold.
Positions uniform_points(std::size_t dims, Int count, DType dtype, double low = -pi, double high = pi, int seed = 1);
Values random_values(Int count, int seed = 2);
Int count_of(const Shape& shape);
/// The frequencies of the modes, in the order of their array.
Positions modes_of(const Shape& shape, int modeord = 0);

/// result[k] = sum over j of values[j] exp(sign i to[k] from[j]), for each vector.
Values direct_sum(const Positions& from, const Values& values, const Positions& to, int sign);
double relative_error(const Values& got, const Values& wanted);

std::vector<Array> arrays_of(const Positions& positions, DType dtype, Device device);
Array array_of(const Values& values, const Shape& shape, DType dtype, Device device);
Values complex_values(const Array& array);

/// One transform.
struct Problem {
  int type;
  Shape modes;
  Positions points;
  nufft::Options options{};
  /// For type 3.
  Positions frequencies{};

  nufft::Plan plan(Device device) const;
  Shape shape(bool of_result) const;
  Array random_data(Device device, bool of_result = false) const;
  /// Of `execute` or `execute_adjoint` on random data.
  double error(Device device, bool of_adjoint = false) const;
};

}  // namespace squall::test
