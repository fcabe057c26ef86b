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
  /// Where the entry for row 0 would be among the indices. An entry counts the places before its `index_rows` rows.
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
  int is_runs;
  long long first_entry, entries;
  Operands step;
};

constexpr int index_threads = 256, index_rows = 512;

/// The rows of a column that one job gives, up to `end`. A program's kernel is given the address of a directory, which
/// has for each `directory_rows` rows the offset, in 16 bytes, of the stretch with the first of them. Stretches follow
/// in order, and then one without steps.
struct alignas(16) Stretch {
  long long end;
  /// From a row of the column to that of the job's steps.
  long long shift;
  Address steps, indices;
  /// Which of the reader's cascades it has.
  int variant;
};

constexpr int directory_rows = 8192;

}  // namespace squall::vortex

#endif
