#include "vortex/format/node.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/fork.hpp"
#include "core/shape.hpp"
#include "vortex/format/flat.hpp"
#include "vortex/format/ids.hpp"
#include "vortex/kernels/lanes.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using enum Encoding;

struct SegmentBuffers {
  std::vector<Bytes> all{};
  /// By all nodes so far. Each buffer belongs to one.
  std::size_t named = 0;
};

/// Reads one node, and makes readers for its children as it comes to know their types and lengths.
class NodeReader {
 public:
  NodeReader(const Contents& contents, SegmentBuffers& buffers, const wire::Node& stored, int depth)
      : contents_(contents), buffers_(buffers), stored_(stored), depth_(depth) {}

  Node read(const Type& type, std::int64_t rows) {
    check_depth(depth_, contents_.limits, "encodings");
    expect(stored_.id() < contents_.encodings.size(), "it names encoding {} of {}", stored_.id(),
           contents_.encodings.size());
    expect(rows <= most_rows, "{} rows are more than the 2^48 that are supported", rows);
    const std::string& id = contents_.encodings[stored_.id()];
    node_ = {type.kind == Kind::unsupported ? unsupported : encoding_of(id), id, &type, rows};
    if (node_.encoding == unsupported) return std::move(node_);
    located([&] { return id; },
            [&] {
              read_buffers();
              read_own();
              expect(next_child_ == count_of(stored_.children()), "it should have {} children, but has {}", next_child_,
                     count_of(stored_.children()));
            });
    return std::move(node_);
  }

 private:
  const Type& type() const { return *node_.type; }
  int width() const { return size_of(type().dtype); }
  std::size_t children_left() const { return count_of(stored_.children()) - next_child_; }

  void read_buffers() {
    buffers_.named += count_of(stored_.buffers());
    expect(buffers_.named <= buffers_.all.size(), "it has more buffers than its segment has left");
    for (std::size_t n = 0; n < count_of(stored_.buffers()); ++n) {
      const std::size_t index = stored_.buffers()->Get(n);
      expect(index < buffers_.all.size(), "it names buffer {} of {}", index, buffers_.all.size());
      node_.buffers.push_back(buffers_.all[index]);
    }
  }

  void expect_type(bool fits) const {
    if (!fits) throw FileError("it cannot hold " + type().describe());
  }
  void expect_integers() const {
    expect_type((type().kind == Kind::number || is_temporal(type())) && core::is_integer(type().dtype));
  }
  void expect_buffers(std::size_t count) const {
    expect(node_.buffers.size() == count, "it should have {} buffers, but has {}", count, node_.buffers.size());
  }
  /// Bitmaps and decimals may be longer than their rows need.
  void expect_buffer(std::int64_t bytes, bool may_be_longer = false) const {
    expect_buffers(1);
    const std::int64_t found = std::ssize(node_.buffers[0]);
    expect(found == bytes || (may_be_longer && found > bytes), "{} rows need {} bytes, but its buffer has {}",
           node_.rows, bytes, found);
  }

  Node next(const Type& own, std::int64_t rows) {
    expect(children_left() > 0, "it has only {} children", next_child_);
    return NodeReader(contents_, buffers_, *stored_.children()->Get(next_child_++), depth_ + 1).read(own, rows);
  }
  void child(const Type& own, std::int64_t rows) { node_.children.push_back(next(own, rows)); }
  void child(DType dtype, std::int64_t rows) { child(plain_type(dtype), rows); }
  void validity() {
    if (children_left() > 0) node_.validity = std::make_shared<Node>(next(plain_type(DType::boolean), node_.rows));
  }
  void patches(const Message& owner, int tag, const Type& own) {
    if (!owner.has(tag)) return;
    const Message message(owner.bytes(tag));
    const std::int64_t count = message.count(1, "the number of patches", node_.rows);
    Node indices = next(plain_type(message.ptype(3)), count);
    node_.patches = std::make_shared<Patches>(
        Patches{std::move(indices), next(own, count), message.count(2, "the patches' offset")});
    // Their index by blocks is not trusted. ALP-RD has one, and sparse has none, whatever the metadata says.
    const bool has_index = node_.encoding == alp_rd || (node_.encoding != sparse && message.has(5));
    if (has_index && children_left() > 0) ++next_child_;
  }

