#include "vortex/format/contents.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "vortex/format/flat.hpp"
#include "vortex/format/message.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using Form = Layout::Form;

constexpr int highest_depth_limit = 256;
constexpr std::int64_t trailer_bytes = 8;

/// A FlatBuffer can name one long string many times, so what is copied out of it is bounded by its own size.
class Copier {
 public:
  explicit Copier(const HeldBytes& buffer) : left_(std::ssize(buffer.bytes) * 16 + (1 << 20)) {}

  std::string operator()(std::string_view text) {
    left_ -= std::ssize(text) + 16;
    expect(left_ >= 0, "it repeats its names or metadata far more often than a writer would");
    return std::string(text);
  }

 private:
  std::int64_t left_;
};

void apply_extension(Type& type, std::string_view id, Bytes metadata) {
  const Kind kind = id == "vortex.timestamp" ? Kind::timestamp
                    : id == "vortex.date"    ? Kind::date
                    : id == "vortex.time"    ? Kind::time
                                             : type.kind;
  if (kind == type.kind) return;
  expect(!metadata.empty() && metadata[0] <= std::byte{4}, "{} has no known unit", id);
  const auto unit = static_cast<TimeUnit>(metadata[0]);
  const bool is_narrow = kind == Kind::date ? unit == TimeUnit::days : kind == Kind::time && unit >= TimeUnit::ms;
  const bool has_unit = kind == Kind::date ? unit == TimeUnit::days || unit == TimeUnit::ms : unit != TimeUnit::days;
  expect(has_unit && type.kind == Kind::number && type.dtype == (is_narrow ? DType::i32 : DType::i64),
         "{} cannot count {} in {}", id, name_of(unit), type.describe());
  type.kind = kind;
  type.unit = unit;
  if (kind != Kind::timestamp) return;
  expect(metadata.size() >= 3 && metadata.size() - 3 >= load<std::uint16_t>(&metadata[1]),
         "a timestamp's zone is cut short");
  type.zone = text_of(metadata.subspan(3, load<std::uint16_t>(&metadata[1])));
}

Type read_type(const wire::Type& stored, const Limits& limits, Copier& copy, int depth) {
  check_depth(depth, limits, "types");
  const auto inner = [&](const wire::Type* type) { return read_type(*type, limits, copy, depth + 1); };
  if (stored.variety_type() > wire::Variety_MAX) return {.kind = Kind::unsupported};
  expect(stored.variety_type() != wire::Variety_NONE && stored.variety() != nullptr, "a type is empty");
  if (const auto* own = stored.variety_as_Bool()) return {Kind::boolean, own->nullable(), DType::boolean};
  if (const auto* own = stored.variety_as_Primitive())
    return {Kind::number, own->nullable(), dtype_of_ptype(own->ptype())};
  if (const auto* own = stored.variety_as_Decimal()) {
    expect(own->precision() >= 1 && own->precision() <= 76, "a decimal cannot have {} digits", own->precision());
    return {Kind::decimal, own->nullable(), DType::i64, own->precision(), own->scale()};
  }
  if (const auto* own = stored.variety_as_Utf8()) return {Kind::string, own->nullable()};
  if (const auto* own = stored.variety_as_Binary()) return {Kind::binary, own->nullable()};
  if (const auto* own = stored.variety_as_List())
    return {.kind = Kind::list, .is_nullable = own->nullable(), .children = {inner(own->element())}};
  if (const auto* own = stored.variety_as_FixedSizeList()) {
    return {.kind = Kind::fixed_list,
            .is_nullable = own->nullable(),
            .size = own->size(),
            .children = {inner(own->element())}};
  }
  if (const auto* own = stored.variety_as_Extension()) {
    Type type = inner(own->storage());
    apply_extension(type, own->id()->string_view(), bytes_of(copy(text_of(bytes_of(own->metadata())))));
    return type;
  }
  const auto* own = stored.variety_as_Struct();
  if (own == nullptr) return {Kind::null, true};
  Type type{Kind::structure, own->nullable()};
  expect(count_of(own->names()) == count_of(own->types()), "a structure has {} names for {} fields",
         count_of(own->names()), count_of(own->types()));
  for (std::size_t n = 0; n < count_of(own->names()); ++n) {
    type.names.push_back(copy(own->names()->Get(n)->string_view()));
    type.children.push_back(inner(own->types()->Get(n)));
  }
  return type;
}

