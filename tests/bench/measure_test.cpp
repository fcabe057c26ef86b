// What is noted of a call besides its time.
#include "squall/bench/measure.hpp"

#include <complex>

#include "bench/meter.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

using bench::Status;
using Change = bench::Comparison::Change;

/// Whatever the clock says, nothing is impossible and sampling ends at once.
constexpr bench::Options quickly{.seconds = 1e-3, .peak_gb_per_s = 1e30};

bench::Fingerprint print_of(const Array& array) { return bench::fingerprint_of(bench::in_canonical_order(array)); }

Change change_between(const Array& base, const Array& head) {
  return bench::change_between(print_of(base), bench::bytes_of(bench::in_canonical_order(base)),
                               bench::bytes_of(bench::in_canonical_order(head)));
}

TEST(BenchBits, TheChecksumIsXxh3) {
  // xxHash's published value for no bytes.
  EXPECT_EQ(print_of(line(std::vector<float>())).checksum, "2d06800538d394c2");
}

TEST(BenchBits, TheChecksumFollowsValuesAndNotLayout) {
  const std::vector<Range> ranges{K.range(0, 5), J.range(-1, 10), I.range(-2, 21)};
  const Array array = random_array(DType::f32, ranges, 1);
  const Array other = empty(DType::f32, {ranges[2], ranges[0], ranges[1]}, best_device(), Padding::aligned_rows);
  copy(other, array);
  const auto print = print_of(array);
  EXPECT_EQ(print_of(other).checksum, print.checksum);
  EXPECT_EQ(print_of(other).probes, print.probes);
  EXPECT_EQ(print_of(other).shape(), "f32 (k: [0, 5), j: [-1, 10), i: [-2, 21))");
  std::swap(array.at<float>({4, 9, 20}), array.at<float>({0, 3, 2}));
  EXPECT_NE(print_of(array).checksum, print.checksum);
}

TEST(BenchBits, SaysWhereAndByHowMuch) {
  const std::vector<Range> ranges{I.range(-2, 21), J.range(3, 14)};
  const auto formula = [](Int i, Int j, Int) { return static_cast<double>(i * j); };
  const Array base = tabulate(DType::f32, ranges, formula), head = tabulate(DType::f32, ranges, formula);
  head.at<float>({-1, 4}) = -4 - 0x3p-21F;
  head.at<float>({8, 8}) = 64 + 0x1p-17F;
  const Change change = change_between(base, head);
  EXPECT_EQ(change.count, 2);
  EXPECT_EQ(change.compared, 23 * 11);
  EXPECT_EQ(change.ranges, "(j: [4, 9), i: [-1, 9))");
  EXPECT_EQ(change.worst, "j = 8, i = 8");
  EXPECT_EQ(change.difference, 0x1p-17);
  EXPECT_EQ(change.share, 0x1p-17 / 260);
  EXPECT_EQ(change.ulps, 3);
}

TEST(BenchBits, MeasuresEveryKindOfNumber) {
  const auto of = []<class T>(T base, T head) {
    const Change change = change_between(line<T>({base}), line<T>({head}));
    EXPECT_EQ(change.count, 1);
    return std::pair(change.difference, change.ulps);
  };
  using Size = std::pair<double, std::uint64_t>;
  EXPECT_EQ(of(0.0, -0.0), Size(0, 0));
  EXPECT_EQ(of(-0x1p-1074, 0x1p-1074), Size(0x1p-1073, 2));
  EXPECT_EQ(of(1.0F, NAN), Size(HUGE_VAL, 0));
  EXPECT_EQ(of(std::nan("1"), std::nan("2")), Size(0, 0));
  EXPECT_EQ(of(Half(1), Half(1 + 0x1p-9)), Size(0x1p-9, 2));
  EXPECT_EQ(of(std::int8_t{-128}, std::int8_t{127}), Size(255, 255));
  EXPECT_EQ(of(~std::uint64_t{0}, ~std::uint64_t{1}), Size(1, 1));
  EXPECT_EQ(of(std::complex(1.0F, 2.0F), std::complex(1.0F, 2 + 0x1p-22F)), Size(0x1p-22, 1));
}

TEST(BenchBits, ProbesTellPlacesInTheWholeArray) {
  const std::vector<Range> ranges{J.range(0, 64), I.range(0, 128)};
  const Array base = tabulate(DType::f64, ranges, [](Int, Int, Int) { return 1; });
  const Array head = tabulate(DType::f64, ranges, [](Int i, Int j, Int) { return j >= 48 && i >= 64 ? 1.5 : 1; });
  const Change change = bench::change_between(print_of(base), print_of(head));
  EXPECT_EQ(change.compared, 64);
  EXPECT_THAT(change.count, testing::AllOf(testing::Ge(4), testing::Le(12)));
  EXPECT_THAT(change.worst, testing::ContainsRegex("j = (4[89]|5.), i = ([6-9].|1..)$"));
  EXPECT_EQ(change.difference, 0.5);
}

