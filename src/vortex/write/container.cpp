#include "vortex/write/container.hpp"

#include <wire_generated.h>

#include "core/shape.hpp"
#include "vortex/format/ids.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

/// Every buffer starts at a multiple of 16 bytes, as a GPU's widest loads need.
constexpr std::uint8_t alignment_exponent = 4, footer_alignment_exponent = 3;
/// In the order of `Layout::Form`. Zones are in their older form, which every release reads.
constexpr std::array layout_ids{"vortex.flat", "vortex.chunked", "vortex.struct", "vortex.dict", "vortex.stats"};

template <class Make>
std::string built(const Make& make) {
  Builder builder;
  builder.Finish(make(builder));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

Offset<flatbuffers::Vector<std::uint8_t>> add_bytes(Builder& builder, std::string_view bytes) {
  return builder.CreateVector(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

Offset<wire::Type> add_type(Builder& builder, const Type& type) {
  const auto of = [&]<class Table>(Offset<Table> table) {
    return wire::CreateType(builder, wire::VarietyTraits<Table>::enum_value, table.Union());
  };
  const bool nullable = type.is_nullable;
  std::vector<Offset<wire::Type>> children;
  for (const Type& child : type.children) children.push_back(add_type(builder, child));
  if (type.kind == Kind::structure) {
    const auto names = builder.CreateVectorOfStrings(type.names);
    return of(wire::CreateStruct(builder, names, builder.CreateVector(children), nullable));
  }
  if (type.kind == Kind::fixed_list)
    return of(wire::CreateFixedSizeList(builder, children[0], static_cast<std::uint32_t>(type.size), nullable));
  if (type.kind == Kind::boolean) return of(wire::CreateBool(builder, nullable));
  if (type.kind == Kind::decimal) {
    return of(wire::CreateDecimal(builder, static_cast<std::uint8_t>(type.precision),
                                  static_cast<std::int8_t>(type.scale), nullable));
  }
  const auto ptype = static_cast<std::uint8_t>(std::ranges::find(ptypes, type.dtype) - ptypes.begin());
  const Offset<wire::Type> storage = of(wire::CreatePrimitive(builder, ptype, nullable));
  if (!is_temporal(type)) return storage;
  std::string metadata{static_cast<char>(type.unit)};
  if (type.kind == Kind::timestamp)
    metadata += std::string{static_cast<char>(type.zone.size()), static_cast<char>(type.zone.size() >> 8)} + type.zone;
  const auto id = builder.CreateString(fmt::format("vortex.{}", name_of(type.kind)));
  return of(wire::CreateExtension(builder, id, storage, add_bytes(builder, metadata)));
}

Offset<wire::Layout> add_layout(Builder& builder, const Layout& layout, const std::vector<Segment>& segments) {
  std::vector<Offset<wire::Layout>> children;
  for (const Layout& child : layout.children) children.push_back(add_layout(builder, child, segments));
  std::vector<std::uint32_t> own;
  if (layout.form == Layout::Form::flat)
    own.push_back(std::ranges::lower_bound(segments, layout.segment.offset, {}, &Segment::offset) - segments.begin());
  const auto metadata = add_bytes(builder, layout.metadata);
  const auto of_children = builder.CreateVector(children);
  return wire::CreateLayout(builder, static_cast<std::uint16_t>(layout.form), layout.rows, metadata, of_children,
                            builder.CreateVector(own));
}

Offset<wire::Node> add_node(Builder& builder, const Encoded& array, std::vector<std::string_view>& buffers,
                            std::vector<Encoding>& encodings) {
  const auto id = static_cast<std::size_t>(std::ranges::find(encodings, array.encoding) - encodings.begin());
  if (id == encodings.size()) encodings.push_back(array.encoding);
  std::vector<std::uint16_t> own;
  for (const std::string& buffer : array.buffers) {
    own.push_back(static_cast<std::uint16_t>(buffers.size()));
    buffers.emplace_back(buffer);
  }
  std::vector<Offset<wire::Node>> children;
  for (const Encoded& child : array.children) children.push_back(add_node(builder, child, buffers, encodings));
  const auto metadata = add_bytes(builder, array.metadata);
  const auto of_children = builder.CreateVector(children);
  return wire::CreateNode(builder, static_cast<std::uint16_t>(id), metadata, of_children, builder.CreateVector(own));
}

template <class Integer>
std::string little_endian(Integer value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

}  // namespace

Container::Container(std::function<void(std::string_view)> append) : append_(std::move(append)) { put(magic); }

Segment Container::put(std::string_view bytes) {
  append_(bytes);
  return {std::exchange(size_, size_ + std::ssize(bytes)), std::ssize(bytes)};
}

void Container::align() { put(std::string(core::modulo(-size_, 1 << alignment_exponent), 0)); }

Layout Container::add(const Encoded& array, std::int64_t rows) {
  expect(array.bytes() < std::numeric_limits<std::uint32_t>::max() - (1 << 20), "a chunk would take 4 GiB or more");
  align();
  const std::int64_t start = size_;
  const std::string tree = built([&](Builder& builder) {
    std::vector<std::string_view> buffers;
    const Offset<wire::Node> root = add_node(builder, array, buffers, encodings_);
    std::vector<wire::Buffer> described;
    for (const std::string_view buffer : buffers) {
      const std::int64_t before = size_;
      align();
      described.emplace_back(size_ - before, alignment_exponent, 0, buffer.size());
      put(buffer);
    }
    return wire::CreateArray(builder, root, builder.CreateVectorOfStructs(described));
  });
  align();
  put(tree + little_endian(static_cast<std::uint32_t>(tree.size())));
  segments_.push_back({start, size_ - start});
  return {.form = Layout::Form::flat, .rows = rows, .segment = segments_.back()};
}

void Container::finish(const Type& type, const Layout& layout) {
  const Segment of_type = put(built([&](Builder& builder) { return add_type(builder, type); }));
  const Segment of_layout = put(built([&](Builder& builder) { return add_layout(builder, layout, segments_); }));
  const Segment of_footer = put(built([&](Builder& builder) {
    std::vector<Offset<wire::Id>> encodings, layouts;
    for (const Encoding encoding : encodings_)
      encodings.push_back(wire::CreateIdDirect(builder, encoding_ids[static_cast<int>(encoding)].data()));
    for (const char* id : layout_ids) layouts.push_back(wire::CreateIdDirect(builder, id));
    std::vector<wire::Segment> segments;
    for (const Segment& segment : segments_)
      segments.emplace_back(segment.offset, segment.length, alignment_exponent, 0, 0);
    return wire::CreateFooterDirect(builder, &encodings, &layouts, &segments);
  }));
  const Segment postscript = put(built([&](Builder& builder) {
    const auto place = [&](const Segment& segment) {
      return wire::CreatePlace(builder, segment.offset, static_cast<std::uint32_t>(segment.length),
                               footer_alignment_exponent);
    };
    const std::array places{place(of_type), place(of_layout), place(of_footer)};
    return wire::CreatePostscript(builder, places[0], places[1], places[2]);
  }));
  put(little_endian(format_version) + little_endian(static_cast<std::uint16_t>(postscript.length)) +
      std::string(magic));
}

Layout parent_layout(Layout::Form form, std::int64_t rows, std::vector<Layout> children, std::string metadata) {
  return {.form = form, .rows = rows, .metadata = std::move(metadata), .children = std::move(children)};
}

Layout chunked_layout(std::vector<Layout> chunks) {
  if (chunks.size() == 1) return std::move(chunks[0]);
  std::int64_t rows = 0;
  for (const Layout& chunk : chunks) rows += chunk.rows;
  return parent_layout(Layout::Form::chunked, rows, std::move(chunks));
}

}  // namespace squall::vortex
