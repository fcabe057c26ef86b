#pragma once

#include "runtime/files.hpp"
#include "support/support.hpp"
#include "vortex/write/container.hpp"

namespace squall::test {

/// Runs on the CPU and on the GPU, with a folder for files.
class VortexTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    device = GetParam();
    if (device.is_gpu() && gpu_count() == 0) GTEST_SKIP() << "needs a GPU";
  }

  Device device;
  runtime::TemporaryFolder folder;
  std::string path = folder.path() / "table.vortex";
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name
#define SQUALL_VORTEX_TEST(Suite) \
  using Suite = VortexTest;       \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("cpu", "gpu"), [](const auto& own) { return own.param; })
// NOLINTEND(bugprone-macro-parentheses)

template <class T>
std::vector<T> made(Int rows, const std::function<T(Int)>& formula) {
  std::vector<T> values(rows);
  for (Int row = 0; row < rows; ++row) values[row] = formula(row);
  return values;
}

inline Array booleans(Int rows, const std::function<bool(Int)>& formula) {
  return tabulate(DType::boolean, {I.range(0, rows)}, [&](Int row, Int, Int) { return formula(row); });
}

/// A file of one column, "values", with a chunk of `rows` for each array.
inline std::string file_of(DType dtype, const std::vector<vortex::Encoded>& chunks, Int rows) {
  std::string file;
  vortex::Container container([&](std::string_view bytes) { file += bytes; });
  std::vector<vortex::Layout> layouts;
  layouts.reserve(chunks.size());
  for (const vortex::Encoded& chunk : chunks) layouts.push_back(container.add(chunk, rows));
  container.finish({.kind = vortex::Kind::number, .is_nullable = true, .dtype = dtype},
                   vortex::chunked_layout(layouts));
  return file;
}

}  // namespace squall::test