class BenchMeasure : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (device.is_gpu()) {
      SQUALL_NEEDS_GPU();
    }
    u = random_array(DType::f32, {J.range(0, 11), I.range(0, 23)}, 1, device), out = empty_like(u);
  }

  bench::Work times(double factor) const {
    return {.run = [this, factor] { scale.into(out, u, factor); }, .inputs = {u}, .outputs = {out}};
  }

  const Device device = GetParam();
  Array u, out;
  static Field scaled(Field x, Field factor) { return x * factor; }
  const decltype(jit("", scaled)) scale = jit("my <scale>", scaled);
};
INSTANTIATE_TEST_SUITE_P(On, BenchMeasure, testing::Values("cpu", "gpu"), [](const auto& own) { return own.param; });

TEST_P(BenchMeasure, NotesTheCallItsKernelsAndItsCaches) {
  bench::Work work = times(2);
  work.check = [&] { return follows(out, [](Int i, Int j, Int k) { return 2 * noise(i, j, k, 1); }); };
  const bench::Result result = bench::measure(work, quickly);
  EXPECT_EQ(result.status, Status::verified);
  EXPECT_EQ(result.least_bytes, 2 * 4 * 11 * 23);
  EXPECT_EQ(result.checksum, print_of(out).checksum);
  EXPECT_TRUE(result.is_flushed);
  EXPECT_GE(result.samples_ms.size(), 3);
  ASSERT_EQ(result.kernels.size(), device.is_gpu() ? 1 : 0);
  for (const bench::Result::Kernel& kernel : result.kernels) {
    const Explanation::Kernel explained = scale.explain_into(out, u, 2.0).kernels[0];
    EXPECT_EQ(kernel.name, explained.name);
    EXPECT_EQ(kernel.name, "squall_my_scale_kernel0");
    EXPECT_EQ(kernel.registers, explained.registers);
    EXPECT_EQ(kernel.launches, 1);
    EXPECT_THAT(kernel.occupancy, testing::AllOf(testing::Gt(0), testing::Le(1)));
  }
  work.is_warm = true, work.check = {};
  const bench::Result warm = bench::measure(work, quickly);
  EXPECT_FALSE(warm.is_flushed);
  EXPECT_EQ(warm.status, Status::unchecked);
}

TEST_P(BenchMeasure, AWrongResultIsNotTimed) {
  int calls = 0;
  const bench::Result result =
      bench::measure({.run = [&] { ++calls; }, .outputs = {u}, .check = [] { return false; }}, quickly);
  EXPECT_EQ(result.status, Status::wrong);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(result.median_ms, 0);
}

TEST_P(BenchMeasure, TrafficThatNoMemoryCarriesIsImpossible) {
  bench::Work work = times(2);
  work.least_bytes = Int{1} << 55;
  const bench::Result result = bench::measure(work, {.seconds = 1e-3});
  EXPECT_EQ(result.status, Status::impossible);
  EXPECT_FALSE(result.is_flushed);
}

TEST_P(BenchMeasure, ResetsBeforeEveryCall) {
  int unprepared = 0;
  bool is_reset = false;
  const bench::Work work{
      .run = [&] { unprepared += std::exchange(is_reset, false) ? 0 : 1, scale.into(out, out, 2.0); },
      .outputs = {out},
      .reset = [&] { is_reset = true, copy(out, u); },
      .is_warm = true};
  EXPECT_EQ(bench::measure(work, quickly).checksum, bench::measure(times(2), quickly).checksum);
  EXPECT_EQ(unprepared, 0);
}

TEST_P(BenchMeasure, ComparesBitsThoughBothWriteOneArray) {
  const bench::Comparison comparison = bench::compare(times(2), times(4), quickly);
  EXPECT_NE(comparison.verdict, bench::Verdict::not_compared);
  ASSERT_EQ(comparison.changes.size(), 1);
  EXPECT_EQ(comparison.changes[0].count, 11 * 23);
  EXPECT_EQ(comparison.changes[0].ulps, 1 << 23);
  EXPECT_EQ(comparison.changes[0].share, 1);
}

TEST_P(BenchMeasure, ErrorsReachTheCaller) {
  const auto error_of = [](const bench::Work& work) {
    return message_of<ArgumentError>([&] { bench::measure(work); });
  };
  EXPECT_THAT(error_of({.outputs = {u}}), HasSubstr("no function"));
  EXPECT_THAT(error_of({.run = [] {}}), HasSubstr("no outputs"));
  EXPECT_THAT(error_of({.run = [] {}, .outputs = {Array()}}), HasSubstr("unassigned"));
  const bench::Work broken{.run = [] { throw RangeError("mine"); }, .outputs = {u}};
  EXPECT_EQ(message_of<RangeError>([&] { bench::compare(times(2), broken, quickly); }), "mine");
  if (device.is_gpu()) {
    const bench::Work on_cpu{.run = [] {}, .outputs = {u.to("cpu")}};
    EXPECT_THAT(message_of<ArgumentError>([&] { bench::compare(times(2), on_cpu); }), HasSubstr("the head on cpu"));
  }
}

}  // namespace
}  // namespace squall::test
