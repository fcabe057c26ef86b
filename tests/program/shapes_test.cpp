// One program, many shapes.
#include <random>

#include "program/compiler.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/files.hpp"
#include "schedule/choices.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

class Compiled : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    program::hooks().observe = nullptr;  // thousands of plans are made, and few are new
  }

  /// Dense arrays reach a GPU without a kernel, so all that is counted is the program's own.
  static int compilations() { return program::hooks().compilations; }
};
INSTANTIATE_TEST_SUITE_P(On, Compiled, testing::Values(Backend::cpu, Backend::gpu), backend_name);

constexpr int specialised = program::Compiler::specialised_shapes;

Field smooth(Field u) {
  u = periodic(clamp(u, J), I);
  return where(J == first(u, J), 0, store(u(I + 1) - u)(I - 1) + u(J - 1) * size(u, I));
}

Formula smoothed(Int ni) {
  return [ni](Int i, Int j, Int k) {
    return j == 0 ? 0 : noise(i, j, k) - noise((i + ni - 1) % ni, j, k) + noise(i, j - 1, k) * static_cast<double>(ni);
  };
}

TEST_P(Compiled, AThousandShapesNeedAHandfulOfKernelsAndNoMoreScratchThanTheLargest) {
  const auto program = jit(smooth);
  for (Int n = 0; n < 1000; ++n) {
    const Int ni = 1 + n * 37 % 50, nj = 1 + n / 50;
    const Array u = random_array(DType::f64, {J.range(0, nj), I.range(0, ni)}, 0, device);
    ASSERT_TRUE(follows(program(u), smoothed(ni))) << ni << " x " << nj;
  }
  EXPECT_LE(compilations(), specialised + 6);
  EXPECT_LE(program.scratch_bytes(), compilations() * 2 * 64 * 20 * 8);
}

TEST_P(Compiled, ColumnsAndReductionsServeManyShapesToo) {
  const auto program =
      jit([](Field u) { return max(scan(K, std::plus<>(), 0, u - scan(downward(K), std::plus<>(), 0, u)), I); });
  for (Int n = 0; n < 150; ++n) {
    const Int ni = 1 + n * 37 % 61, nk = 1 + n * 7 % 75;
    std::vector<double> most(nk, -HUGE_VAL);
    for (Int i = 0; i < ni; ++i) {
      double above = 0, running = 0;
      for (Int k = 0; k < nk; ++k) above += noise(i, 0, k);
      for (Int k = 0; k < nk; above -= noise(i, 0, k++)) most[k] = std::max(most[k], running += noise(i, 0, k) - above);
    }
    ASSERT_EQ(values_of(program(random_array(DType::f64, {K.range(0, nk), I.range(0, ni)}, 0, device))), most)
        << ni << " x " << nk;
  }
  EXPECT_LE(compilations(), specialised + 4);
}

TEST_P(Compiled, ArraysWhoseSizesVaryIndependentlyNeedAHandfulToo) {
  const auto program = jit([](std::vector<Field> fields) {
    fields[0] = fields[0] + fields[1] * fields[2];
    for (Field& field : fields) field = field * 2;
    return fields;
  });
  std::minstd_rand random(1);
  for (int shape = 0; shape < 200; ++shape) {
    std::vector<Array> arrays(6);
    for (Array& array : arrays)
      array = random_array(DType::f64, {J.range(0, 5 + random() % 60), I.range(0, 20 + random() % 60)}, 0, device);
    const std::vector<Array> results = program(arrays);
    ASSERT_TRUE(follows(results[0], [](Int i, Int j, Int) { return 2 * noise(i, j, 0) * (1 + noise(i, j, 0)); }));
    ASSERT_TRUE(follows(results[5], [](Int i, Int j, Int) { return 2 * noise(i, j, 0); }));
  }
  EXPECT_LE(compilations(), specialised + program::Compiler::trusting_variants + 2);
}

TEST_P(Compiled, ANumberThatMovesARegionCompilesNothing) {
  const auto program = jit([](Field u, Field top) { return where(K < top, u, -u(K - 1)); });
  const Array u = random_array(DType::f32, {K.range(0, 40), I.range(0, 33)}, 0, device),
              out = empty(DType::f32, ranges_of(u), device);
  for (int top = 1; top < 40; ++top) {
    program.into(out, u, top);
    ASSERT_TRUE(follows(out, [&](Int i, Int, Int k) { return k < top ? noise(i, 0, k) : -noise(i, 0, k - 1); }));
  }
  EXPECT_EQ(compilations(), 1);
}

TEST_P(Compiled, ShapesThatAreForgottenStillWork) {
  const auto program = jit([](Field u) { return u + index(I); });
  const Array u = random_array(DType::f64, {I.range(0, 3000)}, 0, device);
  const Int count = program::Compiler::remembered_shapes + 50;
  for (Int n = 0; n < count + 60; ++n) {
    const Int begin = n % count;
    ASSERT_TRUE(follows(program(u[I.range(begin, begin + 3)]),
                        [](Int i, Int, Int) { return noise(i, 0, 0) + static_cast<double>(i); }));
  }
  EXPECT_LE(compilations(), specialised + 2);
  EXPECT_FALSE(program.explain(u[I.range(0, 3)]).is_shape_generic);
}

