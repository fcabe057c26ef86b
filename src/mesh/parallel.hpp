// Loops on threads, which ask for scattered memory ahead of its use.
#pragma once

#include <algorithm>
#include <climits>
#include <cstdint>

#include "core/shape.hpp"
#include "mesh/assemble.hpp"
#include "runtime/parallel.hpp"

namespace squall::mesh {

/// Below this many elements, threads cost more than they save.
inline constexpr std::int64_t stretch = 8192;
/// How many elements ahead a loop asks for memory.
inline constexpr std::int64_t steps_ahead = 12;

/// Calls `work(task)` for each task below `count`, on threads if there are enough `elements` in all. If several throw,
/// the first task's error is passed on, so that messages do not depend on timing.
template <class Work>
void for_each_task(std::int64_t count, std::int64_t elements, const Work& work) {
  runtime::in_parallel(count, work, elements > stretch ? static_cast<int>(std::min<std::int64_t>(count, INT_MAX)) : 1);
}

/// Calls `work(begin, end)` for stretches that cover [0, count).
template <class Work>
void for_stretches(std::int64_t count, const Work& work) {
  for_each_task(core::divide_up(count, stretch), count,
                [&](std::int64_t task) { work(task * stretch, std::min(count, (task + 1) * stretch)); });
}

/// Calls `work(index)` in order, and `look_ahead(index)` some steps before it. In a shuffled mesh every neighbour
/// misses the cache, and this lets the misses overlap.
template <class LookAhead, class Work>
void walk(std::int64_t begin, std::int64_t end, const LookAhead& look_ahead, const Work& work) {
  for (std::int64_t index = begin; index < end; ++index) {
    if (index + steps_ahead < end) look_ahead(index + steps_ahead);
    work(index);
  }
}

template <class LookAhead, class Work>
void for_each_index(std::int64_t count, const LookAhead& look_ahead, const Work& work) {
  for_stretches(count, [&](std::int64_t begin, std::int64_t end) { walk(begin, end, look_ahead, work); });
}

template <class Work>
void for_each_index(std::int64_t count, const Work& work) {
  for_each_index(
      count, [](std::int64_t) {}, work);
}

/// The empty statement keeps GCC from dropping calls that do nothing but prefetch.
inline void fetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

/// Asks for the `width` values of each neighbour in one row of `table`.
template <class T>
void fetch_neighbours(const Table& table, std::int64_t row, const T* values, std::int64_t width = 1) {
  for (int slot = 0; slot < table.width; ++slot) {
    const T* first = values + std::max(table.at(row, slot), 0) * width;
    fetch(first);
    if (width * sizeof(T) > 8) fetch(reinterpret_cast<const char*>(first + width) - 1);
  }
}

inline void fetch_neighbours(const Table& table, std::int64_t row, const Table& of) {
  fetch_neighbours(table, row, of.entries.data(), of.width);
}

}  // namespace squall::mesh