  void read_own() {
    const std::int64_t rows = node_.rows;
    const Message metadata(bytes_of(stored_.metadata()));
    switch (node_.encoding) {
      case primitive:
        expect_type(type().kind == Kind::number || is_temporal(type()));
        expect_buffer(rows * width());
        return validity();
      case bits:
        expect_type(type().kind == Kind::boolean);
        node_.offset = metadata.count(1, "the offset", 7);
        expect_buffer(rows > 0 ? core::divide_up(node_.offset + rows, 8) : 0, true);
        return validity();
      case bytebool:
        expect_type(type().kind == Kind::boolean);
        expect_buffer(rows);
        return validity();
      case decimal:
        expect_type(type().kind == Kind::decimal);
        node_.bits = 8 << metadata.count(1, "the type of its values", 5);
        expect_buffer(rows * node_.bits / 8, true);
        return validity();
      case null: return expect_type(type().kind == Kind::null);
      case constant: return expect_buffers(1);
      case masked: child(type(), rows); return validity();
      case extension: return child(type(), rows);
      case structure: return read_structure();
      case chunked: return read_chunked();
      case dictionary: child(metadata.ptype(2), rows); return child(type(), metadata.count(1, "the number of values"));
      case run_end: return read_run_end(metadata);
      case sparse:
        expect_buffers(1);
        expect(metadata.has(1), "it has no patches");
        return patches(metadata, 1, type());
      case rle: return read_rle(metadata);
      case alp:
      case alp_rd: return read_floats(metadata);
      case decimal_parts:
        expect_type(type().kind == Kind::decimal);
        (void)metadata.count(2, "the number of lower parts", 0);
        return child(metadata.ptype(1), rows);
      case datetime_parts:
        expect_type(type().kind == Kind::timestamp);
        for (const int tag : {1, 2, 3}) child(metadata.ptype(tag), rows);
        return;
      case varbin:
      case views:
      case fsst:
      case onpair: return read_text(metadata);
      case list:
      case list_view:
      case fixed_list: return read_list(metadata);
      case zstd: return read_zstd(metadata);
      default: return read_integers(metadata);
    }
  }

  void read_structure() {
    expect_type(type().kind == Kind::structure);
    if (type().is_nullable && children_left() > type().children.size()) validity();
    for (const Type& field : type().children) child(field, node_.rows);
  }

  void read_chunked() {
    const std::int64_t count = static_cast<std::int64_t>(children_left()) - 1;
    const Node offsets = next(plain_type(DType::u64), count + 1);
    expect(offsets.encoding == primitive, "its offsets are encoded as {}, which is not supported", offsets.id);
    const auto offset = [&](std::int64_t n) { return load<std::uint64_t>(offsets.buffers[0].data(), n); };
    expect(offset(count) - offset(0) == static_cast<std::uint64_t>(node_.rows), "its chunks do not have {} rows in all",
           node_.rows);
    for (std::int64_t n = 0; n < count; ++n) {
      expect(offset(n) <= offset(n + 1) && offset(n + 1) <= offset(count), "its offsets do not ascend");
      child(type(), static_cast<std::int64_t>(offset(n + 1) - offset(n)));
    }
  }

