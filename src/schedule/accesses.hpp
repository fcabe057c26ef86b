// Which loads and stores of a GPU kernel can cover several elements.
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// A buffer's rows allow accesses of `width` elements along `dim`, at the indices `start + n * width`.
struct Alignment {
  int dim = -1;
  int width = 1;
  std::int64_t start = 0;
};
Alignment alignment_of(const Plan& plan, const Kernel& kernel, int buffer);

/// How many elements one access along `dim` can cover, in most of the buffers that have it fastest.
int vector_width(const Plan& plan, const Kernel& kernel, int dim);

/// An index along `dim` at which the first such buffer is aligned.
std::int64_t aligned_index(const Plan& plan, const Kernel& kernel, int dim);
/// Starts the kernel's tiles at such an index, along one dimension or along all.
void align_origin(const Plan& plan, Kernel& kernel, int dim);
void align_origins(const Plan& plan, Kernel& kernel);

/// Whether every buffer allows the widest accesses from the kernel's origin on. Shape-generic kernels are made for that
/// case and for no alignment at all, and not for the many between.
bool is_all_aligned(const Plan& plan, const Kernel& kernel, std::span<const int> dims);

}  // namespace squall::schedule
