#pragma once

#include "support/support.hpp"

namespace squall::test {

/// A new program that inlines `program`. A global one would keep the back end of the first test that called it.
auto fresh(const auto& program) {
  return jit([&program](const auto&... arguments) { return program(arguments...); });
}

}  // namespace squall::test
