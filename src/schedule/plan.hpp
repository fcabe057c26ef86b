// What the scheduler decides, as plain data.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/problem.hpp"

namespace squall::schedule {

using graph::Box;
using graph::DimSet;
using graph::Interval;
using graph::NodeId;
using graph::Problem;

/// The hardware to plan for. The defaults of a GPU are an H100's.
struct Target {
  bool is_gpu = true;
  int vector_bytes = graph::Layout::widest_access;
  std::int64_t l2_bytes = 50 << 20;
  std::int64_t l3_bytes = 0;
  int multiprocessors = 132;
  std::int64_t shared_bytes_per_multiprocessor = 228 << 10;
  std::int64_t shared_bytes_per_block = 227 << 10;
};

/// Decisions to force. Any values give the same bits; those that are not given are left to the scheduler.
struct Choices {
  /// Points per thread and threads per block (tiles per task on a CPU), from the fastest dimension on.
  std::vector<int> tile{}, block{};
  /// How often a stencil may be recomputed per point before it is stored.
  std::optional<double> max_redundancy{};
  std::optional<bool> staged{}, keep_inputs{}, locals_in_scratch{}, stream_stores{};
  std::optional<int> columns{}, warps{}, sweep_chunk{}, sweep_depth{}, map_words{}, lanes{}, fold_steps{};
  /// Those of `ColumnStyle` and `Columns`, and the levels that a thread takes together in a map.
  std::optional<bool> heavy{}, profiles{}, levels_adjacent{};
  std::optional<int> slot_cost{}, split_cost{}, reload_cost{}, sweeps_abreast{}, map_chunk{};
  /// The operations after which a kernel takes no more.
  std::optional<int> max_work{};
  /// The tiles of levels that a thread of a GPU takes on a mesh.
  std::optional<int> march{};
  /// The most that a thread of a GPU's point kernel or staged column kernel may use.
  std::optional<int> registers{};
  /// Whether kernels that could read a feed themselves do so, and whether a warp then takes twice the least rows.
  std::optional<bool> read_feeds{}, long_feeds{};
  /// Whether to make shape-generic kernels, whether arrays with equal strides share them there, and `Plan::is_wary`.
  std::optional<bool> generic{}, share_strides{}, wary{};
};

struct Buffer {
  enum class Role : std::uint8_t { argument, output, scratch, local };
  Role role = Role::argument;
  /// The number of the argument or output, the byte offset in scratch memory, or the slot of a local buffer.
  std::int64_t place = 0;
  graph::Layout layout{};
  /// For a part of an output: the bytes from the output's first element to its own.
  std::int64_t offset = 0;
  /// Shares memory with another buffer that is written.
  bool is_aliased = false;
  /// A local buffer that is the same in every column, and so holds only one.
  bool is_profile = false;
  /// Why a scratch buffer exists.
  std::string reason{};
};

/// Where a node is read, relative to the point being computed.
struct Reach {
  Box offsets{};
  /// Along these, some read passes through an edge rule and may land anywhere.
  DimSet remapped{};

  bool is_own_index(int dim) const { return !remapped.has(dim) && offsets[dim] == Interval{0, 1}; }
  bool is_own_point(DimSet dims) const {
    bool own = true;
    for (const int dim : dims) own = own && is_own_index(dim);
    return own;
  }
};

/// Fills a buffer with a node's values, or with those of the buffer `copy_of`. A kernel that folds has reductions as
/// its nodes, and `copy_of` holds their partial results.
struct Store {
  int buffer = 0;
  NodeId node = -1;
  int copy_of = -1;
};

/// One pass over a kernel's points. In a column kernel it is a sweep if it runs a scan, and else a map over levels.
struct Phase {
  NodeId scan = -1;
  Interval levels{};
  std::vector<Store> stores{};
  /// The nodes that are loaded here and not computed, with their buffers.
  std::map<NodeId, int> sources{};
  /// By buffer.
  std::map<int, Reach> reads{};

