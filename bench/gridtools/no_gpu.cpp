#include "peer.hpp"

std::vector<gridtools_peer::Variant> gridtools_peer::gpu_variants() { return {}; }
