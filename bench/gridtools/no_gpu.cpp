#include "peer.hpp"

std::vector<gridtools_peer::Variant> gridtools_peer::gpu_variants() { return {}; }
std::vector<gridtools_peer::MeshVariant> gridtools_peer::gpu_mesh_variants() { return {}; }
