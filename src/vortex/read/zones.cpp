#include "vortex/read/zones.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "vortex/read/leaves.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using enum Relation;
using Form = Layout::Form;
using Ranges = std::vector<Rows>;

void append(Ranges& ranges, std::int64_t begin, std::int64_t end) {
  if (begin >= end) return;
  if (ranges.empty() || ranges.back().end < begin) ranges.push_back({begin, end});
  ranges.back().end = std::max(ranges.back().end, end);
}

Ranges intersection(const Ranges& a, const Ranges& b) {
  Ranges common;
  for (auto left = a.begin(), right = b.begin(); left != a.end() && right != b.end();) {
    append(common, std::max(left->begin, right->begin), std::min(left->end, right->end));
    ++(left->end < right->end ? left : right);
  }
  return common;
}

Ranges merged(Ranges a, const Ranges& b) {
  a.insert(a.end(), b.begin(), b.end());
  std::ranges::sort(a, {}, &Rows::begin);
  Ranges all;
  for (const auto [begin, end] : a) append(all, begin, end);
  return all;
}

/// The table of statistics. Fields that are not needed get a type that is never decoded.
struct ZoneTable {
  std::int64_t zone_rows = 0;
  Type type{Kind::structure};
  Path least{}, greatest{}, nulls{};

  Path add(Type field = {Kind::unsupported}) {
    field.is_nullable = true;
    type.names.emplace_back();
    type.children.push_back(std::move(field));
    return {type.children.size() - 1};
  }
};

bool has_sum(const Type& type) { return type.kind >= Kind::boolean && type.kind <= Kind::decimal; }

/// Versions differ in whether they sum dates and times.
ZoneTable old_table(Bytes metadata, const Type& type, bool sums_times) {
  enum Bit : std::uint8_t { max = 3, min, sum, null_count, nan_count = 8 };
  expect(metadata.size() >= 4, "the zones have no length");
  ZoneTable table{load<std::uint32_t>(metadata.data())};
  for (std::size_t bit = 0; bit < 8 * (metadata.size() - 4); ++bit) {
    if ((std::to_integer<int>(metadata[4 + bit / 8]) >> bit % 8 & 1) == 0) continue;
    expect(bit <= nan_count, "a statistic is not known");
    if (bit == max || bit == min) (bit == max ? table.greatest : table.least) = table.add(type);
    if (bit == null_count) {
      table.nulls = table.add(plain_type(DType::u64));
    } else if (bit == sum ? has_sum(type) || (sums_times && is_temporal(type))
                          : bit != nan_count || core::is_real(type.dtype)) {
      table.add();
    }
  }
  return table;
}

ZoneTable new_table(Bytes metadata, const Type& type, bool sums_times) {
  expect(!metadata.empty() && metadata[0] == std::byte{1}, "the zones are of another version");
  const Message message(metadata.subspan(1));
  ZoneTable table{message.count(1, "the length of a zone")};
  for (const Bytes aggregate : message.all_bytes(2)) {
    const std::string_view id = text_of(Message(aggregate).bytes(1));
    if (id == "vortex.min" || id == "vortex.bounded_min") {
      table.least = table.add(type);
    } else if (id == "vortex.max") {
      table.greatest = table.add(type);
    } else if (id == "vortex.bounded_max") {
      table.greatest =
          table.add({.kind = Kind::structure, .names = {"", ""}, .children = {type, plain_type(DType::boolean)}});
    } else if (id == "vortex.null_count") {
      table.nulls = table.add(plain_type(DType::u64));
    } else if (id == "vortex.sum" || id == "vortex.nan_count") {
      if (id == "vortex.sum" ? has_sum(type) || (sums_times && is_temporal(type)) : core::is_real(type.dtype))
        table.add();
    } else {
      throw FileError("a statistic is not known");
    }
  }
  return table;
}

