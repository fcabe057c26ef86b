#include "distributed/cutting/tables.hpp"

#include <fmt/format.h>

#include "core/shape.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::distributed {
namespace {

/// A table by its own indices.
class Entries {
 public:
  explicit Entries(const graph::Neighbours& table) : slots{table.link().slots.begin, table.link().slots.end} {
    const Array& array = table.table();
    if (array.dtype() != DType::i32) {
      throw RangeError(
          fmt::format("a table from {} to {} has entries from 2^31 on, which a distributed call cannot take",
                      table.link().from.name(), table.link().to.name()));
    }
    rows = {array.range(table.link().from).begin, array.range(table.link().from).end};
    reached = table.reached(rows, slots);
    first_ = array.data<const std::int32_t>();
    pitch_ = array.stride(table.link().slots.dim);
  }

  std::int32_t at(std::int64_t row, std::int64_t slot) const {
    return first_[(slot - slots.begin) * pitch_ + row - rows.begin];
  }

  Interval rows, slots, reached;

 private:
  const std::int32_t* first_;
  std::int64_t pitch_;
};

/// A bit for each index of a range, to ask and answer faster than runs can.
class Marks {
 public:
  explicit Marks(Interval range) : range_(range), words_(core::divide_up(range.size(), 64)) {}

  void set(std::int64_t index) {
    words_[(index - range_.begin) / 64] |= std::uint64_t{1} << (index - range_.begin) % 64;
  }
  bool has(std::int64_t index) const {
    return (words_[(index - range_.begin) / 64] >> (index - range_.begin) % 64 & 1) != 0;
  }

  Indices indices() const {
    std::vector<Interval> runs;
    for (std::int64_t word = 0; word < std::ssize(words_); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        const std::int64_t index = range_.begin + word * 64 + std::countr_zero(bits);
        if (runs.empty() || runs.back().end != index) runs.push_back({index, index});
        ++runs.back().end;
      }
    }
    return Indices(std::move(runs));
  }

 private:
  Interval range_;
  std::vector<std::uint64_t> words_;
};

}  // namespace

Indices neighbours_of(const graph::Neighbours& table, const Indices& rows, Interval slots) {
  const Entries entries(table);
  Marks found(entries.reached);
  slots = intersect(slots, entries.slots);
  for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) {
    (rows & entries.rows).for_each([&](std::int64_t row) {
      if (const std::int32_t entry = entries.at(row, slot); entry >= 0) found.set(entry);
    });
  }
  return found.indices();
}

Indices rows_within(const graph::Neighbours& table, const Indices& rows, const Indices& allowed) {
  const Entries entries(table);
  if (allowed.includes(entries.reached)) return rows;
  Marks is_allowed(entries.reached), leaving(entries.rows);
  (allowed & entries.reached).for_each([&](std::int64_t index) { is_allowed.set(index); });
  for (std::int64_t slot = entries.slots.begin; slot < entries.slots.end; ++slot) {
    (rows & entries.rows).for_each([&](std::int64_t row) {
      if (const std::int32_t entry = entries.at(row, slot); entry >= 0 && !is_allowed.has(entry)) leaving.set(row);
    });
  }
  return rows - leaving.indices();
}

std::shared_ptr<const graph::Neighbours> renumbered(const graph::Neighbours& table, const Numbering& from,
                                                    const Numbering& to) {
  const Entries entries(table);
  const graph::Link& link = table.link();
  const Indices rows = from.kept() & entries.rows;
  const std::int64_t beyond = std::min<std::int64_t>(to(to.kept().hull().end), INT32_MAX - 1);
  std::vector<std::int32_t> values;
  values.reserve(rows.size() * entries.slots.size());
  for (std::int64_t slot = entries.slots.begin; slot < entries.slots.end; ++slot) {
    rows.for_each([&](std::int64_t row) {
      const std::int32_t entry = entries.at(row, slot);
      values.push_back(static_cast<std::int32_t>(entry < 0 ? -1 : to.kept().contains(entry) ? to(entry) : beyond));
    });
  }
  const Interval numbers = from(entries.rows);
  return std::make_shared<graph::Neighbours>(asarray(values, {link.slots, link.from.range(numbers.begin, numbers.end)}),
                                             link.from, Range{link.to, 0, core::max_index});
}

}  // namespace squall::distributed
