// Brings pieces to a device, and turns them into steps.
#pragma once

#include <functional>
#include <map>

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

/// Segments that are held at once must fit in their file, or a short one could name the same bytes without end.
void check_sum_of_segments(const Contents& contents, std::int64_t bytes);

Fetched fetch_node(const Contents& contents, const Layout& layout);

/// Runs `work`, and names the chunk in a FileError from it.
void at_chunk(const Chunk& chunk, const std::function<void()>& work);

/// Some encodings do not keep the fields of a structure apart. The chunks of all its fields then share one decoding.
using DecodedNodes = std::map<const Node*, Data>;

/// All rows of a chunk's array, or of the part of it that its path leads to. Codes stay codes.
Data decode_chunk(const Chunk& chunk, const Node& node, Budget& budget, DecodedNodes* known = nullptr);

/// Sets the cascade of each chunk, to be run on the CPU while the result lives.
Fetched lower_on_host(const Contents& contents, const Fetch& fetch, Budget& budget);

/// The same for a GPU. Threads read into pinned memory, from which `uploads` copies while they read on.
/// Work that follows `use` of the result finds the bytes there. The caller's thread stops reading once, for
/// `meanwhile`.
Buffer lower_on_gpu(const Contents& contents, std::span<const Fetch> fetches, const Stream& uploads, Budget& budget,
                    std::function<void()> meanwhile = {});

}  // namespace squall::vortex
