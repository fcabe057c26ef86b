// zstd is decoded on the host. Its frames hold only the rows that are not null.
#pragma once

#include "vortex/decode/buffer.hpp"
#include "vortex/format/node.hpp"

namespace squall::vortex {

/// The bytes of all frames.
Buffer decompress_frames(const Node& node, Budget& budget);

/// A value for every row.
Buffer decode_zstd_numbers(const Node& node, Budget& budget);

}  // namespace squall::vortex
