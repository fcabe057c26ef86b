#include "nufft/costs.hpp"

#include <bit>

namespace squall::nufft {
namespace {

double cpu_point_cost(const Layout& layout, bool spreads) {
  const int width = layout.window->width;
  const double row_vectors = std::ceil(width * layout.cell_bytes() / 32.0);
  return row_vectors *
         (std::pow(width, layout.dims - 1) * (spreads ? 0.3 : 0.17) + layout.dims * terms_for(width) * 0.1);
}

double gpu_point_cost(const Layout& layout, bool spreads) {
  const double width = layout.window->width, words = layout.is_single ? 1 : 2;
  if (layout.dims == 1) return 0.001 * width * words;
  if (!spreads && layout.interpolates_by_products) return 0.03 * (width + 4);
  if (!spreads) return 5e-4 * words * std::pow(width, layout.dims);
  if (layout.dims == 2) return 0.003 * words * (15 + width) / 16 * (width + 2);
  const double visits = (7 + width) * (7 + width) / 64;
  return (layout.spreads_by_products ? 0.0035 : 0.007) * words * visits * (width + 4);
}

}  // namespace

double exchange_cost(const Machine& machine, const Layout& layout, std::int64_t points, bool spreads) {
  const auto bytes = static_cast<double>(layout.grid_bytes());
  const double per_point = machine.is_gpu ? gpu_point_cost(layout, spreads) : cpu_point_cost(layout, spreads);
  return static_cast<double>(points) * per_point + bytes * (machine.is_gpu ? 4e-4 : 0.15);
}

double fft_cost(const Machine& machine, const Layout& layout, const Sizes& modes) {
  auto bytes = static_cast<double>(layout.grid_bytes());
  double cost = 0;
  if (machine.is_gpu && !has_pruned_fft(layout.grid)) {
    for (int axis = 0; axis < layout.dims; ++axis)
      cost += bytes * (std::has_single_bit<unsigned long>(layout.grid.size[axis]) ? 1e-3 : 1.4e-3) *
              (layout.dims == 1 ? 2 : 1);
    return cost;
  }
  for (int axis = 0; axis < layout.dims; ++axis) {
    const auto length = static_cast<double>(layout.grid.size[axis]);
    cost += bytes * (machine.is_gpu ? 7e-4 : 0.02 * std::log2(length));
    bytes *= static_cast<double>(modes[axis]) / length;
  }
  return cost;
}

}  // namespace squall::nufft