  /// On a GPU, a thread handles `chunk` levels at once, and has the loads of `batch` chunks in flight.
  int chunk = 1;
  int batch = 1;
  /// How many of a block's threads take part in a map.
  int threads = 1;
  /// Neighbouring threads of a map take neighbouring levels, not neighbouring columns.
  bool levels_fastest = false;
  /// A sweep that is independent of those just before it, and shares no slot that either writes. Another warp runs it.
  bool is_abreast = false;

  bool is_sweep() const { return scan >= 0; }
};

/// The part of a column kernel that a point kernel lacks.
struct Columns {
  int axis = 0;
  /// All threads compute a sweep's inputs beforehand. Otherwise the sweeping thread loads them itself.
  bool staged = false;
  /// Arithmetic outside the sweeps takes most of its time.
  bool is_heavy = false;
  struct Slot {
    DType dtype;
    bool is_profile;
    bool operator==(const Slot&) const = default;
  };
  /// The parts of local memory. Each holds `levels`.
  std::vector<Slot> slots{};
  Interval levels{0, 0};
  /// The number of levels that the kernel's shape is chosen for, which is no less than the real one.
  std::int64_t planned_levels = 0;
  int per_block = 1;
  /// The elements from one level of a slot to the next, or from one column to the next if levels are adjacent.
  int pitch = 1;
  /// Sweeps then take aligned chunks, so that one access moves several levels.
  bool has_levels_adjacent = false;
  /// If not 0, this many blocks loop over the columns.
  std::int64_t looping_blocks = 0;
  /// For columns too tall for shared memory. Each block has its own part of it.
  int scratch_buffer = -1;
  /// On a CPU, the arrays with levels fastest whose columns a task turns round, on their way into or out of its local
  /// memory. Each has the place of its patch there, which is laid out as a slot is.
  std::map<int, std::int64_t> patches{};

  int level_stride(const Buffer& local) const { return local.is_profile || has_levels_adjacent ? 1 : pitch; }
  int column_stride(const Buffer& local) const { return local.is_profile ? 0 : has_levels_adjacent ? pitch : 1; }
  /// For slots that have so many levels.
  std::int64_t bytes_per_column(std::int64_t height) const {
    std::int64_t bytes = 0;
    for (const Slot& slot : slots) bytes += slot.is_profile ? 0 : height * size_of(slot.dtype);
    return bytes;
  }
};

/// The part of a kernel that reduces along an axis. It takes the axis in aligned steps, reduces each by itself, and
/// combines the steps on a stack, as a binary counter carries. That gives the same tree for every size of step.
struct Fold {
  int axis = 0;
  /// The indices in a step. On a GPU, a team of `block[axis]` threads shares it.
  int step = 1;
  /// Each result covers this many indices, from the kernel's `origin` on.
  std::int64_t span = 0;
  /// Where the results lie along the axis, if their buffers have it.
  Interval results{0, 1};
  /// The values that the stack can hold.
  int depth = 1;
  /// On a CPU, the elements in a row of local memory.
  int pitch = 0;
};

/// The part of a GPU's point kernel on a mesh that goes through the levels.
struct March {
  int dim = 0;
  /// A thread takes this many tiles, a block apart. Without a loop it is 1.
  int steps = 1;
  bool has_loop = false;
};

struct Kernel {
  DimSet dims{};
  Box box{};
  /// The dimensions that are spread over threads, fastest in memory first. A column's axis is not among them.
  std::vector<int> order{};
  std::vector<Phase> phases{};
  std::optional<Columns> columns{};
  std::optional<Fold> fold{};
  std::optional<March> march{};