Form form_of(std::string_view id) {
  if (id == "vortex.flat" || id == "vortex.cuda_flat") return Form::flat;
  if (id == "vortex.zoned" || id == "vortex.stats") return Form::zoned;
  if (id == "vortex.chunked") return Form::chunked;
  if (id == "vortex.struct") return Form::structure;
  return id == "vortex.dict" ? Form::dictionary : Form::unknown;
}

class FooterReader {
 public:
  explicit FooterReader(Contents& contents) : contents_(contents), size_(contents.input.source.size) {}

  void read() {
    const Verified<wire::Postscript> postscript = read_postscript();
    read_part<wire::Type>("type", postscript->type(), [&](const wire::Type& type, Copier& copy) {
      contents_.type = read_type(type, contents_.limits, copy, 1);
    });
    read_part<wire::Footer>("footer", postscript->footer(),
                            [&](const wire::Footer& footer, Copier& copy) { read_footer(footer, copy); });
    read_part<wire::Layout>("layout", postscript->layout(), [&](const wire::Layout& layout, Copier& copy) {
      contents_.layout = read_layout(layout, copy, 1);
      assign_type(contents_.layout, contents_.type);
    });
  }

 private:
  Verified<wire::Postscript> read_postscript() const {
    expect(size_ > 0, "it is empty, and so not a Vortex file");
    const HeldBytes head = contents_.input.fetch({0, std::min(size_, std::ssize(magic))});
    expect(text_of(head.bytes) == magic, "it is not a Vortex file: {}",
           text_of(head.bytes) == "PAR1" ? "it is a Parquet file" : "it does not start with VTXF");
    const HeldBytes tail = contents_.input.fetch({std::max<std::int64_t>(size_ - trailer_bytes, 0),  //
                                                  std::min(size_, trailer_bytes)});
    expect(size_ >= trailer_bytes + std::ssize(magic) && text_of(tail.bytes).ends_with(magic),
           "it is cut short: its {} bytes do not end with VTXF", size_);
    const auto version = load<std::uint16_t>(tail.bytes.data());
    expect(version == format_version, "it has version {} of the format, but only {} is known", version, format_version);
    const std::int64_t length = load<std::uint16_t>(tail.bytes.data(), 1);
    expect(length <= size_ - trailer_bytes, "its postscript is said to have {} bytes, more than the file", length);
    const std::int64_t offset = size_ - trailer_bytes - length;
    return located([&] { return fmt::format("the postscript at byte {}", offset); },
                   [&] {
                     return Verified<wire::Postscript>(contents_.input.fetch({offset, length}).bytes);
                   });
  }

  Segment segment_at(std::uint64_t offset, std::uint32_t length, bool is_transformed) const {
    expect(offset <= static_cast<std::uint64_t>(size_) && length <= size_ - offset,
           "{} bytes at byte {} lie outside the file's {}", length, offset, size_);
    expect(!is_transformed, "the segment at byte {} is compressed or encrypted as a whole, which is not supported",
           offset);
    return {static_cast<std::int64_t>(offset), length};
  }

  template <class Root>
  void read_part(std::string_view name, const wire::Place* place, const auto& use) const {
    expect(place != nullptr, "the file has no {}", name);
    located([&] { return fmt::format("the {} at byte {}", name, place->offset()); },
            [&] {
              const bool is_compressed = place->compression() != nullptr && place->compression()->scheme() != 0;
              const HeldBytes held = contents_.input.fetch(
                  segment_at(place->offset(), place->length(), is_compressed || place->encryption() != nullptr));
              Copier copy(held);
              use(*Verified<Root>(held.bytes), copy);
            });
  }

  void read_footer(const wire::Footer& footer, Copier& copy) {
    for (std::size_t n = 0; n < count_of(footer.encodings()); ++n)
      contents_.encodings.push_back(copy(footer.encodings()->Get(n)->id()->string_view()));
    for (std::size_t n = 0; n < count_of(footer.layouts()); ++n)
      layout_ids_.push_back(copy(footer.layouts()->Get(n)->id()->string_view()));
    for (std::size_t n = 0; n < count_of(footer.segments()); ++n) {
      const wire::Segment own = struct_at(footer.segments(), n);
      segments_.push_back(segment_at(own.offset(), own.length(), own.compression() != 0 || own.encryption() != 0));
    }
  }

