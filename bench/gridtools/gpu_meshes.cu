#include <gridtools/fn/backend/gpu.hpp>
#include <gridtools/storage/gpu.hpp>

#include "nabla.hpp"

namespace gridtools_peer {

template <int Horizontal, int Vertical>
using Sizes = gridtools::meta::list<gridtools::meta::list<Slot<0>, Slot<Horizontal>>,
                                    gridtools::meta::list<Slot<1>, Slot<Vertical>>>;

std::vector<MeshVariant> gpu_mesh_variants() {
  using Storage = gridtools::storage::gpu;
  // The threads of a block and the levels of a thread: those that GridTools' own benchmark takes, and longer loops.
  using Usual = fn::backend::gpu<Sizes<32, 8>, Sizes<1, 5>>;
  using Long = fn::backend::gpu<Sizes<128, 1>, Sizes<1, 20>>;
  return {{"GridTools gpu, fused", prepare_nabla<Usual, Storage, true>},
          {"GridTools gpu, fused, 20 levels a thread", prepare_nabla<Long, Storage, true>},
          {"GridTools gpu, staged", prepare_nabla<Usual, Storage, false>}};
}

}  // namespace gridtools_peer