TEST_P(Compiled, ArraysWithEqualStridesShareOneOffset) {
  const auto count_offsets = [&](const std::string& choices, Int halo) {
    program::hooks().choices = schedule::parse_choices("generic=1 tile=1 lanes=1 " + choices);
    const Array a = empty(DType::f32, {J.range(0, 9), I.range(0, 21)}, device),
                b = empty(DType::f32, {J.range(0, 9), I.range(-halo, 21)}, device);
    const std::string source = jit([](Field x, Field y, Field z) { return x + y * z; }).source(a, a, b);
    const std::string first_path = source.substr(
        0, source.find("else", source.find("extern \"C\" " + std::string(device.is_gpu() ? "__global__" : "void"))));
    int offsets = 0;
    for (std::size_t at = 0; (at = first_path.find("index_t offset", at + 1)) != std::string::npos;) ++offsets;
    return offsets;
  };
  EXPECT_EQ(count_offsets("share_strides=0", 0), 4);
  // Reads are clamped on a CPU and writes are not, so there the output has an offset of its own.
  EXPECT_EQ(count_offsets("", 0), device.is_gpu() ? 1 : 2);
  EXPECT_EQ(count_offsets("", 3), device.is_gpu() ? 2 : 3);
}

TEST_P(Compiled, CompileKeepsAShapeSpecialisedAndRunsNothing) {
  const auto program = jit(smooth);
  const auto array = [&](Int ni) { return random_array(DType::f64, {J.range(0, 5), I.range(0, ni)}, 0, device); };
  for (Int ni = 10; ni < 10 + specialised; ++ni) (void)program(array(ni));
  const Array u = array(31);

  EXPECT_TRUE(program.explain(u).is_shape_generic);
  program.compile(u);
  program.compile_into(u, u);
  EXPECT_TRUE(have_same_bits(u, array(31)));
  const int before = compilations();
  EXPECT_FALSE(program.explain(u).is_shape_generic);
  EXPECT_TRUE(follows(program(u), smoothed(31)));
  EXPECT_EQ(compilations(), before);
}

TEST(Compile, FillsACacheThatServesOtherShapesWithoutACompiler) {
  program::hooks() = {};
  const runtime::TemporaryFolder folder;
  const ScopedVariable cache("SQUALL_CACHE_DIR", folder.path());
  const auto array = [](Int ni) { return random_array(DType::f64, {J.range(0, 5), I.range(0, ni)}, 0); };
  jit(smooth).compile(array(31));
  const ScopedVariable compiler("SQUALL_CXX", "/no/such/compiler");
  const auto program = jit(smooth);
  for (const Int ni : {31, 77}) {
    const Explanation explanation = program.explain(array(ni));
    EXPECT_EQ(std::pair(explanation.is_interpreted, explanation.is_shape_generic), std::pair(false, ni != 31));
    EXPECT_TRUE(follows(program(array(ni)), smoothed(ni)));
  }
}

TEST_P(Compiled, TuningChangesNoArrayAndNoBitAndIsRemembered) {
  const runtime::TemporaryFolder folder;
  const ScopedVariable cache("SQUALL_CACHE_DIR", folder.path());
  const auto step = [](Field u) { return sqrt(u + 1) / (u + 2); };
  const auto array = [&] {
    return random_array(DType::f32, {J.range(0, device.is_gpu() ? 2000 : 30), I.range(0, 1000)}, 0, device);
  };
  const Array u = array(), wanted = jit(step)(u);
  const auto program = jit(step);
  EXPECT_GT(program.tune_into(u, u).candidates, 2);
  EXPECT_TRUE(have_same_bits(u, array()));
  program.into(u, u);
  EXPECT_TRUE(have_same_bits(u, wanted));
  EXPECT_EQ(jit(step).source_into(u, u), program.source_into(u, u));
}

TEST(Tuning, ARecordOnDiskDecidesTheScheduleAndADamagedOneIsIgnored) {
  program::hooks() = {};
  const runtime::TemporaryFolder folder;
  const ScopedVariable cache("SQUALL_CACHE_DIR", folder.path());
  const Array u = random_array(DType::f64, {J.range(0, 5), I.range(0, 31)}, 0);
  const std::string usual = jit(smooth).source(u), key = "tuning 1\n" + runtime::cpu::properties().name + "\n" + usual;
  runtime::DiskCache::from_environment().save(key, "lanes=1");
  EXPECT_THAT(jit(smooth).explain(u).kernels[0].schedule, HasSubstr("vectors of 1,"));
  EXPECT_TRUE(follows(jit(smooth)(u), smoothed(31)));
  runtime::DiskCache::from_environment().save(key, "flavour=1");
  EXPECT_EQ(jit(smooth).source(u), usual);
}

}  // namespace
}  // namespace squall::test
