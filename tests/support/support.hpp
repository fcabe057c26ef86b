#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <functional>
#include <optional>

#include "program/hooks.hpp"
#include "squall/squall.hpp"

namespace squall::test {

inline const Dim I{"i"}, J{"j"}, K{"k"};
using Int = std::int64_t;
using testing::ElementsAre;
using testing::HasSubstr;

enum class Backend { interpreter, cpu, gpu };

/// Makes the programs that this thread compiles from now on run on a back end, and returns its device.
/// Whatever the CPU compiles is also compiled for three GPU architectures, if NVRTC is there.
Device use_backend(Backend backend, const schedule::Choices& choices = {});

bool has_nvrtc();

/// A test that runs on the interpreter, the CPU and the GPU.
class OnEachBackend : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  Device device;
};

std::string backend_name(const testing::TestParamInfo<Backend>& info);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name
#define SQUALL_TEST_ON_EACH_BACKEND(Suite) \
  using Suite = OnEachBackend;             \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values(Backend::interpreter, Backend::cpu, Backend::gpu), backend_name)
// NOLINTEND(bugprone-macro-parentheses)

#define SQUALL_NEEDS_GPU() \
  if (gpu_count() == 0) GTEST_SKIP() << "needs a GPU"

/// A function of the indices along i, j and k, which are 0 where an array lacks the dimension.
using Formula = std::function<double(Int i, Int j, Int k)>;

/// A value in [0, 1) with 20 significant bits, which varies along every axis and with `seed`.
double noise(Int i, Int j, Int k, int seed = 0);

Array tabulate(DType dtype, const std::vector<Range>& ranges, const Formula& formula, Device device = {});
Array random_array(DType dtype, const std::vector<Range>& ranges, int seed, Device device = {});

/// A vector along i, from 0.
template <class T>
Array line(std::vector<T> values, Device device = {}) {
  const Range range = I.range(0, std::ssize(values));
  return asarray(std::move(values), {range}).to(device);
}

/// The elements as f64, last dimension fastest.
std::vector<double> values_of(const Array& array);
std::vector<Range> ranges_of(const Array& array);

/// Compares every element with the formula. NaN equals NaN.
testing::AssertionResult follows(const Array& array, const Formula& formula, double tolerance = 0);

/// Compares dtypes, ranges and bits, but not the payloads of NaNs.
testing::AssertionResult have_same_bits(const Array& got, const Array& wanted);

/// The message of the error of type `Expected` that `action` throws.
template <class Expected>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// Sets an environment variable while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ~ScopedVariable();
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

struct Outcome {
  bool succeeded;
  std::string output;
};

/// Runs one of the programs that are built beside the tests.
Outcome run_tool(const std::string& name, std::vector<std::string> arguments);

}  // namespace squall::test

namespace squall {
void PrintTo(const Range& range, std::ostream* stream);  // NOLINT(readability-identifier-naming): GoogleTest's name
}
