#include <bit>

#include "runtime/build.hpp"
#include "runtime/host_compiler.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

namespace cpu = runtime::cpu;

TEST(VectorFunctions, OnlyThoseOfLibmvecAreFound) {
  for (const char* symbol : {"", "exp", "_ZGVbN2v_no_such_function"}) EXPECT_FALSE(cpu::has_vector_function(symbol));
}

TEST(VectorFunctions, KernelsCanCallThem) {
  if (!cpu::has_vector_function("_ZGVbN2v_exp")) GTEST_SKIP() << "needs libmvec for x86-64";
  const std::string source = R"(
    typedef double Pair __attribute__((vector_size(16)));
    extern "C" Pair _ZGVbN2v_exp(Pair);
    extern "C" void kernel(const long* parameters, long, long, void*) {
      Pair* pair = (Pair*)parameters[0];
      *pair = _ZGVbN2v_exp(*pair);
    })";
  const cpu::Module module(runtime::build_for_cpu(source).value_or(""));
  alignas(16) std::array<double, 2> values{0, 1};
  const auto address = std::bit_cast<Int>(values.data());
  module.kernel("kernel")(&address, 0, 1, nullptr);
  EXPECT_THAT(values, ElementsAre(1, testing::DoubleEq(std::exp(1.0))));
}

}  // namespace
}  // namespace squall::test
