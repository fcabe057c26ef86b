#include <gridtools/stencil/cpu_ifirst.hpp>
#include <gridtools/stencil/cpu_kfirst.hpp>
#include <gridtools/storage/cpu_ifirst.hpp>
#include <gridtools/storage/cpu_kfirst.hpp>

#include "variants.hpp"

std::vector<gridtools_peer::Variant> gridtools_peer::cpu_variants() {
  namespace storage = gridtools::storage;
  return {GRIDTOOLS_VARIANT("hdiff", "cpu_ifirst, fused", cpu_ifirst<>, storage::cpu_ifirst, hdiff_fused),
          GRIDTOOLS_VARIANT("hdiff", "cpu_ifirst, staged", cpu_ifirst<>, storage::cpu_ifirst, hdiff_staged),
          GRIDTOOLS_VARIANT("hdiff", "cpu_kfirst, fused", cpu_kfirst<>, storage::cpu_kfirst, hdiff_fused),
          GRIDTOOLS_VARIANT("hdiff", "cpu_kfirst, staged", cpu_kfirst<>, storage::cpu_kfirst, hdiff_staged),
          GRIDTOOLS_VARIANT("vadv", "cpu_ifirst", cpu_ifirst<>, storage::cpu_ifirst, vadv),
          GRIDTOOLS_VARIANT("vadv", "cpu_kfirst", cpu_kfirst<>, storage::cpu_kfirst, vadv),
          GRIDTOOLS_VARIANT("tridiagonal", "cpu_ifirst", cpu_ifirst<>, storage::cpu_ifirst, tridiagonal),
          GRIDTOOLS_VARIANT("tridiagonal", "cpu_kfirst", cpu_kfirst<>, storage::cpu_kfirst, tridiagonal)};
}
