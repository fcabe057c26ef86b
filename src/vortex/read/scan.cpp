#include "vortex/read/scan.hpp"

#include <algorithm>
#include <numeric>

#include "core/interrupt.hpp"
#include "core/shape.hpp"
#include "runtime/gpu.hpp"
#include "vortex/column.hpp"
#include "vortex/read/leaves.hpp"
#include "vortex/read/zones.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

/// A filter looks at this many rows at a time, which bounds the memory for those that it drops.
constexpr std::int64_t filtered_rows = 1 << 24;

std::size_t index_of(const std::vector<std::size_t>& columns, std::size_t column) {
  return std::ranges::find(columns, column) - columns.begin();
}

}  // namespace

Rows checked_rows(const Contents& contents, const std::optional<Rows>& rows) {
  const Rows chosen = rows.value_or(Rows{0, contents.layout.rows});
  if (chosen.begin < 0 || chosen.begin > chosen.end || chosen.end > contents.layout.rows) {
    throw RangeError(fmt::format("the rows {} are not among the {} of {}", core::describe(chosen.begin, chosen.end),
                                 contents.layout.rows, contents.input.source.name));
  }
  return chosen;
}

Scan::Scan(std::shared_ptr<const Contents> contents, const std::vector<std::string>& columns,
           const ReadOptions& options)
    : contents_(std::move(contents)), condition_(FilterAccess::condition(options.filter)), device_(options.device) {
  if (device_.is_gpu()) (void)runtime::gpu::properties(device_);
  for (const std::string& name : columns) wanted_.push_back(position_of(name, contents_->schema.names, "column"));
  if (columns.empty()) {
    wanted_.resize(contents_->schema.names.size());
    std::iota(wanted_.begin(), wanted_.end(), 0);
  }
  std::vector<Rows> ranges{checked_rows(*contents_, options.rows)};
  if (condition_) {
    condition_->for_each([&](const Comparison& comparison) { add_compared(comparison); });
    ranges = candidate_rows(*contents_, *condition_, ranges[0]);
  }
  std::ranges::copy_if(ranges, std::back_inserter(left_), [](const Rows& rows) { return rows.begin < rows.end; });
}

void Scan::add_compared(const Comparison& comparison) {
  const std::size_t column = position_of(comparison.column, contents_->schema.names, "column");
  if (index_of(compared_, column) == compared_.size()) compared_.push_back(column);
  try {
    Budget unlimited;
    (void)compare(no_rows(type_of(column), {}), type_of(column), comparison.relation, comparison.value, unlimited);
  } catch (ArgumentError& error) {
    error.add_context(fmt::format("the filter on column '{}'", comparison.column));
    throw;
  }
}

std::vector<Rows> Scan::next_ranges(std::int64_t count) {
  std::vector<Rows> ranges;
  while (count > 0 && !left_.empty()) {
    Rows& next = left_.front();
    const std::int64_t taken = std::min(count, next.end - next.begin);
    ranges.push_back({next.begin, next.begin + taken});
    count -= taken;
    if ((next.begin += taken) == next.end) left_.pop_front();
  }
  return ranges;
}

std::vector<Data> Scan::read_columns(const std::vector<std::size_t>& columns, const std::vector<Rows>& ranges,
                                     Budget& budget) const {
  std::vector<Part> parts;
  parts.reserve(columns.size());
  for (const std::size_t column : columns)
    parts.push_back({path_of_column(*contents_, column), fmt::format("column '{}'", contents_->schema.names[column])});
  std::vector<Data> all = read_parts(*contents_, contents_->layout, parts, ranges, device_, budget);
  if (contents_->type.kind == Kind::structure && contents_->type.is_nullable) {
    const Leaf root = plan_leaf(contents_->layout, {}, "the validity of rows", ranges);
    const Buffer valid = read_leaves(*contents_, {&root, 1}, device_, budget)[0].valid;
    for (std::size_t n = 0; n < all.size(); ++n) mask(all[n], valid.to(device_of(columns[n])), budget);
  }
  return all;
}

