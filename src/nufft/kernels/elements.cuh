// Kernels with a thread for each element.

#define ELEMENT_KERNEL(name, Operation)                                       \
  KERNEL(element_threads) name(const Operation operation, const long count) { \
    if (thread_number() < count) operation.at<Real>(thread_number());         \
  }

ELEMENT_KERNEL(fill_corrections, FillCorrections)
ELEMENT_KERNEL(fill_factors, FillFactors)
ELEMENT_KERNEL(repack, Repack)
ELEMENT_KERNEL(fold, Fold)
ELEMENT_KERNEL(unfold, Unfold)
ELEMENT_KERNEL(filter, Filter)
ELEMENT_KERNEL(keep_real_parts, KeepRealParts)

/// For each mode.
KERNEL(element_threads) crop(const Resample a, const long count) {
  if (thread_number() >= count) return;
  Digits digits{thread_number()};
  long bin[3] = {};
  Real correction = 1;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if (a.grid.size[axis] == 1) continue;
    const long slot = digits.take(a.modes[axis].count);
    bin[axis] = a.modes[axis].bin_of(slot, a.grid.size[axis], a.sign);
    correction *= a.modes[axis].correction<Real>(slot);
  }
  const long row = (digits.rest * a.grid.size[2] + bin[2]) * a.grid.size[1] + bin[1];
  static_cast<Cell*>(a.values)[thread_number()] = static_cast<Cell*>(a.grids)[row * a.grid.pitch + bin[0]] * correction;
}

/// For each cell.
KERNEL(element_threads) pad(const Resample a, const long count) {
  if (thread_number() >= count) return;
  Digits digits{thread_number()};
  long index = 0, stride = 1;
  Real correction = 1;
  bool is_mode = true;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if (a.grid.size[axis] == 1 || !is_mode) continue;
    const long bin = digits.take(axis == 0 ? a.grid.pitch : a.grid.size[axis]);
    const long slot = bin < a.grid.size[axis] ? a.modes[axis].slot_of(bin, a.grid.size[axis], a.sign) : -1;
    is_mode = slot >= 0;
    if (is_mode) correction *= a.modes[axis].correction<Real>(slot);
    index += slot * stride;
    stride *= a.modes[axis].count;
  }
  static_cast<Cell*>(a.grids)[thread_number()] =
      is_mode ? static_cast<Cell*>(a.values)[digits.rest * stride + index] * correction : Cell{};
}

/// A warp for each pair of bounds.
KERNEL(element_threads) find_extent(const FindExtent a) {
  const double infinity = __longlong_as_double(0x7ff0000000000000);
  double least = infinity, greatest = -infinity;
  for (long point = thread_number(); point < a.count; point += long(gridDim.x) * blockDim.x) {
    const double x = a.axis.value<Real>(point);
    least = is_finite(x) ? fmin(least, x) : -infinity, greatest = is_finite(x) ? fmax(greatest, x) : infinity;
  }
  for (int step = 1; step < 32; step *= 2) {
    least = fmin(least, __shfl_xor_sync(whole_warp, least, step));
    greatest = fmax(greatest, __shfl_xor_sync(whole_warp, greatest, step));
  }
  if (lane_number() == 0) a.bounds[thread_number() / 32 * 2] = least, a.bounds[thread_number() / 32 * 2 + 1] = greatest;
}
