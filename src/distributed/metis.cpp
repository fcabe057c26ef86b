#include "distributed/metis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "core/fork.hpp"
#include "runtime/library.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {
namespace {

/// From metis.h of version 5.
constexpr int option_count = 40, metis_ok = 1;

struct Library {
  Library() {
    void* handle = nullptr;
    for (const char* file : {"libmetis.so.5", "libmetis.so"}) {
      if (handle == nullptr) handle = runtime::open_library(file);
    }
    const auto set_defaults = runtime::find_symbol<int(void*)>(handle, "METIS_SetDefaultOptions");
    partition = runtime::find_symbol(handle, "METIS_PartGraphKway");
    if (set_defaults == nullptr || partition == nullptr) {
      throw DeviceError(
          "partitioning a mesh needs METIS 5, but libmetis.so.5 was not found. Install libmetis5 on Debian or Ubuntu, "
          "or metis from conda-forge.");
    }
    // The width of its integers is chosen when it is built. It shows in how much of the options it sets to -1.
    std::array<std::int64_t, option_count> options{};
    set_defaults(options.data());
    is_wide = options.back() != 0;
  }

  void* partition = nullptr;
  bool is_wide = false;
};

template <class Index>
std::vector<std::int32_t> partition_with(const Library& library, const Connectivity& neighbours, Index parts) {
  const Array table = neighbours.table();
  if (table.size() > std::numeric_limits<Index>::max())
    throw RangeError(fmt::format("the mesh has {} neighbours of cells, more than this METIS can count", table.size()));
  const std::int32_t* entries = table.data<const std::int32_t>();
  const std::int64_t slots = table.range(neighbours.slot).size(), pitch = table.stride(neighbours.slot);
  auto rows = static_cast<Index>(table.range(neighbours.from).size());
  std::vector<Index> starts{0}, adjacent;
  for (Index row = 0; row < rows; ++row) {
    for (std::int64_t slot = 0; slot < slots; ++slot) {
      // On a small torus a cell meets itself, or another twice, which METIS does not allow.
      const Index other = entries[slot * pitch + row];
      if (other >= 0 && other != row &&
          std::find(adjacent.begin() + starts.back(), adjacent.end(), other) == adjacent.end())
        adjacent.push_back(other);
    }
    starts.push_back(static_cast<Index>(adjacent.size()));
  }
  std::vector<Index> owners(rows);
  Index constraints = 1, cut = 0;
  using Partition =
      int (*)(Index*, Index*, Index*, Index*, Index*, Index*, Index*, Index*, void*, void*, Index*, Index*, Index*);
  // It keeps its random numbers and its signal handlers in global variables.
  static constinit core::LongMutex mutex;
  const std::lock_guard lock(mutex);
  const int status = reinterpret_cast<Partition>(library.partition)(&rows, &constraints, starts.data(), adjacent.data(),
                                                                    nullptr, nullptr, nullptr, &parts, nullptr, nullptr,
                                                                    nullptr, &cut, owners.data());
  if (status != metis_ok) throw Error(fmt::format("METIS failed with the status {}", status));
  return {owners.begin(), owners.end()};
}

}  // namespace

std::vector<std::int32_t> partition_by_metis(const Connectivity& neighbours, int parts) {
  std::vector<std::int32_t> owners(neighbours.table().range(neighbours.from).size());
  // METIS takes neither of these.
  if (parts == 1) return owners;
  if (std::ssize(owners) <= parts) return std::iota(owners.begin(), owners.end(), 0), owners;
  const Library& library = core::made_once([] { return Library(); });
  return library.is_wide ? partition_with<std::int64_t>(library, neighbours, parts)
                         : partition_with<std::int32_t>(library, neighbours, parts);
}

}  // namespace squall::distributed
