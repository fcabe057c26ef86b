#include "nufft/costs.hpp"

#include <bit>

#include "nufft/lengths.hpp"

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
  if (layout.dims == 1) return (spreads ? 0.0018 : 0.0003) * width * words;
  if (!spreads && layout.interpolates_by_products) return 0.027 * (width + 4);
  if (!spreads) return 3.6e-4 * words * std::pow(width, layout.dims);
  if (layout.dims == 2) return 0.003 * words * (15 + width) / 16 * (width + 2);
  const double visits = (7 + width) * (7 + width) / 64;
  return (layout.spreads_by_products ? 0.0018 + 0.002 * words : 0.005 * words) * visits * (width + 4);
}

/// For each byte, along one axis.
double pruned_pass_cost(const Machine& machine, const Layout& layout, long length) {
  if (!machine.is_gpu) return 0.02 * std::log2(length);
  const auto stages = static_cast<double>(radices_of(static_cast<int>(length)).size());
  const bool is_alone_on_multiprocessor = length * 64 > machine.shared_bytes;
  return (layout.is_single ? 2e-4 * stages : 2e-4 + 1.4e-4 * stages) * (is_alone_on_multiprocessor ? 1.6 : 1);
}

}  // namespace

double exchange_cost(const Machine& machine, const Layout& layout, std::int64_t points, bool spreads) {
  const auto bytes = static_cast<double>(layout.grid_bytes());
  const double per_point = machine.is_gpu ? gpu_point_cost(layout, spreads) : cpu_point_cost(layout, spreads);
  return static_cast<double>(points) * per_point + bytes * (machine.is_gpu ? 5e-4 : 0.15);
}

double fft_cost(const Machine& machine, const Layout& layout, const Sizes& modes) {
  auto bytes = static_cast<double>(layout.grid_bytes());
  double cost = 0;
  if (machine.is_gpu && !has_pruned_fft(machine, layout)) {
    for (int axis = 0; axis < layout.dims; ++axis)
      cost += bytes * (std::has_single_bit<unsigned long>(layout.grid.size[axis]) ? 1e-3 : 1.4e-3) *
              (layout.dims == 1 ? 2 : 1);
    return cost;
  }
  for (int axis = 0; axis < layout.dims; ++axis) {
    const auto length = static_cast<double>(layout.grid.size[axis]);
    cost += bytes * pruned_pass_cost(machine, layout, layout.grid.size[axis]);
    bytes *= static_cast<double>(modes[axis]) / length;
  }
  return cost;
}

}  // namespace squall::nufft
