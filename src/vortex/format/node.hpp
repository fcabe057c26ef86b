// The tree of encodings that a segment holds.
#pragma once

#include <memory>
#include <vector>

#include "vortex/format/contents.hpp"
#include "vortex/format/message.hpp"

namespace squall::vortex {

/// Each is followed by the children that it always has, in order.
enum class Encoding : std::uint8_t {
  primitive,
  bits,
  bytebool,
  decimal,
  null,
  constant,
  masked,     // data
  extension,  // storage
  structure,  // fields
  chunked,    // chunks
  bitpacked,
  frame_of_reference,  // encoded
  zigzag,              // encoded
  sequence,
  delta,       // bases, deltas
  dictionary,  // codes, values
  run_end,     // ends, values
  sparse,
  rle,             // values, indices, starts
  alp,             // encoded
  alp_rd,          // left, right
  decimal_parts,   // integers
  datetime_parts,  // days, seconds, subseconds
  varbin,          // offsets
  views,
  fsst,        // lengths, offsets; or codes, lengths in old files
  onpair,      // token offsets, codes, code offsets, lengths
  list,        // elements, offsets
  list_view,   // elements, offsets, sizes
  fixed_list,  // elements
  zstd,
  /// An error only once it is decoded.
  unsupported,
};

struct Patches;

/// An encoded array. Its counts, types and buffer sizes have been checked, but not the values in its buffers.
struct Node {
  Encoding encoding = Encoding::unsupported;
  std::string_view id{};
  const Type* type = nullptr;
  std::int64_t rows = 0;
  std::vector<Bytes> buffers{};
  std::vector<Node> children{};
  std::shared_ptr<const Node> validity{};
  std::shared_ptr<const Patches> patches{};
  /// How many stored rows come before row 0.
  std::int64_t offset = 0;
  /// Those of a packed value, of the right part in ALP-RD, or of a stored decimal.
  int bits = 0;
  /// The reference; a sequence's base and step; ALP's e and f; ALP-RD's dictionary; or the sizes of zstd's frames.
  std::vector<std::uint64_t> numbers{};
};

/// Row `indices[k] - offset` is `values[k]`.
struct Patches {
  Node indices, values;
  std::int64_t offset = 0;
};

/// The array in a flat layout. It points into `segment`, and into `contents`.
Node parse_segment(const Contents& contents, const Layout& flat, Bytes segment);

/// Throws the FileError that names an encoding or layout that cannot be decoded.
[[noreturn]] void refuse_unsupported(const Node& node);

/// For how many `holds`, of the node and those below it.
std::int64_t count_nodes(const Node& node, bool (*holds)(const Node&));

/// Such as "alp(for(bitpacked))". Validity, patches and widths are left out.
std::string describe(const Node& node);

inline constexpr int max_alp_exponent_f32 = 10, max_alp_exponent_f64 = 23;

}  // namespace squall::vortex
