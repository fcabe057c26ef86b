// Runs the block of docs/benchmarks.md, which extract.cmake puts in a file.
#include <iostream>

#include "squall/bench/suite.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

TEST(BenchmarksPage, ComparesTwoPrograms) {
#include "benchmarks_1.inc"
  // In f64, 5 / 3 and 7 / 3 round up, and the products round down.
  ASSERT_EQ(comparison.changes.size(), 1);
  EXPECT_EQ(comparison.changes[0].ranges, "(i: [2, 4))");
}

}  // namespace
}  // namespace squall::test
