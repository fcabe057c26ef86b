// Compressed columns as arguments of programs.
#include <numeric>

#include "runtime/gpu.hpp"
#include "schedule/choices.hpp"
#include "vortex/samples.hpp"

namespace squall::test {
namespace {

using namespace vortex;

class VortexPrograms : public OnEachBackend {
 protected:
  Compressed load(const Column& column, const std::optional<Rows>& rows = {}) {
    write(path, {{"x", column}});
    return open(path).load("x", device, rows);
  }

  runtime::TemporaryFolder folder;
  std::string path = folder.path() / "x.vortex";
};
INSTANTIATE_TEST_SUITE_P(On, VortexPrograms, testing::Values(Backend::interpreter, Backend::cpu, Backend::gpu),
                         backend_name);

const Dim Row{"row"};
constexpr Int rows = 20'011;

std::int32_t count_at(Int row) {
  return static_cast<std::int32_t>(noise(row, 0, 0) * 1500) - 700 + (row % 97 == 0 ? 1 << 24 : 0);
}
double depth_at(Int row) { return row % 89 == 0 ? noise(row, 1, 0) / 3 : std::floor(noise(row, 1, 0) * 500'000) / 100; }
bool has_depth(Int row) { return noise(row, 2, 0) < 0.8; }

Array counts() { return line(made<std::int32_t>(rows, count_at)); }
Array depths() { return line(made<double>(rows, depth_at)); }

/// The reasons for which columns are decoded first.
std::vector<std::string> decoded_first(const Explanation& explanation) {
  std::vector<std::string> reasons;
  for (const auto& [name, reason] : explanation.stored) {
    if (reason.find("decoded first") != std::string::npos) reasons.push_back(reason);
  }
  return reasons;
}

template <class T>
auto plain(const T& argument) {
  if constexpr (std::is_same_v<T, Compressed>) {
    return Array(argument.decode().to("cpu"));
  } else if constexpr (std::is_same_v<T, Array>) {
    return argument.to("cpu");
  } else {
    return argument;
  }
}

/// Compares with the interpreter on the decoded columns.
void expect_same_bits(const auto& function, bool is_decoded_first, const auto&... arguments) {
  const auto program = jit(function);
  EXPECT_EQ(!decoded_first(program.explain(arguments...)).empty(), is_decoded_first);
  const std::vector<Array> got = program(arguments...);
  const program::Hooks hooks = program::hooks();
  use_backend(Backend::interpreter);
  const std::vector<Array> wanted = jit(function)(plain(arguments)...);
  program::hooks() = hooks;
  for (std::size_t n = 0; n < got.size(); ++n) EXPECT_TRUE(have_same_bits(got[n], wanted[n])) << "result " << n;
}

std::vector<Field> points_and_totals(Field a, Field b) {
  return {a * b + index(Row), a > 0, sum(where(a > 0, b, 0)), sum(a), max(b), min(a), all(a > -700), b - sum(b)};
}

TEST_P(VortexPrograms, GiveAFilteredSumWithoutWritingAColumn) {
  const Compressed a = load(counts()), b = load(depths());
  const auto program = jit([](Field x, Field y) { return sum(where(x > 0, y, 0)); });
  double wanted = 0;
  for (Int row = 0; row < rows; ++row) wanted += count_at(row) > 0 ? depth_at(row) : 0;
  EXPECT_NEAR(program(a, b).item<double>(), wanted, 1e-12 * wanted);
  const Explanation explanation = program.explain(a, b);
  EXPECT_LT(explanation.scratch_bytes, 1000);
  EXPECT_EQ(explanation.kernels.front().bytes_read, a.bytes() + b.bytes());
  EXPECT_THAT(explanation.kernels.front().schedule, HasSubstr("decoding argument 2"));
}

TEST_P(VortexPrograms, KeepTheirBitsWhereverTheRowsStartAndEnd) {
  use_backend(GetParam(), {.generic = true});
  for (const Rows own : {Rows{0, rows}, {512, 8704}, {3, 9000}, {1000, 1001}, {511, 1024}}) {
    SCOPED_TRACE(own.begin);
    expect_same_bits(points_and_totals, false, load(counts(), own), load(depths(), Rows{0, own.end - own.begin}));
  }
}

TEST_P(VortexPrograms, KeepTheirBitsUnderAnySchedule) {
  const Compressed a = load(counts(), Rows{0, rows - 7}), b = load(depths(), Rows{7, rows});
  for (const char* choices : {"", "fold_steps=2 block=100 tile=2 registers=64 lanes=2", "read_feeds=0"}) {
    SCOPED_TRACE(choices);
    const schedule::Choices parsed = schedule::parse_choices(choices);
    use_backend(GetParam(), parsed);
    expect_same_bits(points_and_totals, parsed.read_feeds == false, a, b);
  }
}

TEST_P(VortexPrograms, KeepTheirBitsInLongStretchesOnAGpu) {
  if (!device.is_gpu()) GTEST_SKIP() << "only a GPU has them";
  use_backend(GetParam(), {.long_feeds = true});
  for (const Rows own : {Rows{0, rows}, {1024, 1025}, {512, 5000}}) {
    SCOPED_TRACE(own.begin);
    expect_same_bits(points_and_totals, false, load(counts(), own), load(depths(), own));
  }
}

TEST_P(VortexPrograms, SlideOverWindowsOfOneLength) {
  const auto total = jit([](Field x) { return sum(x * index(Row)); });
  for (const Int begin : {0, 512, 1024, 700, 1536}) {
    Int wanted = 0;
    for (Int row = 0; row < 8192; ++row) wanted += row * count_at(begin + row);
    EXPECT_EQ(total(load(counts(), Rows{begin, begin + 8192})).item<Int>(), wanted) << begin;
  }
}

TEST_P(VortexPrograms, TakeEveryWidthOfNumber) {
  const auto function = [](Field x) { return std::vector{x, sum(x), max(x), sum(cast(x, DType::f32) / 3)}; };
  for (const DType dtype : {DType::boolean, DType::u8, DType::i16, DType::f16, DType::f32, DType::u64}) {
    SCOPED_TRACE(name_of(dtype));
    const auto formula = [](Int row, Int, Int) { return std::floor(std::pow(noise(row, 0, 0), 8) * 90); };
    expect_same_bits(function, false, load(tabulate(dtype, {I.range(0, 9001)}, formula)));
  }
}

TEST_P(VortexPrograms, MixWithArraysRegionsLoopsAndLookUps) {
  const auto function = [](Field a, Field b, Field raw, Field table, Field scale) {
    const Field root =
        iterate([&](Field x) { return (x + b / x) / 2; }, b + 1, [&](Field x) { return abs(x * x - b) < 1e-3; }, 30);
    const Field middle = (a * scale + raw(Row + 1))[Row.range(700, 15'001)];
    return std::vector{root, middle, sum(middle), take(table, I, a), where(Row < 1030, b, raw)};
  };
  const Array raw = asarray(made<double>(rows, [](Int row) { return noise(row, 5, 0); }), {Row.range(0, rows)});
  expect_same_bits(function, false, load(counts()), load(depths()), raw.to(device),
                   random_array(DType::f32, {I.range(-100, 300)}, 1, device), 0.5);
}

TEST_P(VortexPrograms, DecodeFirstWhatTheyReadElsewhere) {
  const Compressed a = load(counts()), b = load(depths());
  expect_same_bits([](Field x, Field y) { return std::vector{x(Row + 1) - x * y}; }, true, a, b);
  expect_same_bits(
      [](Field x, Field y) {
        return std::vector{take(y, Row, x), periodic(x, Row)(Row - 1)};
      },
      true, a, b);
  expect_same_bits([](Field x) { return std::vector{sum(x > 100 * index(I)[I.range(0, 3)], Row)}; }, true, a);
  const auto running = [](Field x) { return std::vector{scan(Row, std::plus<Field>(), 0, x)}; };
  expect_same_bits(running, true, a);
  const auto slope = jit("slope", {"u", "v"}, [](Field u, Field v) { return u(Row + 1) - u * v; });
  EXPECT_THAT(decoded_first(slope.explain(a, b)), ElementsAre(HasSubstr("'u' is decoded first, since it is read at")));
}

/// Chunks in `kinds` different cascades, of `length` rows each. Row r holds r.
std::string file_of_cascades(int kinds, Int length) {
  std::vector<Encoded> chunks;
  for (Int chunk = 0; chunk < 40; ++chunk) {
    Values values{DType::i32, std::vector<std::uint64_t>(length)};
    std::iota(values.bits.begin(), values.bits.end(), chunk * length);
    chunks.push_back(chunk % 2 == 0 ? encode::plain(values) : encode::bitpacked(values, 17));
    for (Int depth = 0; depth < chunk % kinds / 2; ++depth) {
      chunks.back() = encode::dictionary(
          values, {DType::i32, std::vector<std::uint64_t>(40 * length)}, [&](const Values&) { return chunks.back(); },
          [](const Values&) { return encode::sequence(0, 1, DType::i32); });
    }
  }
  return file_of(DType::i32, chunks, length);
}

TEST_P(VortexPrograms, JoinChunksOfAnyLengthAndDecodeFirstIfTheyAreOfTooManyKinds) {
  const auto program = jit([](Field x) { return std::pair(x - index(Row), sum(x * 1.0)); });
  for (const auto& [kinds, length] : {std::pair(2, Int{1024}), {2, 37}, {2, 1500}, {10, 600}}) {
    SCOPED_TRACE(length);
    const std::string file = file_of_cascades(kinds, length);
    const Compressed column = open(std::as_bytes(std::span(file))).load("values", device);
    const auto [difference, total] = program(column);
    EXPECT_EQ(difference.to_vector<Int>(), std::vector<Int>(40 * length));
    EXPECT_EQ(total.item<double>(), 20 * length * (40 * length - 1));
    EXPECT_EQ(decoded_first(program.explain(column)).empty(), kinds == 2 || !device.is_gpu());
  }
}

TEST_P(VortexPrograms, NeverTakeANullForANumber) {
  const Compressed column = load({depths(), booleans(rows, has_depth)}, Rows{5, rows});
  const auto program = jit("pick", [](Field x, Field valid) { return std::pair(x, where(valid, x, -2)); });
  const Compressed filled = column.fill_null(-1), valid = column.valid();
  EXPECT_THAT(message_of<ArgumentError>([&] { program(column, valid); }),
              HasSubstr("pick: column 'x' has " + std::to_string(column.null_count()) + " nulls"));
  EXPECT_THAT(message_of<ArgumentError>([&] { (void)load(counts()).fill_null(0.5); }), HasSubstr("0.5"));
  const auto or_else = [](double filler) {
    return made<double>(rows - 5, [=](Int row) { return has_depth(row + 5) ? depth_at(row + 5) : filler; });
  };
  const auto [first, second] = program(filled, valid);
  EXPECT_EQ(first.to_vector<double>(), or_else(-1));
  EXPECT_EQ(second.to_vector<double>(), or_else(-2));
  EXPECT_EQ(Array(filled.decode()).to_vector<double>(), or_else(-1));
  EXPECT_EQ(filled.null_count() + valid.null_count(), 0);
  EXPECT_TRUE(decoded_first(program.explain(filled, valid)).empty());
}

TEST_P(VortexPrograms, TakeDecodedColumnsUnlessTheyHaveNulls) {
  const auto add = jit("add", [](Field x, const std::vector<Field>& others) { return x + others[0] + others[1]; });
  const Column decoded = Column(counts()).to(device), gapped = Column(depths(), booleans(rows, has_depth)).to(device);
  EXPECT_EQ(add(load(counts()), std::vector{decoded, decoded}).to_vector<std::int32_t>(),
            made<std::int32_t>(rows, [](Int row) { return 3 * count_at(row); }));
  EXPECT_THAT(message_of<ArgumentError>([&] {
                add(gapped, std::vector{decoded, decoded});
              }),
              HasSubstr("add: the column has nulls"));
}

TEST_P(VortexPrograms, TakeColumnsWithoutRowsButNoneAsAnOutput) {
  const Compressed none = load(counts(), Rows{9, 9});
  EXPECT_EQ(jit([](Field x) { return sum(x); })(none).item<Int>(), 0);
  const auto same = jit([](Field x) { return x; });
  EXPECT_EQ(same(none.fill_null(0)).size() + same(none.valid()).size(), 0);
  EXPECT_THAT(message_of<ArgumentError>([&] { same.into(none, none); }), HasSubstr("one is a compressed column"));
}

TEST_P(VortexPrograms, CanBeTunedAndCapturedOnAnotherStreamAndOutliveTheirSources) {
  const Compressed a = load(counts()), b = load({depths(), booleans(rows, has_depth)}).fill_null(0);
  const StreamScope scope{Stream(device)};
  const auto program = jit([](Field x, Field y, Field old) { return old + (periodic(x, Row)(Row + 1) + y); });
  const Array out = empty(DType::f64, {Row.range(0, rows)}, device);
  fill(out, 0);
  if (device.is_gpu()) program.tune_into(out, a, b, out);
  std::function<void()> call = [&] { program.into(out, a, b, out); };
  call();
  // A capture refuses allocations and waits.
  if (device.is_gpu()) call = runtime::gpu::capture(device, call);
  call();
  EXPECT_EQ(out.to_vector<double>(), made<double>(rows, [](Int row) {
              return 2 * (count_at((row + 1) % rows) + (has_depth(row) ? depth_at(row) : 0));
            }));
}

}  // namespace
}  // namespace squall::test
