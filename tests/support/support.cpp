#include "support/support.hpp"

#include <bit>

#include "codegen/codegen.hpp"
#include "core/memory.hpp"
#include "core/shape.hpp"
#include "graph/op.hpp"
#include "runtime/build.hpp"
#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/gpu.hpp"
#include "runtime/process.hpp"
#include "schedule/schedule.hpp"

void squall::PrintTo(const Range& range, std::ostream* stream) { *stream << core::describe({&range, 1}); }

namespace squall::test {
namespace {

using core::ArrayAccess;

void compile_for_gpus(std::string_view name, const graph::Problem& problem, const schedule::Choices& choices) {
  const schedule::Plan plan = schedule::make_plan(problem, {}, choices);
  const std::string source = codegen::write_cuda(name, problem, plan).text;
  if (plan.kernels.empty() || !has_nvrtc() || runtime::environment("SQUALL_TEST_NO_CROSS_COMPILE")) return;
  for (const int architecture : {80, 90, 120}) EXPECT_TRUE(runtime::build_for_gpu(source, architecture));
}

/// The indices along i, j and k of the nth element, last dimension fastest.
std::array<Int, 3> indices_of(std::span<const Range> ranges, Int n) {
  std::array<Int, 3> indices{};
  for (auto range = ranges.rbegin(); range != ranges.rend(); n /= range++->size()) {
    indices.at(range->dim == I ? 0 : range->dim == J ? 1 : 2) = range->begin + n % range->size();
  }
  return indices;
}

/// Resets the hooks for each test.
class Listener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo&) override { use_backend(Backend::cpu); }
};

}  // namespace

bool has_nvrtc() {
  static const bool found = message_of<CompileError>(runtime::gpu::compiler_version) == "nothing was thrown";
  return found;
}

Device use_backend(Backend backend, const schedule::Choices& choices) {
  program::hooks() = {backend == Backend::interpreter, choices, backend == Backend::cpu ? compile_for_gpus : nullptr};
  return backend == Backend::gpu ? Device::gpu() : Device::cpu();
}

void OnEachBackend::SetUp() {
  if (GetParam() == Backend::gpu && gpu_count() == 0) GTEST_SKIP() << "needs a GPU";
  device = use_backend(GetParam());
}

std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return std::array{"interpreter", "cpu", "gpu"}.at(static_cast<std::size_t>(info.param));
}

double noise(Int i, Int j, Int k, int seed) {
  std::uint64_t bits = seed + 1;
  for (const Int index : {i, j, k, i})
    bits = ((bits ^ bits >> 30) + static_cast<std::uint64_t>(index)) * 0xbf58476d1ce4e5b9;
  return static_cast<double>(bits >> 44) * 0x1p-20;
}

Array tabulate(DType dtype, const std::vector<Range>& ranges, const Formula& formula, Device device) {
  const Array array = empty(dtype, ranges);
  // The imaginary parts are those of the formula further along i.
  const int parts = core::part_count(dtype);
  graph::with_type(core::part_of(dtype), [&]<class T>(T) {
    T* const elements = ArrayAccess::part(array, 0).data<T>();
    for (Int n = 0; n < array.size() * parts; ++n) {
      const auto [i, j, k] = indices_of(ranges, n / parts);
      const double value = formula(i + n % parts * 1'000'003, j, k);
      elements[n] =
          std::is_unsigned_v<T> && value < 0 ? static_cast<T>(static_cast<Int>(value)) : static_cast<T>(value);
    }
  });
  return array.to(device);
}

Array random_array(DType dtype, const std::vector<Range>& ranges, int seed, Device device) {
  return tabulate(
      dtype, ranges, [&](Int i, Int j, Int k) { return noise(i, j, k, seed); }, device);
}

std::vector<double> values_of(const Array& array) {
  return graph::with_type(array.dtype(), [&](auto type) {
    const auto values = array.to_vector<decltype(type)>();
    return std::vector<double>(values.begin(), values.end());
  });
}

std::vector<Range> ranges_of(const Array& array) { return {array.ranges().begin(), array.ranges().end()}; }

testing::AssertionResult follows(const Array& array, const Formula& formula, double tolerance) {
  const std::vector<double> values = values_of(array);
  if (values.empty()) return testing::AssertionFailure() << "the array is empty";
  for (Int n = 0; n < array.size(); ++n) {
    const auto [i, j, k] = indices_of(array.ranges(), n);
    const double wanted = formula(i, j, k);
    if (values[n] == wanted || std::abs(values[n] - wanted) <= tolerance ||
        (std::isnan(values[n]) && std::isnan(wanted)))
      continue;
    return testing::AssertionFailure() << values[n] << " is not " << wanted << " at i " << i << ", j " << j << ", k "
                                       << k;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult have_same_bits(const Array& got, const Array& wanted) {
  if (got.dtype() == wanted.dtype() && graph::is_complex(got.dtype())) {
    const testing::AssertionResult real = have_same_bits(ArrayAccess::part(got, 0), ArrayAccess::part(wanted, 0));
    return real ? have_same_bits(ArrayAccess::part(got, 1), ArrayAccess::part(wanted, 1)) : real;
  }
  if (got.dtype() != wanted.dtype() || ranges_of(got) != ranges_of(wanted)) {
    return testing::AssertionFailure() << name_of(got.dtype()) << " on " << core::describe(got.ranges()) << " is not "
                                       << name_of(wanted.dtype()) << " on " << core::describe(wanted.ranges());
  }
  return graph::with_type(got.dtype(), [&](auto type) {
    using T = decltype(type);
    const std::vector<T> a = got.to_vector<T>(), b = wanted.to_vector<T>();
    for (std::size_t n = 0; n < a.size(); ++n) {
      const T x = a[n], y = b[n];
      if (graph::to_value(x) == graph::to_value(y) || (std::isnan(+x) && std::isnan(+y))) continue;
      return testing::AssertionFailure() << +x << " is not " << +y << " at element " << n << " of "
                                         << core::describe(got.ranges());
    }
    return testing::AssertionSuccess();
  });
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value)
    : name_(name), previous_(runtime::environment(name)) {
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() { setenv(name_, previous_.value_or("").c_str(), 1); }

Outcome run_tool(const std::string& name, std::vector<std::string> arguments) {
  const runtime::TemporaryFolder folder;
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe").parent_path() / name);
  const bool succeeded = runtime::run_process(arguments, folder.path() / "output");
  return {succeeded, runtime::read_file(folder.path() / "output").value_or("")};
}

}  // namespace squall::test

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new squall::test::Listener);
  return RUN_ALL_TESTS();
}
