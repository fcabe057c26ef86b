// Wrong programs and calls, and what each is told.
#include "support/support.hpp"

namespace squall::test {
namespace {

class Errors : public testing::Test {
 protected:
  void SetUp() override { use_backend(Backend::interpreter); }

  template <class Expected>
  std::string tracing(const std::function<Field(Field)>& function) {
    return message_of<Expected>([&] { jit("step", {"u"}, function)(u); });
  }

  template <class Expected>
  std::string writing(const Array& output) {
    return message_of<Expected>([&] { twice.into(output, u); });
  }

  const Array u = random_array(DType::f32, {J.range(0, 4), I.range(0, 128)}, 0);
  const Program<Field (*)(Field)> twice = jit(
      "twice", {"u"}, +[](Field f) { return 2 * f; });
};

TEST_F(Errors, AHaloTooSmallNamesArgumentDimensionAndRanges) {
  const auto diffuse = jit("diffuse", {"u"}, [](Field f) { return f(I + 2) + f(I - 2); });
  const Array out = empty(DType::f32, ranges_of(u));
  EXPECT_THAT(
      message_of<RangeError>([&] { diffuse.into(out, u); }),
      testing::StartsWith(
          "diffuse: argument 'u' is too small along i: computing [0, 128) reads [-2, 130), but it covers [0, 128).\n"
          "Give it 2 more points"));
  diffuse.into(out[I.range(2, 126)], u);
  EXPECT_EQ(out.at<float>({1, 2}), noise(4, 1, 0) + noise(0, 1, 0));
}

TEST_F(Errors, Ranges) {
  EXPECT_THAT(tracing<RangeError>([](Field f) { return f(J + 4) + f; }),
              HasSubstr("the result is empty, on (j: [0, 0), i: [0, 128))"));
  EXPECT_THAT(tracing<RangeError>([](Field f) { return where(J == -3, 0, f); }),
              HasSubstr("leave a gap at (j: [-2, 0))"));
  EXPECT_THAT(tracing<RangeError>([](Field f) { return f + index(K); }), HasSubstr("the result has no bounds along k"));
  EXPECT_THAT(tracing<RangeError>([](Field) { return periodic(index(I), I); }),
              HasSubstr("an edge rule needs a field with a range along i"));
  EXPECT_THAT(tracing<RangeError>([](Field f) { return f[J.range(0, 5)]; }),
              HasSubstr("argument 'u' is too small along j"));
  EXPECT_THAT(tracing<RangeError>([](Field f) { return f[J.range(0, 2)][J.range(0, 3)]; }),
              HasSubstr("a restricted field is too small along j"));
  EXPECT_THAT(tracing<RangeError>([](Field f) { return scan(J, std::plus<Field>(), 0, clamp(f, J))[J.range(0, 5)]; }),
              HasSubstr("the result of a scan is too small along j"));
  EXPECT_THAT(tracing<RangeError>([](Field f) { return f(I + (Int{1} << 62)); }), HasSubstr("beyond 2^36"));
}

TEST_F(Errors, Dimensions) {
  EXPECT_EQ(tracing<ArgumentError>([](Field f) { return f(K + 1); }),
            "step: cannot shift along k: no argument has that dimension; 'u' has (j, i)");
  EXPECT_THAT(tracing<ArgumentError>([](Field f) { return clamp(f, K); }),
              HasSubstr("cannot apply an edge rule along k"));
  EXPECT_THAT(tracing<ArgumentError>([](Field f) { return pad(f, I, f); }), HasSubstr("cannot vary along i"));
  EXPECT_THAT(tracing<ArgumentError>([](Field f) { return scan(J, std::plus<Field>(), f, f); }),
              HasSubstr("the first carry of a scan along j"));
  EXPECT_EQ(writing<ArgumentError>(empty(DType::f32, {K.range(0, 4), I.range(0, 128)})),
            "twice: the result varies along j, but the output has only (k: [0, 4), i: [0, 128))");
}

TEST_F(Errors, AFieldAsABool) {
  EXPECT_THAT(tracing<TraceError>([](Field f) { return f > 0 ? f : -f; }),
              HasSubstr("step: a Field was used as a bool"));
  EXPECT_THAT(tracing<TraceError>([](Field f) { return I == 0 ? f : -f; }), HasSubstr("Use where("));
}

TEST_F(Errors, AFieldOutsideItsProgram) {
  Field leaked;
  EXPECT_THAT(tracing<TraceError>([&](Field f) { return f + leaked; }), HasSubstr("before it was given a value"));
  (void)jit([&](Field f) { return leaked = f; })(u);
  EXPECT_THAT(message_of<TraceError>([&] { leaked + 1; }), HasSubstr("a Field was used outside its program"));
  EXPECT_THAT(tracing<TraceError>([&](Field f) { return f + leaked; }),
              HasSubstr("made while another call was traced"));
  EXPECT_THAT(tracing<TraceError>([&](Field f) { return f + u; }), HasSubstr("pass the array as an argument"));
}

TEST_F(Errors, MisusedCarries) {
  EXPECT_THAT(tracing<TraceError>([](Field f) {
                return scan(
                    J, [](Field c, Field x) { return (c + x)(I + 1); }, 0, f);
              }),
              HasSubstr("cannot shift a value that depends on the carry"));
  Field inner;
  EXPECT_THAT(tracing<TraceError>([&](Field f) {
                return scan(
                           J, [&](Field c, Field x) { return inner = c + x; }, 0, f),
                       inner;
              }),
              HasSubstr("from the body of a loop was used outside it"));
  EXPECT_THAT(tracing<TraceError>([](Field f) {
                return scan(
                    J,
                    [](Field c, Field x) {
                      return std::pair{c, x};
                    },
                    0, f);
              }),
              HasSubstr("the number of fields is 1 in the carry, but 2 in the result"));
}

TEST_F(Errors, Dtypes) {
  EXPECT_THAT(tracing<TraceError>([](Field f) { return f & 1; }), HasSubstr("need bools or integers, but got f32"));
  EXPECT_THAT(tracing<TraceError>([](Field f) { return -(f > 0); }), HasSubstr("negate is not defined on bools"));
  EXPECT_THAT(tracing<TraceError>([](Field f) { return cast<int>(f) + (Int{1} << 40); }),
              HasSubstr("does not fit i32"));
  EXPECT_THAT(tracing<TraceError>([](Field f) { return where(I < 0.5, f, 0); }),
              HasSubstr("a region needs an integer"));
}

TEST_F(Errors, Outputs) {
  std::vector<float> memory(512);
  EXPECT_EQ(writing<ArgumentError>(empty(DType::f64, ranges_of(u))),
            "twice: the output holds f64, but the result is f32. Cast the result.");
  EXPECT_EQ(writing<ArgumentError>(asarray(std::as_const(memory), ranges_of(u))), "twice: the output is read-only");
  EXPECT_THAT(writing<ArgumentError>(asarray(memory.data(), ranges_of(u), {.strides = {0, 1}})),
              HasSubstr("has the strides (0, 1)"));
  EXPECT_THAT(writing<ArgumentError>(Array()), HasSubstr("never assigned"));
  EXPECT_THAT(message_of<ArgumentError>([&] { twice(Array()); }),
              HasSubstr("argument 'u' is an Array that was never assigned"));
  EXPECT_THAT(message_of<ArgumentError>([&] { twice.into({u, u}, u); }), HasSubstr("returns 1 fields, but 2 outputs"));

  // The same shapes have run before, with outputs that were apart.
  const auto both = jit([](Field f) { return std::pair{f, -f}; });
  const Array a = empty(DType::f32, ranges_of(u)), b = empty(DType::f32, ranges_of(u));
  both.into({a, b}, u);
  EXPECT_EQ(message_of<ArgumentError>([&] { both.into({a, a}, u); }), "program: output 1 and output 2 overlap");
}

TEST_F(Errors, Arrays) {
  std::vector<float> memory(5);
  EXPECT_EQ(message_of<RangeError>([&] { u[I.range(-1, 3)]; }),
            "cannot view [-1, 3) along i: the array covers [0, 128)");
  EXPECT_THAT(message_of<RangeError>([&] { u.at<float>({4, 0}); }), HasSubstr("index 4 along j"));
  EXPECT_THAT(message_of<ArgumentError>([&] { u.data<double>(); }), HasSubstr("holds f32, but was accessed as f64"));
  EXPECT_THAT(message_of<ArgumentError>([&] { asarray(memory, {I.range(0, 6)}); }),
              HasSubstr("the vector has 5 elements"));
  EXPECT_THAT(message_of<ArgumentError>([] {
                empty(DType::f32, {I.range(0, 1), I.range(0, 1)});
              }),
              HasSubstr("i appears twice"));
  EXPECT_THAT(message_of<RangeError>([&] { copy(u, u[J.range(0, 2)]); }),
              HasSubstr("needs [0, 4) along j, but the source covers [0, 2)"));
}

TEST_F(Errors, NoMemory) {
  const Range huge = K.range(0, Int{1} << 40);
  EXPECT_THAT(message_of<MemoryError>([&] { empty(DType::f64, {huge}); }), HasSubstr("cannot allocate 8.0 TiB on cpu"));
  EXPECT_THAT(message_of<MemoryError>([&] {
                empty(DType::f64, {huge, I.range(0, huge.end)});
              }),
              HasSubstr("more than 2^56 elements"));
  EXPECT_THAT(tracing<MemoryError>([&](Field f) { return f[huge]; }), HasSubstr("step: cannot allocate"));
  EXPECT_EQ(twice(u).size(), u.size());
}

TEST_F(Errors, NoSuchGpu) {
  const Device absent = Device::gpu(gpu_count());
  const auto reason = testing::AnyOf(HasSubstr("driver"), HasSubstr("without the CUDA toolkit"), HasSubstr("device"),
                                     HasSubstr("the last GPU here"));
  EXPECT_THAT(message_of<DeviceError>([&] { (void)u.to(absent); }),
              testing::AllOf(HasSubstr("cannot use " + absent.name()), reason));
  EXPECT_THROW(Stream{absent}, DeviceError);
  EXPECT_EQ(twice(u).size(), u.size());
}

TEST_F(Errors, DevicesAndMemoryOnGpu) {
  SQUALL_NEEDS_GPU();
  const Array there = u.to("gpu");
  EXPECT_EQ(writing<ArgumentError>(there),
            "twice: argument 'u' is on cpu, but the output is on gpu:0. Move one with to(device).");
  EXPECT_THAT(message_of<ArgumentError>([&] { jit(std::plus<Field>())(there, u); }),
              HasSubstr("argument 1 is on gpu:0, but argument 2 is on cpu"));
  EXPECT_THAT(message_of<ArgumentError>([&] { asarray(u.data<float>(), ranges_of(u), {.device = "gpu"}); }),
              HasSubstr("is to host memory"));
  EXPECT_THAT(message_of<ArgumentError>([&] { asarray(there.data<float>(), ranges_of(u)); }),
              HasSubstr("is on gpu:0, but was said to be on cpu"));
  EXPECT_THAT(message_of<ArgumentError>([&] { there.at<float>({0, 0}); }), HasSubstr("copy it with to(\"cpu\")"));
  std::vector<Array> hoard;
  EXPECT_THAT(message_of<MemoryError>([&] {
                for (int n = 0; n < 1000; ++n) hoard.push_back(empty(DType::f64, {I.range(0, Int{1} << 32)}, "gpu"));
              }),
              HasSubstr("cannot allocate 32.0 GiB on gpu:0"));
  hoard.clear();
  EXPECT_TRUE(have_same_bits(twice(there), twice(u)));
}

}  // namespace
}  // namespace squall::test