/// A bound that is null or NaN passes no comparison, and so rules nothing out.
Buffer zones_ruled_out(const Contents& contents, const Layout& zoned, const ZoneTable& table,
                       const Comparison& comparison) {
  Layout layout = zoned.children[1];
  assign_type(layout, table.type);
  expect(table.zone_rows > 0 && layout.rows == core::divide_up(zoned.rows, table.zone_rows), "the zones miss rows");
  Budget budget(contents.limits.max_decoded_bytes);
  const auto holds = [&](const Path& path, Relation relation, const Literal& value) {
    if (path.empty()) return steps::constant(0, 1, layout.rows);
    const Rows all{0, layout.rows};
    Data data = read_parts(contents, layout, {{path, "zones"}}, {&all, 1}, {}, budget)[0];
    if (data.children.empty()) return steps::plain(compare(data, type_at(table.type, path), relation, value, budget));
    mask(data.children[0], data.valid, budget);
    return steps::both(steps::plain(compare(data.children[0], *zoned.type, relation, value, budget)),
                       steps::negation(steps::plain(data.children[1].values)));
  };
  const auto least = [&](Relation relation) { return holds(table.least, relation, comparison.value); };
  const auto greatest = [&](Relation relation) { return holds(table.greatest, relation, comparison.value); };
  const Relation relation = comparison.relation;
  Step is_out = relation == less       ? least(at_least)
                : relation == at_most  ? least(greater)
                : relation == greater  ? greatest(at_most)
                : relation == at_least ? greatest(less)
                : relation == equal    ? steps::either(least(greater), greatest(less))
                // Bounds leave out NaN, which differs from everything.
                : core::is_real(zoned.type->dtype) ? steps::constant(0, 1, layout.rows)
                                                   : steps::both(least(at_least), greatest(at_most));
  return evaluate(steps::either(std::move(is_out), holds(table.nulls, at_least, table.zone_rows)), {}, budget);
}

class Search {
 public:
  Search(const Contents& contents, const Comparison& comparison, const Rows& rows)
      : contents_(contents), comparison_(comparison), rows_(rows) {}

  Ranges run() {
    visit(contents_.layout,
          path_of_column(contents_, position_of(comparison_.column, contents_.schema.names, "column")), 0);
    return found_;
  }

 private:
  void keep(std::int64_t begin, std::int64_t end) {
    append(found_, std::max(begin, rows_.begin), std::min(end, rows_.end));
  }

  void visit(const Layout& layout, const Path& path, std::int64_t start) {
    if (start >= rows_.end || start + layout.rows <= rows_.begin) return;
    if (layout.form == Form::chunked) {
      for (const Layout& chunk : layout.children) visit(chunk, path, std::exchange(start, start + chunk.rows));
    } else if (layout.form == Form::structure) {
      visit(layout.field(path[0]), {}, start);
    } else if (layout.form != Form::zoned) {
      keep(start, start + layout.rows);
    } else if (!path.empty() || !(use_zones(layout, start, false) || use_zones(layout, start, true))) {
      visit(layout.children[0], path, start);
    }
  }

  /// Statistics are never needed, so those that cannot be understood are done without.
  bool use_zones(const Layout& zoned, std::int64_t start, bool sums_times) {
    try {
      const ZoneTable table =
          (zoned.id == "vortex.stats" ? old_table : new_table)(bytes_of(zoned.metadata), *zoned.type, sums_times);
      const Buffer is_out = zones_ruled_out(contents_, zoned, table, comparison_);
      for (std::int64_t zone = 0; zone < is_out.count; ++zone) {
        if (!is_out.as<bool>()[zone])
          keep(start + zone * table.zone_rows, start + std::min((zone + 1) * table.zone_rows, zoned.rows));
      }
      return true;
    } catch (const FileError&) {
      return false;
    }
  }

  const Contents& contents_;
  const Comparison& comparison_;
  Rows rows_;
  Ranges found_;
};

}  // namespace

Path path_of_column(const Contents& contents, std::size_t column) {
  return contents.type.kind == Kind::structure ? Path{column} : Path{};
}

Ranges candidate_rows(const Contents& contents, const Condition& condition, const Rows& rows) {
  return condition.fold([&](const Comparison& comparison) { return Search(contents, comparison, rows).run(); },
                        [](Relation joint, Ranges a, const Ranges& b) {
                          return joint == both ? intersection(a, b) : merged(std::move(a), b);
                        });
}

}  // namespace squall::vortex
