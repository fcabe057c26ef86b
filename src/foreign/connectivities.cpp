#include "foreign/connectivities.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>
#include <utility>

#include "core/dtypes.hpp"
#include "core/fork.hpp"
#include "foreign/arguments.hpp"
#include "graph/op.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::foreign {
namespace {

using Tables = std::map<const void*, std::shared_ptr<const Connectivity>>;

struct Handles {
  core::Mutex mutex;
  std::uintptr_t last = 0;
  Tables tables;
};

Handles& handles() {
  return core::made_once([] { return Handles(); });
}

/// A copy with -1 in place of `absent`. A table that Connectivity will refuse is returned as it is.
Array mark_absent(const Array& table, std::int64_t absent) {
  if (absent == -1 || table.rank() != 2 || !core::is_integer(table.dtype())) return table;
  const Range outer = table.ranges()[0], inner = table.ranges()[1];
  return graph::with_type(table.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      using Wide = std::conditional_t<std::is_signed_v<T> && sizeof(T) <= 4, std::int32_t, std::int64_t>;
      Array marked = empty(dtype_of<Wide>, {outer, inner});
      const T* entries = table.data<const T>();
      Wide* next = marked.data<Wide>();
      for (std::int64_t m = 0; m < outer.size(); ++m) {
        for (std::int64_t n = 0; n < inner.size(); ++n) {
          const auto entry = +entries[m * table.strides()[0] + n * table.strides()[1]];
          *next++ = std::cmp_equal(entry, absent) ? -1 : static_cast<Wide>(entry);
        }
      }
      return marked;
    } else {
      return table;
    }
  });
}

Array table_of(const squall_argument& table) {
  try {
    return array_of(table, Device::cpu());
  } catch (Error& error) {
    error.add_context("Connectivity: the table");
    throw;
  }
}

}  // namespace

squall_argument make_connectivity(const squall_argument& table, std::string_view from, std::string_view to,
                                  std::int64_t absent) {
  const auto made = std::make_shared<const Connectivity>(mark_absent(table_of(table), absent), Dim(from), Dim(to));
  Handles& all = handles();
  const std::lock_guard lock(all.mutex);
  squall_argument handle{};
  handle.kind = SQUALL_CONNECTIVITY;
  handle.data = std::bit_cast<const void*>(++all.last);
  all.tables.emplace(handle.data, made);
  return handle;
}

std::shared_ptr<const Connectivity> connectivity_of(const squall_argument& argument) {
  if (argument.kind != SQUALL_CONNECTIVITY) {
    throw ArgumentError(fmt::format("it must come from squall_make_connectivity, but is {}", describe_kind(argument)));
  }
  Handles& all = handles();
  const std::lock_guard lock(all.mutex);
  const auto found = all.tables.find(argument.data);
  if (found == all.tables.end()) throw ArgumentError("the connectivity has been freed, or was never made");
  return found->second;
}

void free_connectivity(const squall_argument& argument) noexcept {
  Handles& all = handles();
  Tables::node_type dropped;  // after the lock, since freeing a GPU's memory may wait
  const std::lock_guard lock(all.mutex);
  dropped = all.tables.extract(argument.data);
}

}  // namespace squall::foreign
