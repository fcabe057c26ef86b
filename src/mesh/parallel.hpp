#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <vector>

#include "runtime/cpu.hpp"

namespace squall::mesh {

/// Calls `work(begin, end)` on threads for stretches that cover [0, count). If several throw, the first stretch's error
/// is passed on, so that messages do not depend on timing.
template <class Work>
void for_stretches(std::int64_t count, const Work& work) {
  constexpr std::int64_t stretch = 8192;
  const std::int64_t tasks = (count + stretch - 1) / stretch;
  if (tasks <= 1) return work(std::int64_t{0}, count);
  std::vector<std::exception_ptr> errors(tasks);
  const int threads = static_cast<int>(std::min<std::int64_t>(tasks, runtime::cpu::thread_count()));
  runtime::cpu::share_out(tasks, threads, [&](std::int64_t task, int) {
    try {
      work(task * stretch, std::min(count, (task + 1) * stretch));
    } catch (...) {
      errors[task] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors)
    if (error) std::rethrow_exception(error);
}

template <class Work>
void for_each_index(std::int64_t count, const Work& work) {
  for_stretches(count, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) work(index);
  });
}

}  // namespace squall::mesh