  void read_integers(const Message& message) {
    expect_integers();
    if (node_.encoding == zigzag) return child(unsigned_of(width()), node_.rows);
    if (node_.encoding == frame_of_reference) {
      node_.numbers = {read_scalar(bytes_of(stored_.metadata()), type())[0]};
      return child(type(), node_.rows);
    }
    if (node_.encoding == sequence) {
      node_.numbers = {read_scalar(message.bytes(1), type())[0], read_scalar(message.bytes(2), type())[0]};
      return;
    }
    node_.offset = message.count(2, "the offset", block_rows - 1);
    const std::int64_t stored_rows = core::round_up(node_.offset + node_.rows, block_rows);
    if (node_.encoding == bitpacked) {
      node_.bits = static_cast<int>(message.count(1, "the bit width", 8 * width()));
      expect_buffer(stored_rows / 8 * node_.bits);
      patches(message, 3, type());
      return validity();
    }
    const std::int64_t deltas = message.count(1, "the number of deltas");
    expect(deltas % block_rows == 0, "its last block is not padded, as before March 2026, which is not supported");
    expect(deltas >= stored_rows, "{} deltas are too few for {} rows", deltas, node_.offset + node_.rows);
    child(type(), deltas / (8 * width()));
    child(type(), deltas);
  }

  void read_run_end(const Message& message) {
    const std::int64_t runs = message.count(2, "the number of runs");
    expect(runs > 0 || node_.rows == 0, "it has no runs for {} rows", node_.rows);
    node_.offset = message.count(3, "the offset");
    child(message.ptype(1), runs);
    child(type(), runs);
  }

  void read_rle(const Message& message) {
    expect_type(type().kind == Kind::number || is_temporal(type()));
    node_.offset = message.count(6, "the offset", block_rows - 1);
    const std::int64_t indices = message.count(2, "the number of indices"), starts = message.count(4, "its blocks");
    const std::int64_t needed = node_.rows > 0 ? node_.offset + node_.rows : 0;
    expect(indices >= needed && starts * block_rows >= needed, "{} indices in {} blocks are too few for {} rows",
           indices, starts, needed);
    child(type(), message.count(1, "the number of values"));
    child(message.ptype(3), indices);
    child(message.ptype(5), starts);
  }

  void read_floats(const Message& message) {
    expect_type(type().dtype == DType::f32 || type().dtype == DType::f64);
    if (node_.encoding == alp) {
      const int most = width() == 4 ? max_alp_exponent_f32 : max_alp_exponent_f64;
      for (const int tag : {1, 2}) node_.numbers.push_back(message.count(tag, "an exponent", most));
      child(signed_of(width()), node_.rows);
      return patches(message, 3, type());
    }
    node_.bits = static_cast<int>(message.count(1, "the width of the right part", 8 * width() - 1));
    node_.numbers = message.all_numbers(3);
    node_.numbers.resize(message.count(2, "the size of its dictionary", std::min(std::ssize(node_.numbers), 8L)));
    child(message.ptype(4), node_.rows);
    child(unsigned_of(width()), node_.rows);
    patches(message, 5, plain_type(message.ptype(4)));
  }

  void read_text(const Message& message) {
    expect_type(is_text(type()));
    const std::int64_t rows = node_.rows;
    if (node_.encoding == views) {
      expect(!node_.buffers.empty() && std::ssize(node_.buffers.back()) == 16 * rows,
             "its last buffer should hold {} views", rows);
    } else if (node_.encoding == varbin) {
      expect_buffers(1);
      child(message.ptype(1), rows + 1);
    } else if (node_.encoding == onpair) {
      expect_buffers(1);
      child(message.ptype(5), message.count(3, "the number of tokens") + 1);
      child(message.ptype(6), message.count(4, "the number of codes"));
      child(message.ptype(7), rows + 1);
      child(message.ptype(1), rows);
    } else if (node_.buffers.size() == 2) {
      child(core::made_once([] { return Type{Kind::binary}; }), rows);
      return child(message.ptype(1), rows);
    } else {
      expect_buffers(3);
      child(message.ptype(1), rows);
      child(message.ptype(2), rows + 1);
    }
    validity();
  }

