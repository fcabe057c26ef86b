#include "schedule/accesses.hpp"

#include "core/shape.hpp"
#include "schedule/memory.hpp"
#include "schedule/shapes.hpp"

namespace squall::schedule {
namespace {

using graph::Layout;

/// Wider tiles of narrow elements would need too many registers.
constexpr int max_width = 8;

int widest_for(DType dtype) { return std::min(max_width, Layout::widest_access / size_of(dtype)); }

/// The buffers that have `dim` fastest, outputs first. A fold's few results do not count.
std::vector<int> buffers_along(const Plan& plan, const Kernel& kernel, int dim) {
  const Phase& phase = kernel.phases.front();
  std::vector<int> buffers = global_buffers(plan, phase);
  std::erase_if(buffers, [&](int buffer) {
    const Layout& layout = plan.buffers[buffer].layout;
    return !layout.dims.has(dim) || fastest_first(plan, layout).front() != dim ||
           (kernel.fold && !phase.reads.contains(buffer));
  });
  return buffers;
}

int widest_along(const Plan& plan, const std::vector<int>& buffers) {
  int width = buffers.empty() ? 1 : max_width;
  for (const int buffer : buffers) width = std::min(width, widest_for(plan.buffers[buffer].layout.dtype));
  return width;
}

}  // namespace

Alignment alignment_of(const Plan& plan, const Kernel& kernel, int buffer) {
  const Layout& layout = plan.buffers[buffer].layout;
  if (layout.dims.empty() || !kernel.has_wide_accesses) return {};
  const int dim = fastest_first(plan, layout).front();
  if (!kernel.dims.has(dim) || layout.strides[dim] != 1) return {};
  std::int64_t divisors = widest_for(layout.dtype);
  for (const int other : layout.dims.without(dim)) {
    if (plan.is_generic || layout.box[other].size() > 1) divisors |= layout.strides[other];
  }
  return {dim, static_cast<int>(divisors & -divisors),
          layout.box[dim].begin - layout.misalignment / size_of(layout.dtype)};
}

int vector_width(const Plan& plan, const Kernel& kernel, int dim) {
  const std::vector<int> buffers = buffers_along(plan, kernel, dim);
  int width = widest_along(plan, buffers);
  const auto allows = [&](int buffer) { return alignment_of(plan, kernel, buffer).width >= width; };
  while (width > 1 && (width > plan.planned_size(kernel.box[dim]) ||
                       2 * std::ranges::count_if(buffers, allows) <= std::ssize(buffers))) {
    width /= 2;
  }
  return width;
}

std::int64_t aligned_index(const Plan& plan, const Kernel& kernel, int dim) {
  for (const int buffer : buffers_along(plan, kernel, dim)) {
    if (const Alignment alignment = alignment_of(plan, kernel, buffer); alignment.width > 1) return alignment.start;
  }
  return kernel.box[dim].begin;
}

void align_origin(const Plan& plan, Kernel& kernel, int dim) {
  const std::int64_t begin = kernel.box[dim].begin;
  kernel.origin[dim] = begin - core::modulo(begin - aligned_index(plan, kernel, dim), kernel.tile[dim]);
}

void align_origins(const Plan& plan, Kernel& kernel) {
  for (const int dim : kernel.order) align_origin(plan, kernel, dim);
}

bool is_all_aligned(const Plan& plan, const Kernel& kernel, std::span<const int> dims) {
  if (plan.is_wary) return false;
  for (const int dim : dims) {
    const std::vector<int> buffers = buffers_along(plan, kernel, dim);
    const int wanted = widest_along(plan, buffers);
    for (const int buffer : buffers) {
      const Alignment alignment = alignment_of(plan, kernel, buffer);
      if (alignment.width < wanted || (alignment.start - kernel.origin[dim]) % wanted != 0) return false;
    }
  }
  return true;
}

}  // namespace squall::schedule
