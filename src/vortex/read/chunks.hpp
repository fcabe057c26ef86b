// Brings pieces to a device, and turns them into steps.
#pragma once

#include <functional>

#include "squall/runtime/stream.hpp"
#include "vortex/decode/data.hpp"
#include "vortex/read/pieces.hpp"

namespace squall::vortex {

/// A piece on its way through a read.
struct Chunk {
  const Leaf* leaf = nullptr;
  const Piece* piece = nullptr;
  /// The decoded values of all of the leaf's dictionaries, on the device.
  const Data* dictionaries = nullptr;
  Cascade cascade{};
};

/// The chunks of one layout, which is fetched once for all of them.
using Fetch = std::vector<Chunk*>;

std::vector<Fetch> group_by_layout(std::vector<Chunk>& chunks);

/// A layout as one array, and the bytes that this points into.
struct Fetched {
  Node node{};
  std::vector<HeldBytes> held{};
};

Fetched fetch_node(const Contents& contents, const Layout& layout);

/// Runs `work`, and names the chunk in a FileError from it.
void at_chunk(const Chunk& chunk, const std::function<void()>& work);

/// All rows of a chunk's array, or of the part of it that its path leads to. Codes stay codes.
Data decode_chunk(const Chunk& chunk, const Node& node, Budget& budget);

/// Sets the cascade of each chunk, to be run on the CPU while the result lives.
Fetched lower_on_host(const Contents& contents, const Fetch& fetch, Budget& budget);

/// The same for a GPU. Threads read into pinned memory, from which `uploads` copies while they read on.
/// Work that follows `use` of the result finds the bytes there. The caller's thread stops reading once, for `meanwhile`.
Buffer lower_on_gpu(const Contents& contents, std::span<const Fetch> fetches, const Stream& uploads, Budget& budget,
 std::function<void()> meanwhile = {});

}  // namespace squall::vortex