Buffer Scan::passes(const std::vector<Data>& compared, Budget& budget) const {
  return condition_->fold(
      [&](const Comparison& comparison) {
        const auto& [name, relation, value] = comparison;
        const std::size_t column = position_of(name, contents_->schema.names, "column");
        return compare(compared[index_of(compared_, column)], type_of(column), relation, value, budget).to(device_);
      },
      [&](Relation joint, const Buffer& a, const Buffer& b) {
        return evaluate((joint == Relation::both ? steps::both : steps::either)(steps::plain(a), steps::plain(b)),
                        device_, budget);
      });
}

std::optional<std::vector<Data>> Scan::read_passing(const std::vector<Rows>& ranges, Budget& kept) const {
  if (!condition_) return read_columns(wanted_, ranges, kept);
  Budget budget(contents_->limits.max_decoded_bytes), unlimited;
  const std::vector<Data> compared = read_columns(compared_, ranges, budget);
  const Buffer rows = list_true(passes(compared, unlimited), budget);
  if (rows.count == 0) return std::nullopt;
  std::vector<std::size_t> others = wanted_;
  std::erase_if(others, [&](std::size_t column) { return index_of(compared_, column) < compared_.size(); });
  const std::vector<Data> of_others = read_columns(others, ranges, budget);
  std::vector<Data> results;
  Buffer rows_on_host;
  for (const std::size_t column : wanted_) {
    const std::size_t n = index_of(compared_, column);
    const bool is_on_host = device_of(column) != device_;
    if (is_on_host && !rows_on_host) rows_on_host = rows.to(Device::cpu());
    results.push_back(take(n < compared_.size() ? compared[n] : of_others[index_of(others, column)],
                           is_on_host ? rows_on_host : rows, false, kept));
  }
  return results;
}

Table Scan::make_table(std::vector<Data> columns) const {
  std::vector<std::pair<std::string, Column>> named;
  for (std::size_t n = 0; n < columns.size(); ++n) {
    settle(columns[n]);
    const auto type = std::make_shared<Type>(type_of(wanted_[n]));
    type->is_nullable |= contents_->type.is_nullable;
    named.emplace_back(contents_->schema.names[wanted_[n]],
                       ColumnAccess::make(type, moved(columns[n], device_), device_));
  }
  return named;
}

Table Scan::read_all() {
  return located([&] { return contents_->input.source.name; },
                 [&] {
                   Budget budget(contents_->limits.max_decoded_bytes);
                   if (!condition_) return make_table(read_columns(wanted_, next_ranges(most_rows), budget));
                   std::vector<std::vector<Data>> parts(wanted_.size());
                   while (!left_.empty()) {
                     std::optional<std::vector<Data>> batch = read_passing(next_ranges(filtered_rows), budget);
                     for (std::size_t n = 0; batch && n < parts.size(); ++n) parts[n].push_back(std::move((*batch)[n]));
                     core::check_interrupt();
                   }
                   if (parts.empty() || parts[0].empty()) return make_table(read_columns(wanted_, {}, budget));
                   std::vector<Data> columns;
                   for (std::size_t n = 0; n < parts.size(); ++n)
                     columns.push_back(
                         concatenate(std::exchange(parts[n], {}), type_of(wanted_[n]), device_of(wanted_[n]), budget));
                   return make_table(std::move(columns));
                 });
}

std::optional<Table> Scan::read_batch(std::int64_t max_rows) {
  return located([&] { return contents_->input.source.name; },
                 [&]() -> std::optional<Table> {
                   while (!left_.empty() && !wanted_.empty()) {
                     Budget budget(contents_->limits.max_decoded_bytes);
                     // A batch that fails stays next, so that no rows are passed over in silence.
                     Scan rest = *this;
                     std::optional<Table> table;
                     if (std::optional<std::vector<Data>> batch = read_passing(rest.next_ranges(max_rows), budget))
                       table = make_table(std::move(*batch));
                     left_ = std::move(rest.left_);
                     if (table) return table;
                     core::check_interrupt();
                   }
                   return std::nullopt;
                 });
}

}  // namespace squall::vortex
