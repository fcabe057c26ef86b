#include <gridtools/stencil/gpu.hpp>
#include <gridtools/stencil/gpu_horizontal.hpp>
#include <gridtools/storage/gpu.hpp>

#include "variants.hpp"

std::vector<gridtools_peer::Variant> gridtools_peer::gpu_variants() {
  using gridtools::int_t;
  using Storage = gridtools::storage::gpu;
  // The block shape that GridTools' own vertical advection benchmark takes.
  using Rows = gpu<gridtools::integral_constant<int_t, 256>, gridtools::integral_constant<int_t, 1>>;
  return {GRIDTOOLS_VARIANT("hdiff", "gpu_horizontal, fused", gpu_horizontal<>, Storage, hdiff_fused),
          GRIDTOOLS_VARIANT("hdiff", "gpu, fused", gpu<>, Storage, hdiff_fused),

          GRIDTOOLS_VARIANT("vadv", "gpu", Rows, Storage, vadv),
          GRIDTOOLS_VARIANT("tridiagonal", "gpu", Rows, Storage, tridiagonal)};
}
