// What the host tells the kernels. Addresses are integers, since only one side can follow them.
#ifndef SQUALL_VORTEX_OPERANDS_HPP
#define SQUALL_VORTEX_OPERANDS_HPP

namespace squall::vortex {

using Address = unsigned long long;

enum class Fault : unsigned { code, order, patch, run };
constexpr unsigned fault_kinds = 4, no_fault = ~0U;

/// The data of one step. See Op for their meanings.
struct alignas(16) Operands {
  Address table;
  long long rows, offset;
  unsigned long long first, second;
  long long table_count;
  Address places;
  long long place_count;
  /// Where the entry for tile 0 would be among the indices. An entry counts the places before its tile.
  long long index;
  int place_width;
};

/// It is followed by the operands of its steps, each before those of its inputs.
struct alignas(16) JobHeader {
  /// Its blocks in the launch.
  unsigned first_block, blocks;
  unsigned origin;
  long long begin, end, place, stride;
};

struct IndexJob {
  unsigned first_block, blocks;
  unsigned origin;
  int is_runs, tile_rows;
  long long first_tile, entries;
  Operands step;
};

constexpr int index_threads = 256;

}  // namespace squall::vortex

#endif
