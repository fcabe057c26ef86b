// Chooses windows and grids from sizes alone, never by timing, so that a plan's bits are the same on every run.
#pragma once

#include <functional>

#include "nufft/request.hpp"
#include "nufft/window.hpp"

namespace squall::nufft {

/// What the choice needs to know of a device.
struct Machine {
  bool is_gpu = false;
  bool has_tf32_products = false, has_f64_products = false;
  int multiprocessors = 1;
  std::int64_t shared_bytes = 0, l2_bytes = 0, memory_bytes = 0;
};

Machine machine_of(Device device);

/// A grid, and how points meet it.
struct Layout {
  int dims = 0;
  bool is_single = false;
  const Window* window = nullptr;
  Grid grid;
  /// On a GPU.
  bool spreads_by_products = false, interpolates_by_products = false, is_compact = false;

  int cell_bytes() const { return is_single ? 8 : 16; }
  std::int64_t grid_bytes() const { return grid.cells() * cell_bytes(); }
};

/// For types 1 and 2. Throws Refusal if an explicit upsampling cannot meet the tolerance, and TooLarge.
Layout choose_layout(const Request& request, const Machine& machine, std::int64_t points);

/// Throws as the above would on any device.
void check_upsampling(const Request& request);

/// Type 3 spreads its sources onto the outer grid, whose cells are then the modes of a type 2.
struct NestedLayouts {
  Layout outer, inner;
};

/// `products` has, by axis, the half-width of the sources' range times that of the frequencies'.
NestedLayouts choose_nested_layouts(const Request& request, const Machine& machine,
                                    const std::array<double, 3>& products, std::int64_t sources,
                                    std::int64_t frequencies);

/// A grid for FFTs alone, of at least these sizes.
Layout layout_for_fft(const Request& request, const Machine& machine, const Sizes& least);

/// Whether a GPU's lines of this grid fit in shared memory, which pruned FFTs need.
bool has_pruned_fft(const Machine& machine, const Layout& layout);

/// How many vectors are on grids at once.
int vectors_in_flight(const Request& request, const Machine& machine, std::int64_t grid_bytes);

}  // namespace squall::nufft
