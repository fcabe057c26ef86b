#include "mesh/dataset_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace squall::mesh {
namespace {

/// The greatest integers of 16 and 32 bits pad tables that declare no fill value.
bool is_greatest_integer(double value) {
  return value == 0x7fff || value == 0xffff || value == 0x7fffffff || value == 0xffffffff;
}

[[noreturn]] void refuse_index(const Rows& rows, std::int64_t row, int slot, const Elements& to, int base) {
  throw BadVariable(fmt::format("{}, but the {} are numbered from {} to {}", rows.quote(row, slot), to.noun, base,
                                to.count - 1 + base));
}

}  // namespace

Rows TableReader::rows_of(const std::string& name, const Elements& from) const {
  const Header* header = dataset_.find(name);
  if (header == nullptr) throw BadVariable(fmt::format("the variable {} is missing", name));
  bool slots_come_first = layout_.slots_come_first;
  if (header->ranges.size() >= 2) {
    const Range first = header->ranges.end()[-2], second = header->ranges.back();
    const auto likeness = [&](const Range& range) {
      if (range.dim.name() == from.dim) return 3;
      if (from.count > 0) return range.size() == from.count ? 2 : 0;
      return range.size() > max_slots ? 2 : range.size() > 2 && &from != &cells_ ? 1 : 0;
    };
    if (likeness(first) != likeness(second)) slots_come_first = likeness(second) > likeness(first);
  }
  return {dataset_, *header, slots_come_first ? Rows::Shape::slots_first : Rows::Shape::slots_last};
}

void TableReader::read_sides() {
  const Header* header = dataset_.find(layout_.sides);
  if (header == nullptr) return;
  const std::int64_t width = rows_of(layout_.c2v, cells_).width();
  const Rows rows(dataset_, *header, Rows::Shape::list);
  if (rows.count() != cells_.count)
    throw BadVariable(fmt::format("{} has {} values for {} cells", header->name, rows.count(), cells_.count));
  rows.for_each([&](std::int64_t cell, std::span<const double> sides) {
    if (!(sides[0] >= 3 && sides[0] <= static_cast<double>(width)))
      throw BadVariable(fmt::format("{}, but a cell has from 3 to {} sides", rows.quote(cell), width));
    sides_.push_back(static_cast<std::uint8_t>(sides[0]));
  });
}

int TableReader::choose_base(const Rows& rows, const Table& table, const Elements& to, bool is_essential) {
  if (layout_.base && !is_essential) return base_;
  const bool has_zero = std::ranges::count(table.entries, 0) > 0;
  const std::int64_t greatest = std::ranges::max(table.entries);
  const std::optional<double> declared = layout_.base ? *layout_.base : rows.header().attributes.number("start_index");
  if (!declared) {
    // Zeros may be padding, but not in the three slots that every cell needs.
    const bool is_ring = is_essential || table.name == layout_.c2e;
    bool needs_zero = false;
    for (std::int64_t row = 0; row < table.rows && is_ring; ++row) {
      for (int slot = 0; slot < std::min(3, table.width); ++slot) needs_zero = needs_zero || table.at(row, slot) == 0;
    }
    return greatest == to.count && !needs_zero ? 1 : (is_ring ? needs_zero : has_zero) ? 0 : base_;
  }
  if (*declared != 0 && *declared != 1)
    throw BadVariable(fmt::format("the start_index of {} is {}, not 0 or 1", table.name, *declared));
  // Converters shift the indices and keep the attribute. Only a table that spans the other range exactly shows that.
  const int other = *declared == 0 ? 1 : 0;
  if (has_zero != (other == 0) || greatest != to.count - 1 + other) return 1 - other;
  warnings_.push_back(fmt::format("{} should count from {}, but runs from {} to {}, and was read as counting from {}",
                                  table.name, 1 - other, other, greatest, other));
  return other;
}

