// Calls through the C interface. The folder callers/ has those from C and Fortran themselves.
#include <complex>
#include <thread>

#include "foreign/arguments.hpp"
#include "runtime/gpu.hpp"

namespace squall::test {
namespace {

const Dim Edge{"edge"}, End{"end"};

Field sum_of_two(Field a, Field b) { return a + b; }

void programs(foreign::Registry& registry) {
  registry.add("same", {"x"}, [](const Field& x) -> const Field& { return x; });
  registry.add("add", {"a", "b"}, sum_of_two);
  registry.add("lean", {"u", "c"}, [](Field u, Field c) { return u(I + 1) - c * u(J - 2); });
  registry.add("moments", {"x"}, [](Field x) { return std::vector{sum(x), sum(x * x, J)}; });
  registry.add("keys", {"x"}, [](Field x) { return std::map<std::string, Field>{{"b", x + 2}, {"a", x + 1}}; });
  registry.add("ends", {"p", "e2v"}, [](Field p, const Connectivity& e2v) { return sum(p(e2v), e2v.slot); });
  registry.add("spread", {"x"}, [](Field x) {
    std::vector<Field> results(60, x);
    for (std::size_t n = 0; n < results.size(); ++n) results[n] += n;
    return results;
  });
}

/// Loaded programs keep their kernels, so the interpreter would be no back end of its own here.
class ForeignCalls : public OnEachBackend {
  void SetUp() override {
    OnEachBackend::SetUp();
    ASSERT_EQ(squall_load(programs), SQUALL_OK) << squall_message();
  }
};
INSTANTIATE_TEST_SUITE_P(On, ForeignCalls, testing::Values(Backend::cpu, Backend::gpu), backend_name);

#define ASSERT_OK(code) ASSERT_EQ(code, SQUALL_OK) << squall_message()

TEST_P(ForeignCalls, ComputeTheOutputsIndicesOnTheCallersStream) {
  const Array u = random_array(DType::f64, {J.range(-1, 12), I.range(-3, 25)}, 0, device);
  const Array out = tabulate(
      DType::f64, {I.range(0, 25), J.range(0, 12)}, [](Int, Int, Int) { return -1; }, device);
  const Stream stream(device);
  const int compiled = program::hooks().compilations;
  for (const double c : {0.5, 3.0}) {
    ASSERT_OK(call_by_name("lean", {view_of(out[I.range(1, 24)][J.range(1, 12)], "i j")},
                           {view_of(u, "j, i"), scalar_at(&c, SQUALL_F64)}, device, stream.handle()));
    ASSERT_OK(squall_wait(device.index(), stream.handle()));
    EXPECT_TRUE(follows(out, [&](Int i, Int j, Int) {
      return i == 0 || i == 24 || j == 0 ? -1 : noise(i + 1, j, 0) - c * noise(i, j - 2, 0);
    }));
  }
  EXPECT_LE(program::hooks().compilations, compiled + 1);
}

TEST_P(ForeignCalls, TakeEachDtype) {
  using enum DType;
  const std::vector<std::pair<DType, int>> dtypes{
      {boolean, SQUALL_BOOL}, {i8, SQUALL_I8},   {i16, SQUALL_I16}, {i32, SQUALL_I32},  {i64, SQUALL_I64},
      {u8, SQUALL_U8},        {u16, SQUALL_U16}, {u32, SQUALL_U32}, {u64, SQUALL_U64},  {f16, SQUALL_F16},
      {f32, SQUALL_F32},      {f64, SQUALL_F64}, {c64, SQUALL_C64}, {c128, SQUALL_C128}};
  const Array wrong = empty(f32, {I.range(0, 5)}, device), also_wrong = empty(f64, {I.range(0, 5)}, device);
  for (const auto& [dtype, number] : dtypes) {
    squall_argument input = view_of(empty(dtype, {I.range(0, 0)}, device), "i");
    input.dtype = number;
    EXPECT_EQ(call_by_name("same", {view_of(dtype == f32 ? also_wrong : wrong, "i")}, {input}, device),
              SQUALL_ARGUMENT_ERROR);
    EXPECT_THAT(squall_message(), HasSubstr("but the result is " + std::string(name_of(dtype)) + "."));
  }
}

TEST_P(ForeignCalls, ReadNumbersOfEachKind) {
  const Array zero = line<std::complex<double>>({0}, device), out = empty_like(zero);
  const auto received = [&](auto value, int dtype) {
    EXPECT_EQ(call_by_name("add", {view_of(out, "i")}, {view_of(zero, "i"), scalar_at(&value, dtype)}, device), 0);
    return out.item<std::complex<double>>();
  };
  EXPECT_EQ(received(true, SQUALL_BOOL), 1.0);
  EXPECT_EQ(received(std::int8_t{-3}, SQUALL_I8), -3.0);
  EXPECT_EQ(received(std::uint16_t{65535}, SQUALL_U16), 65535.0);
  EXPECT_EQ(received(std::uint64_t{1} << 63, SQUALL_U64), 0x1p63);
  EXPECT_EQ(received(Half(0.75), SQUALL_F16), 0.75);
  EXPECT_EQ(received(0.1F, SQUALL_F32), double{0.1F});
  EXPECT_EQ(received(std::complex<float>(1, -2), SQUALL_C64), std::complex<double>(1, -2));
}

TEST_P(ForeignCalls, ReadBackwardsAndRepeatAlongAZeroStride) {
  const Array values = line<double>({1, 2, 4, 8, 16}, device);
  const Array out = empty(DType::f64, {J.range(0, 2), I.range(0, 3)}, device);
  squall_argument input = view_of(out, "j i");
  input.data = values.data<double>() + 4;
  input.stride[0] = 0;
  input.stride[1] = -16;
  ASSERT_OK(call_by_name("same", {view_of(out, "j i")}, {input}, device));
  EXPECT_THAT(values_of(out), ElementsAre(16, 4, 1, 16, 4, 1));
}

TEST_P(ForeignCalls, ReduceIntoAVariableOnTheHostBesideAnArray) {
  const Array x = tabulate(
      DType::f64, {J.range(1, 4), I.range(1, 3)}, [](Int i, Int j, Int) { return 10 * i + j; }, device);
  const Array squares = empty(DType::f64, {I.range(1, 3)}, device);
  double total = 0;
  ASSERT_OK(call_by_name("moments", {scalar_at(&total, SQUALL_F64, SQUALL_ARRAY), view_of(squares, "i")},
                         {view_of(x, "j i")}, device));
  EXPECT_EQ(total, 11 + 12 + 13 + 21 + 22 + 23);
  EXPECT_THAT(values_of(squares), ElementsAre(121 + 144 + 169, 441 + 484 + 529));
}

TEST_P(ForeignCalls, GiveAMapsResultsInTheOrderOfItsKeys) {
  const Array x = line<double>({10}, device), a = empty_like(x), b = empty_like(x);
  ASSERT_OK(call_by_name("keys", {view_of(a, "i"), view_of(b, "i")}, {view_of(x, "i")}, device));
  EXPECT_EQ(a.item<double>(), 11);
  EXPECT_EQ(b.item<double>(), 12);
}

TEST_P(ForeignCalls, TakeMoreOutputsThanFitOnTheStack) {
  const Array x = line<double>({0.5}, device), out = empty(DType::f64, {I.range(0, 60)}, device);
  std::vector outputs(60, view_of(x, "i"));
  for (int n = 0; n < 60; ++n) outputs[n].data = out.data<double>() + n;
  ASSERT_OK(call_by_name("spread", outputs, {view_of(x, "i")}, device));
  EXPECT_TRUE(follows(out, [](Int i, Int, Int) { return i + 0.5; }));
}

TEST_P(ForeignCalls, GatherThroughATableWithItsOwnMarkForAbsence) {
  const Array table = asarray(std::vector<std::uint8_t>{0, 255, 2, 1, 2, 255}, {End.range(0, 2), Edge.range(4, 7)});
  const Array p = line<double>({1, 10, 100}, device), out = empty(DType::f64, {Edge.range(4, 7)}, device);
  const squall_argument entries = view_of(table, "end edge");
  squall_argument e2v;
  ASSERT_OK(squall_make_connectivity(&e2v, &entries, "edge", "i", 255));
  ASSERT_OK(call_by_name("ends", {view_of(out, "edge")}, {view_of(p, "i"), e2v}, device));
  squall_free_connectivity(&e2v);
  EXPECT_THAT(values_of(out), ElementsAre(11, 100, 100));
}

TEST_P(ForeignCalls, ServeThreadsThatEachHaveTheirOwnMessage) {
  const Array u = random_array(DType::f64, {I.range(0, 37)}, 0, device);
  const std::vector<Array> outs{empty_like(u), empty_like(u), empty_like(u)};
  const std::vector<Stream> streams{Stream(device), Stream(device), Stream(device)};
  ASSERT_OK(squall_wait(device.index(), nullptr));
  ASSERT_EQ(call_by_name("that of the test", {}, {}), SQUALL_ARGUMENT_ERROR);
  {
    std::vector<std::jthread> threads;
    threads.reserve(outs.size());
    for (int n = 0; n < 3; ++n) {
      threads.emplace_back([&, n] {
        for (int repeat = 0; repeat < 100; ++repeat) {
          ASSERT_OK(call_by_name("add", {view_of(outs[n], "i")}, {view_of(u, "i"), scalar_at(&n, SQUALL_I32)}, device,
                                 streams[n].handle()));
        }
        ASSERT_OK(squall_wait(device.index(), streams[n].handle()));
      });
    }
  }
  EXPECT_THAT(squall_message(), HasSubstr("'that of the test'"));
  for (int n = 0; n < 3; ++n) EXPECT_TRUE(follows(outs[n], [&](Int i, Int, Int) { return noise(i, 0, 0) + n; }));
}

TEST(ForeignCallsOnAGpu, CanBeCapturedInAGraph) {
  SQUALL_NEEDS_GPU();
  ASSERT_OK(squall_load(programs));
  const Device device = Device::gpu();
  const Stream stream(device);
  const StreamScope scope(stream);
  const Array x = line<double>({1, 3}, device);
  const squall_argument view = view_of(x, "i");
  const auto replay = runtime::gpu::capture(device, [&] {
    ASSERT_OK(call_by_name("add", {view}, {view, view}, device, stream.handle()));
  });
  replay();
  replay();
  EXPECT_THAT(values_of(x), ElementsAre(4, 12));
}

}  // namespace
}  // namespace squall::test
