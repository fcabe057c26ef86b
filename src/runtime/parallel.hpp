#pragma once

#include <cstdint>
#include <functional>

namespace squall::runtime {

/// Calls `work` for each number below `count` on the CPU's threads, and throws the error of the lowest that fails.
/// Inside another such call it uses only the caller's thread. That thread also calls `meanwhile`, early on.
void in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work, int most_threads = 0,
                 std::function<void()> meanwhile = {});

}  // namespace squall::runtime
