// The passes that spread a kernel over threads.
#pragma once

#include "schedule/phases.hpp"

namespace squall::schedule {

inline constexpr int warp_size = 32;
inline constexpr int registers_per_multiprocessor = 64 << 10;

/// The fewest columns in a GPU's block. These fill a sector of memory in f32.
inline constexpr int min_block_columns = 8;
/// A heavy kernel takes narrower blocks still, before its slots leave the chip.
inline constexpr int min_heavy_block_columns = 2;

/// Chooses how a stage with scans uses shared memory, by ordering it in each style.
ColumnStyle choose_gpu_style(const Problem& problem, const Target& target, const Stage& stage, bool is_heavy,
                             const std::map<NodeId, int>& globals, Plan& plan);

void shape_gpu_points(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                      Kernel& kernel);
void shape_gpu_columns(const Problem& problem, const Target& target, const Choices& choices, Plan& plan, Kernel& kernel,
                       Columns& columns);
void shape_for_cpu(const Problem& problem, const Target& target, const Choices& choices, Plan& plan, Kernel& kernel);

/// Has the compiler give each thread of a GPU's point kernel at most so many registers.
void bound_registers(Kernel& kernel, int registers);

/// Chooses the dimension that a CPU kernel's vectors lie along, which becomes its first, and their width. Returns the
/// size of its widest value.
int choose_lanes(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                 Kernel& kernel);
/// The size of equal blocks of at most `most` that cover `count`, in whole steps.
int equal_blocks(std::int64_t count, std::int64_t most, std::int64_t step = 1);

/// The dimension that a large input of a point kernel has fastest, if the output has another; else -1.
int crossing_dim(const Plan& plan, const Kernel& kernel);
/// The inputs that have that dimension fastest, and are read only at the point that is computed.
std::vector<int> turnable_inputs(const Plan& plan, const Kernel& kernel, int crossing);

/// Where each slot starts in local memory; the last entry is where they end.
std::vector<std::int64_t> slot_offsets(const Columns& columns);

/// Whether a GPU's column kernel is heavy, and has the registers to ask for its inputs early. With fewer, or in f64,
/// that is slower.
bool works_ahead(const Kernel& kernel, const Columns& columns);

/// How many columns a GPU kernel counts along its first dimension: whole blocks, if that wastes little.
std::int64_t padded_row(const Plan& plan, const Kernel& kernel, const Columns& columns);
/// How many blocks of columns a GPU kernel has.
std::int64_t column_groups(const Plan& plan, const Kernel& kernel, const Columns& columns);

/// The buffers in device memory that a phase reads or writes.
std::vector<int> global_buffers(const Plan& plan, const Phase& phase);

/// Whether most large buffers of a phase have their levels side by side in memory.
bool has_levels_fastest(const Plan& plan, const Phase& phase, int axis);

/// How far apart the points lie that a kernel reads from one buffer, at most.
std::int64_t halo_along(const Plan& plan, const Kernel& kernel, int dim);

/// Sets the entries of `sizes` that `forced` gives for the kernel's fastest dimensions.
void force_sizes(const Kernel& kernel, const std::vector<int>& forced, std::vector<int>& sizes);

struct TileLimits {
  int max_loaded_words;
  int max_written_words;
  int max_cost;
  /// A load of one word counts as this many additions.
  double word_cost;
  /// The share of the cost per point that a doubling must save.
  double min_saving;
};
/// Doubles a point kernel's tile along `dims` for as long as neighbours share enough, within the limits.
void grow_tile(const Problem& problem, const Plan& plan, Kernel& kernel, std::span<const int> dims, TileLimits limits);

/// The most that a CPU needs to keep one value of a vector, with the places of its lanes if it is a neighbour.
inline constexpr std::int64_t bytes_per_kept_value = 256;
/// A row of a CPU's task has at most so many stretches of vectors.
inline constexpr int max_stretches = 4;

/// On a mesh, a thread takes one element with all its components, and keeps its neighbours' indices while it marches
/// through the levels.
void shape_gpu_gathers(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                       Kernel& kernel);
/// The same on a CPU, where a task keeps the indices of a row of elements.
void shape_cpu_gathers(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                       Kernel& kernel);

}  // namespace squall::schedule
