// Random programs on compressed columns must give the bits that the interpreter gives on the arrays that were written.
#include "graph/op.hpp"
#include "property/random_program.hpp"
#include "runtime/files.hpp"

namespace squall::test {
namespace {

/// Values that lead the writer to different cascades.
Array random_column(Dice& dice, DType dtype, Int rows) {
  const int seed = dice.between(0, 1000), kind = dice.between(0, 4);
  const double scale = graph::is_integer(dtype) ? 1 : 100;
  const auto value = [&](Int row, Int, Int) {
    const double x = noise(kind == 0 ? row / 50 : row, 0, 0, seed);
    if (dtype == DType::boolean) return std::round(x);
    switch (kind) {
      case 1: return 100 * noise(static_cast<Int>(x * 7), 1, 0, seed) / scale;
      case 2: return x < 0.01 ? 120 - x : std::floor(x * 16) / scale;
      case 3: return 100 * x / scale;
      default: return (std::floor(x * 100) - (dtype == DType::u8 ? 0 : 40)) / scale;
    }
  };
  return tabulate(dtype, {I.range(0, rows)}, value);
}

/// False if the program has a range error, or a negative literal that meets an unsigned field.
bool compare_on_columns(std::uint64_t seed, Backend backend) {
  using enum DType;
  Dice dice(seed * 11 + 3);
  const runtime::TemporaryFolder folder;
  const Int rows = dice.one_in(2) ? dice.between(30, 600) : dice.between(2000, 5000);
  const schedule::Choices choices = random_choices(dice);
  const Device device = use_backend(backend, choices);
  std::vector<Array> plain;
  std::vector<vortex::Compressed> compressed;
  for (int n = 0; n < 4; ++n) {
    const DType dtype =
        n == 0 ? dice.pick<DType>({f32, f64}) : dice.pick<DType>({boolean, u8, i16, i32, i64, f16, f32, f64});
    const Int begin = dice.pick<Int>({0, 0, 512, 3, 1029});
    const Array values = random_column(dice, dtype, begin + rows + 7);
    const std::string path = folder.path() / std::to_string(n);
    vortex::write(path, {{"x", values}});
    compressed.push_back(vortex::open(path).load("x", device, vortex::Rows{begin, begin + rows}));
    plain.push_back(
        jit([&](Field x) { return rename(x(I + begin), I, Dim("row")); })(values)[Dim("row").range(0, rows)]);
  }
  const auto function = [&](const std::vector<Field>& columns, Field x, Field n) {
    std::vector<Field> results = random_program(seed, {columns[0], x, n, columns[1], columns[2]}, {});
    // Most programs read their columns at other rows too, which has them decoded first, so one is kept for this.
    results.push_back(results.front() + columns[3]);
    return results;
  };
  std::vector<Array> wanted;
  try {
    use_backend(Backend::interpreter);
    wanted = jit(function)(plain, 0.3, 2);
  } catch (const RangeError&) {
    return false;
  } catch (const TraceError& error) {
    if (std::string_view(error.what()).find("does not fit u") == std::string_view::npos) throw;
    return false;
  }
  use_backend(backend, choices);
  const std::vector<Array> got = jit(function)(compressed, 0.3, 2);
  for (std::size_t n = 0; n < wanted.size(); ++n) EXPECT_TRUE(have_same_bits(got.at(n), wanted[n])) << "result " << n;
  return true;
}

void expect_same_bits_on_columns(int seed, Backend backend) {
  compare_a_valid_program(seed, [&](std::uint64_t program) { return compare_on_columns(program, backend); });
}

using RandomProgramOfColumns = testing::TestWithParam<int>;

TEST_P(RandomProgramOfColumns, OnCpu) { expect_same_bits_on_columns(GetParam(), Backend::cpu); }

TEST_P(RandomProgramOfColumns, OnGpu) {
  SQUALL_NEEDS_GPU();
  expect_same_bits_on_columns(GetParam(), Backend::gpu);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomProgramOfColumns, testing::Range(0, seed_count() / 3));

}  // namespace
}  // namespace squall::test
