#include "schedule/feeds.hpp"

#include <fmt/format.h>

#include "core/shape.hpp"
#include "schedule/accesses.hpp"
#include "schedule/shapes.hpp"

namespace squall::schedule {
namespace {

using core::FeedReader;

/// NVRTC takes up to a third of a second for each, and a kernel needs the registers of the worst.
constexpr int most_variants_of_feed = 8, most_variants_of_kernel = 24;

/// A reduction over so few bytes is bound by instructions, of which longer stretches need fewer.
constexpr int most_bytes_of_long_row = 4;

bool reads(const Kernel& kernel, int feed) {
  return std::ranges::any_of(kernel.phases, [&](const Phase& phase) { return phase.reads.contains(feed); });
}

/// Empty if the kernel can read the feed itself.
std::string obstacle(const Problem& problem, const Target& target, const Kernel& kernel, int feed) {
  const graph::Layout& layout = problem.arguments[feed];
  if (kernel.columns) return "a kernel with a scan reads it";
  if (kernel.dims != layout.dims) return "a kernel with other dimensions reads it";
  const int dim = *layout.dims.begin();
  if (!kernel.phases.front().reads.at(feed).is_own_index(dim)) return "it is read at other rows than the one computed";
  if (kernel.box[dim].empty() || !layout.box[dim].contains(kernel.box[dim]))
    return "a kernel that computes rows beyond its own reads it";
  if (!target.is_gpu) return "";
  const FeedReader& reader = problem.feeds.at(feed);
  if (reader.type.empty()) return "it has no reader for a GPU";
  if (reader.variants > most_variants_of_feed)
    return fmt::format("its chunks would need {} variants of a kernel", reader.variants);
  int variants = reader.variants;
  for (const int other : kernel.fed) variants += problem.feeds.at(other).variants;
  return variants > most_variants_of_kernel ? "with the other columns, it would need too many variants of a kernel"
                                            : "";
}

/// A run is 16 bytes of the widest of the arrays that are read or written in rows.
void size_readers(const Problem& problem, const Choices& choices, Plan& plan) {
  int widest = 2, rows = 2 * FeedReader::least_rows, block_rows = FeedReader().most_block_rows;
  for (const Kernel& kernel : plan.kernels) {
    if (kernel.fed.empty()) continue;
    int row_bytes = 0;
    for (const int feed : kernel.fed) {
      const FeedReader& reader = problem.feeds.at(feed);
      rows = std::min(rows, reader.most_rows);
      block_rows = std::min(block_rows, reader.most_block_rows);
      row_bytes += size_of(problem.arguments[feed].dtype);
    }
    if (!choices.long_feeds.value_or(kernel.fold && row_bytes <= most_bytes_of_long_row)) rows = FeedReader::least_rows;
    for (const int buffer : global_buffers(plan, kernel.phases.front())) {
      const graph::Layout& layout = plan.buffers[buffer].layout;
      if (layout.dims == kernel.dims) widest = std::max(widest, size_of(layout.dtype));
    }
    plan.feed_rows = rows;
    plan.feed_run = graph::Layout::widest_access / widest;
    plan.feed_warps = block_rows / rows;
  }
}

}  // namespace

void place_feeds(const Problem& problem, const Target& target, const Choices& choices, Plan& plan) {
  for (const auto& entry : problem.feeds) {
    const int feed = entry.first;
    std::vector<Kernel*> readers;
    std::string reason;
    for (Kernel& kernel : plan.kernels) {
      if (!reads(kernel, feed)) continue;
      readers.push_back(&kernel);
      if (reason.empty())
        reason = choices.read_feeds == false ? "the schedule is forced" : obstacle(problem, target, kernel, feed);
    }
    if (reason.empty()) {
      for (Kernel* kernel : readers) kernel->fed.push_back(feed);
      continue;
    }
    plan.written_feeds.push_back(feed);
    plan.buffers[feed].role = Buffer::Role::scratch;
    plan.buffers[feed].reason =
        fmt::format("argument {} is decoded first, since {}", problem.graph.parameters[feed].name, reason);
  }
  if (target.is_gpu) size_readers(problem, choices, plan);
}

void shape_gpu_fed_points(const Choices& choices, const Plan& plan, Kernel& kernel) {
  const int dim = kernel.order.front();
  kernel.origin[dim] = core::round_down(kernel.box[dim].begin, plan.feed_rows);
  kernel.has_wide_accesses = !plan.is_generic || is_all_aligned(plan, kernel, kernel.order);
  kernel.tile[dim] = plan.feed_run;
  kernel.block[dim] = plan.feed_warps * plan.feed_rows / plan.feed_run;
  kernel.threads = kernel.max_threads = plan.feed_warps * warp_size;
  if (choices.registers) bound_registers(kernel, *choices.registers);
}

std::int64_t cpu_fed_bytes(const Kernel& kernel) {
  return core::round_up(std::int64_t{8} * (kernel.fold ? kernel.fold->step : kernel.block[kernel.order.front()]), 128);
}

}  // namespace squall::schedule
