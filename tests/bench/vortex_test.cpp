#include "vortex/cases.hpp"
#include "vortex/hooks.hpp"
#include "vortex/samples.hpp"

namespace squall::test {
namespace {

using namespace vortex;

SQUALL_VORTEX_TEST(VortexCases);

TEST_P(VortexCases, DecodeToTheirFormulasWithEachWidthOfVector) {
  for (const bench::DecodeCase& test : bench::decode_cases()) {
    const bench::EncodedColumn column = test.make(20'011);
    for (const int bytes : {16, 32, 64}) {
      hooks().vector_bytes = bytes;
      EXPECT_TRUE(bench::has_bits(open(bytes_of(column.file)).read({}, {.device = device})["values"], column.expected))
          << test.name;
    }
    EXPECT_FALSE(bench::has_bits(open(bytes_of(column.file)).read()["values"],
                                 [&](Int row) { return column.expected(row) + (row == 20'010 ? 1 : 0); }));
  }
}

}  // namespace
}  // namespace squall::test
