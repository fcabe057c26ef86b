// One call of `read` or `batches`: which rows are left, and which of them pass the filter.
#pragma once

#include <deque>

#include "vortex/read/compare.hpp"
#include "vortex/read/pieces.hpp"

namespace squall::vortex {

/// All by default. Throws a RangeError unless the file has them.
Rows checked_rows(const Contents& contents, const std::optional<Rows>& rows);

class Scan {
 public:
  /// Throws an ArgumentError for a name or a filter that does not fit the file.
  Scan(std::shared_ptr<const Contents> contents, const std::vector<std::string>& columns, const ReadOptions& options);

  Table read_all();
  /// Nothing once no row is left.
  std::optional<Table> read_batch(std::int64_t max_rows);

 private:
  void add_compared(const Comparison& comparison);
  /// Takes up to `count` rows from those that are left.
  std::vector<Rows> next_ranges(std::int64_t count);
  std::vector<Data> read_columns(const std::vector<std::size_t>& columns, const std::vector<Rows>& ranges,
                                 Budget& budget) const;
  Buffer passes(const std::vector<Data>& compared, Budget& budget) const;
  /// Nothing if no row passes. `kept` pays for the result.
  std::optional<std::vector<Data>> read_passing(const std::vector<Rows>& ranges, Budget& kept) const;
  Table make_table(std::vector<Data> columns) const;
  const Type& type_of(std::size_t column) const { return contents_->schema.children[column]; }
  Device device_of(std::size_t column) const { return has_offsets(type_of(column)) ? Device::cpu() : device_; }

  std::shared_ptr<const Contents> contents_;
  std::shared_ptr<const Condition> condition_;
  Device device_;
  /// Positions in the schema.
  std::vector<std::size_t> wanted_, compared_;
  std::deque<Rows> left_;
};

}  // namespace squall::vortex