  // By dimension. Tiles start at `origin`, which may lie before the box so that accesses are aligned.
  std::vector<int> tile{}, block{};
  std::vector<std::int64_t> origin{};
  /// If not 0, blocks run through the third dimension for this many along the second, to find their halo in L2.
  std::int64_t panel = 0;
  /// Inputs that have the second dimension fastest, and that a block or task turns round in its local memory.
  std::vector<int> turned{};
  /// The feeds that it reads itself: into registers on a GPU, and into local memory on a CPU. It has one dimension.
  std::vector<int> fed{};
  int threads = 1;
  /// What the code is compiled for. In a shape-generic kernel it does not depend on the shape.
  int max_threads = 1;
  /// How many blocks must fit a multiprocessor, which bounds the registers of a thread. 0 leaves that to the compiler.
  int min_blocks = 0;
  /// Whether a GPU may load or store several elements at once.
  bool has_wide_accesses = true;

  /// Shared memory per block, or a CPU thread's own memory.
  std::int64_t local_bytes = 0;
  /// The share of its greatest possible shared memory that a multiprocessor should provide.
  int shared_percent = 100;

  /// On a CPU: the vector width along `order[0]`, and whether outputs bypass the cache.
  int lanes = 1;
  bool streams_stores = false;
  /// On a mesh, a CPU's task finds what is the same on all levels once. It has this many bytes for each vector's.
  std::int64_t kept_bytes = 0;

  std::int64_t tiles_along(int dim) const { return (box[dim].end - origin[dim] + tile[dim] - 1) / tile[dim]; }
  /// The row length in local memory of a turned input, which is odd so that a column lies in different banks.
  int turned_pitch() const { return block[order[1]] * tile[order[1]] | 1; }
  std::int64_t turned_bytes(DType dtype) const {
    return (std::int64_t{block[order[0]]} * tile[order[0]] * turned_pitch() * size_of(dtype) + 7) / 8 * 8;
  }
  bool is_turned(int buffer) const { return std::ranges::count(turned, buffer) > 0; }
  bool has_patch(int buffer) const { return columns && columns->patches.contains(buffer); }
  bool is_fed(int buffer) const { return std::ranges::count(fed, buffer) > 0; }
  std::int64_t tiles_in_block(int dim) const {
    return std::int64_t{block[dim]} * (march && march->dim == dim ? march->steps : 1);
  }
  std::int64_t blocks_along(int dim) const {
    return (tiles_along(dim) + tiles_in_block(dim) - 1) / tiles_in_block(dim);
  }
};

struct Plan {
  /// The arguments come first.
  std::vector<Buffer> buffers;
  std::vector<Kernel> kernels;
  std::int64_t scratch_bytes = 0;
  /// By node: it depends on literals and number arguments alone, so the host computes it once per call.
  std::vector<bool> is_number;
  /// By node: it is a region. Those are index arithmetic that the passes do not follow, so none may be stored.
  std::vector<bool> is_region;
  /// By argument: the node that reads it, or -1.
  std::vector<NodeId> argument_nodes;
  /// The graph's.
  DimSet element_dims;
  /// Pairs of tables, by argument, such that the second has two slots and one of them always leads back: a vertex is an
  /// end of each of its edges. Only the other end then has to be gathered.
  std::set<std::pair<graph::Value, graph::Value>> reversals;

  /// The feeds that are written to scratch memory before the first kernel. Their buffers have that role.
  std::vector<int> written_feeds;
  /// On a GPU, what the readers of the other feeds are compiled for.
  int feed_rows = 0, feed_run = 0, feed_warps = 0;

  /// The code is to serve many shapes, so no choice that shows in it may depend on a size. Each shape still gets a plan
  /// of its own, and plans share a compiled kernel only if their source is the same.
  bool is_generic = false;
  /// Nor may one depend on how arrays compare, which is a matter of chance if their sizes vary independently.
  bool is_wary = false;
  bool shares_strides = true;

  /// A size for choices that show in the code.
  std::int64_t planned_size(Interval range) const { return is_generic ? 512 : range.size(); }
  double planned_volume(const Box& box, DimSet dims) const {
    return volume(is_generic ? Box(box.size(), {0, planned_size({})}) : box, dims);
  }

  int add(Buffer buffer) {
    buffers.push_back(std::move(buffer));
    return static_cast<int>(buffers.size()) - 1;
  }
};

}  // namespace squall::schedule