  Layout read_layout(const wire::Layout& stored, Copier& copy, int depth) const {
    check_depth(depth, contents_.limits, "layouts");
    expect(stored.id() < layout_ids_.size(), "it names layout {} of {}", stored.id(), layout_ids_.size());
    expect(stored.rows() <= most_rows, "{} rows are more than the 2^48 that are supported", stored.rows());
    Layout layout{form_of(layout_ids_[stored.id()]), copy(layout_ids_[stored.id()]), nullptr,
                  static_cast<std::int64_t>(stored.rows()), copy(text_of(bytes_of(stored.metadata())))};
    if (layout.form == Form::flat) {
      expect(count_of(stored.segments()) == 1 && stored.segments()->Get(0) < segments_.size(),
             "a flat layout does not name one of the {} segments", segments_.size());
      layout.segment = segments_[stored.segments()->Get(0)];
    } else if (layout.form != Form::unknown) {
      for (std::size_t n = 0; n < count_of(stored.children()); ++n)
        layout.children.push_back(read_layout(*stored.children()->Get(n), copy, depth + 1));
    }
    return layout;
  }

  Contents& contents_;
  std::int64_t size_;
  std::vector<std::string> layout_ids_;
  std::vector<Segment> segments_;
};

}  // namespace

void check_depth(int depth, const Limits& limits, std::string_view what) {
  expect(depth <= limits.max_depth, "{} nest more deeply than the limit max_depth, which is {}", what,
         limits.max_depth);
}

void assign_type(Layout& layout, const Type& type) {
  layout.type = &type;
  const auto assign = [&](std::size_t n, const Type& own) {
    expect(layout.children[n].rows == layout.rows, "{} has {} rows, but its child has {}", layout.id, layout.rows,
           layout.children[n].rows);
    assign_type(layout.children[n], own);
  };
  const auto expect_children = [&](std::size_t count) {
    expect(layout.children.size() == count, "{} should have {} children, but has {}", layout.id, count,
           layout.children.size());
  };
  if (type.kind == Kind::unsupported) {
    layout.form = Form::unknown;
  } else if (layout.form == Form::chunked) {
    std::int64_t rows = 0;
    for (Layout& child : layout.children) {
      assign_type(child, type);
      rows = std::min(rows + child.rows, most_rows + 1);
    }
    expect(rows == layout.rows, "{} has {} rows, but its chunks have {}", layout.id, layout.rows, rows);
  } else if (layout.form == Form::structure) {
    expect(type.kind == Kind::structure, "{} cannot hold {}", layout.id, type.describe());
    const std::size_t first = type.is_nullable && layout.has_validity() ? 1 : 0;
    expect_children(first + type.children.size());
    if (first > 0) assign(0, plain_type(DType::boolean));
    for (std::size_t n = 0; n < type.children.size(); ++n) assign(first + n, type.children[n]);
  } else if (layout.form == Form::dictionary) {
    expect_children(2);
    assign_type(layout.children[0], type);
    assign(1, plain_type(Message(bytes_of(layout.metadata)).ptype(1)));
  } else if (layout.form == Form::zoned) {
    expect_children(2);
    assign(0, type);
  }
}

std::shared_ptr<const Contents> read_contents(Input input, const Limits& limits) {
  if (limits.max_depth < 1 || limits.max_depth > highest_depth_limit)
    throw ArgumentError(
        fmt::format("max_depth must be from 1 to {}, but is {}", highest_depth_limit, limits.max_depth));
  if (limits.max_decoded_bytes < 0)
    throw ArgumentError(fmt::format("max_decoded_bytes cannot be {}", limits.max_decoded_bytes));
  const auto contents = std::make_shared<Contents>(Contents{std::move(input), limits});
  located([&] { return contents->input.source.name; }, [&] { FooterReader(*contents).read(); });
  contents->schema = contents->type.kind == Kind::structure
                         ? contents->type
                         : Type{.kind = Kind::structure, .names = {"values"}, .children = {contents->type}};
  return contents;
}

}  // namespace squall::vortex
