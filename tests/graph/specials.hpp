#pragma once

#include <limits>

namespace squall::test {

inline constexpr double inf = std::numeric_limits<double>::infinity(), nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace squall::test
