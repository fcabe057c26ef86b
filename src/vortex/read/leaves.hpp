// Decodes columns, a leaf at a time.
#pragma once

#include "vortex/decode/decoder.hpp"
#include "vortex/read/chunks.hpp"

namespace squall::vortex {

/// Leaves with offsets stay on the host. The others are decoded on `device`, which is waited for.
std::vector<Data> read_leaves(const Contents& contents, std::span<const Leaf> leaves, Device device, Budget& budget);

/// Something inside the type of a layout.
struct Part {
  Path path;
  /// For errors.
  std::string name;
};

/// The same for whole parts, put together from their leaves. One with offsets anywhere stays on the host.
std::vector<Data> read_parts(const Contents& contents, const Layout& root, const std::vector<Part>& parts,
                             std::span<const Rows> ranges, Device device, Budget& budget);

/// Moves a lowered chunk's steps into jobs. Those for its validity say true if it has none.
void add_value_jobs(std::vector<Job>& jobs, Chunk& chunk, int origin);
void add_validity_jobs(std::vector<Job>& jobs, Chunk& chunk, int origin);

}  // namespace squall::vortex