Table TableReader::read_entries(const Rows& rows, const Elements& to, bool is_essential) {
  Table table{rows.count(), static_cast<int>(rows.width()), {}, rows.header().name};
  const Attributes& attributes = rows.header().attributes;
  const bool declares_fill = !std::isnan(attributes.number("_FillValue").value_or(NAN));
  const int likely_base = layout_.base.value_or(attributes.number("start_index") == 1 ? 1 : base_);
  const bool has_sides = !sides_.empty() && (is_essential || table.name == layout_.c2e || table.name == layout_.c2c);
  const auto count = static_cast<double>(to.count);
  rows.for_each([&](std::int64_t row, std::span<const double> values) {
    int present = 0;
    for (int slot = 0; slot < table.width; ++slot) {
      const double value = values[slot];
      const bool is_absent = (has_sides && slot >= sides_[row]) || std::isnan(value) ||
                             (value < 0 && (value == -1 || !declares_fill || !is_essential)) ||
                             (value > count && is_greatest_integer(value)) ||
                             (value == count + 1 && layout_.has_dummy_element);
      if (!is_absent && (value < 0 || value > count || value != std::floor(value)))
        refuse_index(rows, row, slot, to, likely_base);
      table.entries.push_back(is_absent ? -1 : static_cast<std::int32_t>(value));
      present += !is_absent && value > 0 ? 1 : 0;
    }
    // Whatever the base is, this ends the reading of a table that was never written.
    if (is_essential && present == 0) throw BadVariable(rows.quote(row) + ", but a cell needs three vertices");
  });
  const int base = choose_base(rows, table, to, is_essential);
  if (is_essential) base_ = base;
  for (std::int64_t row = 0; row < table.rows; ++row) {
    for (int slot = 0; slot < table.width; ++slot) {
      std::int32_t& entry = table.at(row, slot);
      entry = std::max(entry - base, -1);
      if (entry == to.count) refuse_index(rows, row, slot, to, base);
    }
  }
  return table;
}

void TableReader::tidy_cell(const Rows& rows, Table& c2v, std::int64_t cell) const {
  const std::span corners(&c2v.at(cell, 0), c2v.width);
  const auto given = static_cast<int>(std::ranges::find(corners, -1) - corners.begin());
  if (given < (sides_.empty() ? std::min(3, c2v.width) : sides_[cell]) ||
      std::ranges::count(corners, -1) != c2v.width - given) {
    throw BadVariable(rows.quote(cell, given) + ", where the cell needs a vertex");
  }
  // Some writers pad by repeating the last vertex, or close the ring with the first.
  int end = given, kept = 0;
  while (end > 1 && corners[end - 1] == corners[0]) --end;
  for (int slot = 0; slot < end; ++slot) {
    if (kept > 0 && corners[slot] == corners[kept - 1]) continue;
    if (std::ranges::count(corners.first(kept), corners[slot]) > 0)
      throw BadVariable(rows.quote(cell, slot) + ", a vertex that the cell has already");
    corners[kept++] = corners[slot];
  }
  if (kept < 3) throw BadVariable(rows.quote(cell) + ", but a cell needs three different vertices");
  std::ranges::fill(corners.subspan(kept), -1);
}

Table TableReader::read_cells(const Elements& vertices) {
  cells_.dim = layout_.cell_dim;
  const Rows rows = rows_of(layout_.c2v, cells_);
  cells_.dim = rows.dim().name();
  cells_.count = rows.count();
  read_sides();
  Table c2v = read_entries(rows, vertices, true);
  for (std::int64_t cell = 0; cell < c2v.rows; ++cell) tidy_cell(rows, c2v, cell);
  return c2v;
}

Table TableReader::read(const std::string& name, const Elements& from, const Elements& to) {
  const Rows rows = rows_of(name, from);
  if (from.count > 0 && rows.count() != from.count)
    throw BadVariable(fmt::format("{} is for {} {}, but there are {}", name, rows.count(), from.noun, from.count));
  if (from.count == 0 && (rows.width() != 2 || rows.count() > cells_.count * max_slots)) {
    throw BadVariable(fmt::format("{} has {} edges with {} entries each, which does not fit {} cells", name,
                                  rows.count(), rows.width(), cells_.count));
  }
  return read_entries(rows, to, false);
}

}  // namespace squall::mesh
