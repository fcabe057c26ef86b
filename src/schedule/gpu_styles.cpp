// How a GPU's column kernel uses shared memory. The constants come from sweeps over the benchmark's column solves.
#include <array>

#include "schedule/shapes.hpp"
#include "schedule/slots.hpp"

namespace squall::schedule {
namespace {

/// Fewer columns on a multiprocessor cannot hide the latency of their sweeps.
constexpr int min_resident_columns = 96;

/// For heavy kernels that can have wide blocks, or that fit in no other way.
constexpr ColumnStyle lean_style{.staged = true, .has_profiles = true, .sweeps_abreast = 4};
/// For narrow blocks, from the fastest to the one with the fewest slots.
constexpr std::array narrow_styles{
    ColumnStyle{
        .staged = true, .slot_cost = 8, .split_cost = 16, .reload_cost = 32, .has_profiles = true, .sweeps_abreast = 4},
    ColumnStyle{.staged = true, .slot_cost = 6, .split_cost = 6, .has_profiles = true, .sweeps_abreast = 4},
    ColumnStyle{.staged = true, .slot_cost = 12, .has_profiles = true, .sweeps_abreast = 4}};

}  // namespace

ColumnStyle choose_gpu_style(const Problem& problem, const Target& target, const Stage& stage, bool is_heavy,
                             const std::map<NodeId, int>& globals, Plan& plan) {
  const int axis = problem.graph.nodes[stage.scans.front()].dim;
  bool levels_fastest = false;
  const auto bytes_in = [&](ColumnStyle style) {
    const std::size_t buffers = plan.buffers.size();
    Kernel kernel{.phases = order_phases(problem, stage, globals, style, plan)};
    Columns columns{.axis = axis};
    assign_slots(problem, kernel, columns, plan);
    for (const Phase& phase : kernel.phases) levels_fastest = levels_fastest || has_levels_fastest(plan, phase, axis);
    plan.buffers.resize(buffers);
    return columns.bytes_per_column(columns.planned_levels);
  };
  // Staged, many threads share the arithmetic of a column.
  if (is_heavy) {
    const auto fits = [&](std::int64_t bytes, int count) {
      return bytes * count <= target.shared_bytes_per_multiprocessor * 7 / 8;  // the rest is for padding and profiles
    };
    const std::int64_t lean = bytes_in(lean_style);
    if (fits(lean, 3 * 2 * min_block_columns)) return lean_style;
    for (const ColumnStyle& style : narrow_styles) {
      if (fits(bytes_in(style), min_block_columns)) return style;
    }
    if (fits(lean, 2 * min_heavy_block_columns)) return lean_style;
  }
  const std::int64_t roomy = target.shared_bytes_per_multiprocessor / min_resident_columns;
  const std::int64_t streamed = bytes_in({.staged = false, .keep_inputs = true});
  const std::int64_t staged = bytes_in({.staged = true, .keep_inputs = true});
  // A thread that walks its own column would waste most of each access if levels are fastest.
  const bool needs_staging =
      levels_fastest && bytes_in({.staged = true}) * 32 <= target.shared_bytes_per_multiprocessor;
  if (needs_staging || (staged <= streamed && staged <= roomy && staged > 0)) return {true, staged <= roomy};
  return {false, streamed <= roomy};
}

}  // namespace squall::schedule
