#include "graph/neighbours.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

#include "core/memory.hpp"
#include "core/shape.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::graph {
namespace {

/// A table is turned in blocks of this many rows, which stay in the cache.
constexpr std::int64_t block_rows = 2048;

Range find_slots(const Array& table, Dim from, Dim to) {
  if (table.rank() != 2 || !table.has(from)) {
    throw ArgumentError(fmt::format("the table needs two dimensions, {} and a slot, but has {}", from.name(),
                                    core::describe(table.ranges())));
  }
  const Range slots = table.ranges()[table.ranges()[0].dim == from ? 1 : 0];
  if (to.name().empty()) throw ArgumentError("a dimension was used before it was given a name");
  if (slots.dim == to) {
    throw ArgumentError(fmt::format("the slot cannot be called {}, like the dimension of the neighbours", to.name()));
  }
  if (slots.size() > max_slots) {
    throw ArgumentError(
        fmt::format("a table has at most {} slots, but this one has {} along {}. Are its dimensions "
                    "named the wrong way round?",
                    max_slots, slots.size(), slots.dim.name()));
  }
  if (!is_integer(table.dtype())) {
    throw ArgumentError(fmt::format("the table holds {}, but must hold integers", name_of(table.dtype())));
  }
  return slots;
}

[[noreturn]] void refuse_entry(const Link& link, const Range& allowed, std::int64_t row, std::int64_t slot,
                               const std::string& entry) {
  throw ArgumentError(fmt::format(
      "the table has {} at {} {}, {} {}, but an entry must be -1 for an absent neighbour, or an index of {} {}", entry,
      link.from.name(), row, link.slots.dim.name(), slot, link.to.name(),
      allowed.end == core::max_index ? "from 0 on"
                                     : "in " + core::describe(std::max<std::int64_t>(allowed.begin, 0), allowed.end)));
}

/// Calls `visit(slot, rows, entry_in)` for each slot of each block of rows, all counted from 0.
template <class Visit>
void for_each_run(const Array& table, Dim from, Dim slot, Visit visit) {
  const std::int64_t rows = table.range(from).size(), slots = table.range(slot).size();
  const std::int64_t row_stride = table.stride(from), slot_stride = table.stride(slot);
  with_type(table.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      for (std::int64_t first = 0; first < rows; first += block_rows) {
        for (std::int64_t n = 0; n < slots; ++n) {
          const T* entries = table.data<const T>() + n * slot_stride;
          visit(n, Interval{first, std::min(first + block_rows, rows)},
                [=](std::int64_t row) { return +entries[row * row_stride]; });
        }
      }
    }
  });
}

template <class T>
Array copy_as(const Array& table, const Range& rows, const Range& slots, std::uint64_t& hash) {
  const Array copy = empty(dtype_of<T>, {slots, rows}, Device::cpu(), Padding::aligned_rows);
  T* entries = copy.data<T>();
  const std::int64_t pitch = copy.stride(slots.dim);
  for_each_run(table, rows.dim, slots.dim, [=](std::int64_t slot, Interval run, auto entry_in) {
    for (std::int64_t row = run.begin; row < run.end; ++row) entries[slot * pitch + row] = T(entry_in(row));
  });
  for (std::int64_t slot = 0; slot < slots.size() && rows.size() > 0; ++slot)
    hash = XXH3_64bits_withSeed(entries + slot * pitch, rows.size() * sizeof(T), hash);
  return asarray(static_cast<const T*>(entries), {rows, slots},
                 {.strides = {1, pitch}, .owner = std::make_shared<Array>(copy)});
}

}  // namespace

Neighbours::Neighbours(const Array& table, Dim from, const Range& allowed)
    : link_{from, allowed.dim, find_slots(table, from, allowed.dim)},
      rows_{table.range(from).begin, table.range(from).end},
      reached_by_slot_(link_.slots.size(), {unbounded, 0}) {
  const std::int64_t begin = std::max<std::int64_t>(allowed.begin, 0);
  for_each_run(table, from, link_.slots.dim, [&](std::int64_t slot, Interval run, auto entry_in) {
    Interval reached = reached_by_slot_[slot];
    for (std::int64_t row = run.begin; row < run.end; ++row) {
      const auto entry = entry_in(row);
      if (std::cmp_greater_equal(entry, begin) && std::cmp_less(entry, allowed.end)) {
        reached = {std::min<std::int64_t>(reached.begin, entry), std::max(reached.end, std::int64_t(entry) + 1)};
      } else if (std::cmp_equal(entry, -1)) {
        link_.has_absent = true;
      } else {
        refuse_entry(link_, allowed, rows_.begin + row, link_.slots.begin + slot, std::to_string(entry));
      }
    }
    reached_by_slot_[slot] = reached;
  });
  const bool is_narrow = reached(rows_, {link_.slots.begin, link_.slots.end}).end <= INT32_MAX;
  table_ = (is_narrow ? copy_as<std::int32_t> : copy_as<std::int64_t>)(table, table.range(from), link_.slots, hash_);
}

template <class Visit>
auto Neighbours::with_entries(Visit visit) const {
  const auto typed = [&]<class T>(T) {
    return visit([first = table_.data<const T>(), pitch = table_.stride(link_.slots.dim)](std::int64_t slot) {
      return first + slot * pitch;
    });
  };
  return table_.dtype() == DType::i32 ? typed(std::int32_t{}) : typed(std::int64_t{});
}

Interval Neighbours::reached(Interval rows, Interval slots) const {
  rows = intersect(rows, rows_);
  slots = intersect(slots.shifted(-link_.slots.begin), {0, link_.slots.size()});
  Interval found{0, 0};
  for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) {
    if (rows == rows_) {
      found = hull(found, reached_by_slot_[slot]);
      continue;
    }
    with_entries([&](auto entries_of) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const std::int64_t entry = entries_of(slot)[row - rows_.begin];
        if (entry >= 0) found = hull(found, {entry, entry + 1});
      }
    });
  }
  return found;
}

bool Neighbours::is_reversed_by(const Neighbours& ends) const {
  if (ends.link_.slots.size() != 2 || ends.link_.from != link_.to || ends.link_.to != link_.from || rows_.begin < 0)
    return false;
  return with_entries([&](auto entries_of) {
    return ends.with_entries([&](auto ends_of) {
      for (std::int64_t slot = 0; slot < link_.slots.size(); ++slot) {
        for (std::int64_t row = rows_.begin; row < rows_.end; ++row) {
          const std::int64_t entry = entries_of(slot)[row - rows_.begin], place = entry - ends.rows_.begin;
          // No call that passes the range checks follows an entry for which `ends` has no row.
          if (entry < 0 || !ends.rows_.contains(entry)) continue;
          if (ends_of(0)[place] != row && ends_of(1)[place] != row) return false;
        }
      }
      return true;
    });
  });
}

}  // namespace squall::graph