  void read_list(const Message& message) {
    expect_type(type().kind == (node_.encoding == fixed_list ? Kind::fixed_list : Kind::list));
    if (node_.encoding == fixed_list) {
      expect(type().size == 0 || node_.rows <= most_rows / type().size, "it has more than 2^48 elements");
      child(type().children[0], node_.rows * type().size);
    } else {
      child(type().children[0], message.count(1, "the number of elements"));
      child(message.ptype(2), node_.rows + (node_.encoding == list ? 1 : 0));
      if (node_.encoding == list_view) child(message.ptype(3), node_.rows);
    }
    validity();
  }

  /// The first buffer becomes the dictionary, which may be empty.
  void read_zstd(const Message& message) {
    expect_type(type().kind == Kind::number || is_temporal(type()) || is_text(type()));
    for (const Bytes frame : message.all_bytes(2)) node_.numbers.push_back(Message(frame).count(1, "a frame's size"));
    const bool has_dictionary = message.number(1) != 0;
    expect_buffers(node_.numbers.size() + (has_dictionary ? 1 : 0));
    if (!has_dictionary) node_.buffers.insert(node_.buffers.begin(), Bytes());
    validity();
  }

  const Contents& contents_;
  SegmentBuffers& buffers_;
  const wire::Node& stored_;
  int depth_;
  Node node_;
  std::size_t next_child_ = 0;
};

}  // namespace

Node parse_segment(const Contents& contents, const Layout& flat, Bytes segment) {
  const Message metadata(bytes_of(flat.metadata));
  Bytes tree = metadata.bytes(1);
  if (!metadata.has(1)) {
    const std::size_t length = segment.size() >= 4 ? load<std::uint32_t>(&segment[segment.size() - 4]) : 0;
    expect(length + 4 <= segment.size(), "its tree of encodings is said to have {} bytes, more than the segment",
           length);
    tree = segment.subspan(segment.size() - 4 - length, length);
  }
  const Verified<wire::Array> array(tree);
  SegmentBuffers buffers;
  std::size_t end = 0;
  for (std::size_t n = 0; n < count_of(array->buffers()); ++n) {
    const wire::Buffer buffer = struct_at(array->buffers(), n);
    expect(buffer.compression() == 0, "buffer {} is compressed as a whole, which is not supported", n);
    end += std::size_t{buffer.padding()} + buffer.length();
    expect(end <= segment.size(), "buffer {} ends at byte {} of a segment of {}", n, end, segment.size());
    buffers.all.push_back(segment.subspan(end - buffer.length(), buffer.length()));
  }
  return NodeReader(contents, buffers, *array->root(), 1).read(*flat.type, flat.rows);
}

void refuse_unsupported(const Node& node) {
  expect(node.type->kind != Kind::unsupported, "its type is not supported, as maps, unions and variants are not");
  throw FileError(
      fmt::format("it is stored as {}, which is not supported. The file's other columns can be read.", node.id));
}

std::int64_t count_nodes(const Node& node, bool (*holds)(const Node&)) {
  std::int64_t count = holds(node) ? 1 : 0;
  for (const Node& child : node.children) count += count_nodes(child, holds);
  if (node.validity) count += count_nodes(*node.validity, holds);
  if (node.patches) count += count_nodes(node.patches->indices, holds) + count_nodes(node.patches->values, holds);
  return count;
}

std::string describe(const Node& node) {
  std::string text(node.id.substr(node.id.find('.') + 1));
  std::vector<std::string> parts;
  for (const Node& child : node.children) {
    std::string part = describe(child);
    if (node.encoding != chunked || std::ranges::find(parts, part) == parts.end()) parts.push_back(std::move(part));
  }
  if (node.encoding == sparse) parts = {describe(node.patches->indices), describe(node.patches->values)};
  for (std::size_t n = 0; n < parts.size(); ++n) text += (n == 0 ? "(" : ", ") + parts[n];
  return parts.empty() ? text : text + ')';
}

}  // namespace squall::vortex
