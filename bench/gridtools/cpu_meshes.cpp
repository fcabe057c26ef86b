#include <gridtools/fn/backend/naive.hpp>
#include <gridtools/storage/cpu_ifirst.hpp>
#include <gridtools/storage/cpu_kfirst.hpp>

#include "nabla.hpp"

// fn has one back end for CPUs.
std::vector<gridtools_peer::MeshVariant> gridtools_peer::cpu_mesh_variants() {
  using fn::backend::naive;
  namespace storage = gridtools::storage;
  return {{"GridTools cpu_ifirst, fused", prepare_nabla<naive, storage::cpu_ifirst, true>},
          {"GridTools cpu_ifirst, staged", prepare_nabla<naive, storage::cpu_ifirst, false>},
          {"GridTools cpu_kfirst, fused", prepare_nabla<naive, storage::cpu_kfirst, true>}};
}
