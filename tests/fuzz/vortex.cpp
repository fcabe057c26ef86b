#include "exercise.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  squall::test::exercise_vortex(std::as_bytes(std::span(data, size)));
  return 0;
}
