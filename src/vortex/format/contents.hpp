// A file's footer: its type, and the tree of layouts that says where its rows are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "squall/vortex/file.hpp"
#include "vortex/format/input.hpp"

namespace squall::vortex {

/// Row counts and children have been checked against the type.
struct Layout {
  enum class Form : std::uint8_t {
    flat,
    chunked,
    /// Its children are the validity, if any, and the fields.
    structure,
    /// The values, and the codes.
    dictionary,
    /// The data, and its statistics.
    zoned,
    /// An error only once it is read.
    unknown
  };

  Form form = Form::unknown;
  std::string id{};
  /// Null for statistics, whose type depends on the metadata.
  const Type* type = nullptr;
  std::int64_t rows = 0;
  std::string metadata{};
  Segment segment{};
  std::vector<Layout> children{};

  /// Of a structure. Old files give a nullable one no validity.
  bool has_validity() const { return children.size() > type->children.size(); }
  const Layout& field(std::size_t n) const { return children[n + (has_validity() ? 1 : 0)]; }

  std::int64_t stored_bytes() const {
    std::int64_t bytes = segment.length;
    for (const Layout& child : children) bytes += child.stored_bytes();
    return bytes;
  }
};

/// It must not move, since layouts point at its type.
struct Contents {
  Input input;
  Limits limits;
  Type type{};
  /// `type`, or else a structure with it as the only field.
  Type schema{};
  Layout layout{};
  /// The ids that the arrays' numbers stand for.
  std::vector<std::string> encodings{};
};

std::shared_ptr<const Contents> read_contents(Input input, const Limits& limits);

/// Gives a layout of statistics, and those below it, their types.
void assign_type(Layout& layout, const Type& type);

/// Throws if `depth` passes the limit. `what` is "types", "layouts" or "encodings".
void check_depth(int depth, const Limits& limits, std::string_view what);

struct FileAccess {
  static File make(std::shared_ptr<const Contents> contents) {
    File file;
    file.contents_ = std::move(contents);
    return file;
  }
  static const Contents& contents(const File& file) { return *static_cast<const Contents*>(file.contents_.get()); }
  static std::shared_ptr<const Contents> share(const File& file) {
    return std::static_pointer_cast<const Contents>(file.contents_);
  }
};

inline constexpr std::string_view magic = "VTXF";
inline constexpr std::uint16_t format_version = 1;

}  // namespace squall::vortex
