#pragma once

#include <memory>
#include <vector>

#include "core/feed.hpp"
#include "core/overlap.hpp"
#include "graph/op.hpp"
#include "squall/program/jit.hpp"

namespace squall::program {

using Key = std::vector<std::int64_t>;

/// A table that a graph reads: its number among a call's tables, and among the graph's arguments.
struct TableUse {
  std::size_t table, argument;
};

class Distribution;

/// A request, taken apart. Each thread reuses the memory of its calls, so that a repeated one allocates nothing.
class Call {
 public:
  struct Memory {
    detail::Listing arguments, outputs;
    Key key, table_hashes;
    std::vector<core::Bytes> extents;
    /// The address or value of each argument of the graph, and then the address of each of its outputs.
    std::vector<graph::Value> values;
    /// The feeds among those, whose values are their handles.
    std::vector<std::pair<int, const core::Feed*>> feeds;
    std::vector<graph::Value> numbers, parameters;
    std::vector<void*> parameter_addresses;

    const core::Feed& feed(int argument) const;
  };

  explicit Call(const detail::Request& request, bool with_names = false);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const detail::Request& request() const { return request_; }
  bool has_outputs() const { return request_.outputs != nullptr; }
  const std::vector<detail::Argument>& arguments() const { return memory->arguments.leaves; }
  const std::vector<detail::Argument>& outputs() const { return memory->outputs.leaves; }
  /// Gives a call without outputs the arrays for its results.
  void add_results(const std::vector<Array>& results);

  /// That of the first distributed array, or null. The addresses of such arrays are 0 among the values.
  const Distribution* distribution() const { return distribution_; }

  /// Whether the argument at `position` is the table of a Connectivity.
  bool is_table(std::size_t position) const;
  const std::shared_ptr<const graph::Neighbours>& table(std::size_t number) const;
  /// Puts these tables on the device of the other arrays. The rest stay on the CPU, as do those of a distributed call.
  void place_tables(std::span<const TableUse> used);

  /// All that decides the trace: structure, static values, dtypes and dimensions. Each key replaces the one before.
  const Key& trace_key();
  /// All else that decides the kernels and the checks, with the values of the graph's arguments `range_numbers`.
  const Key& shape_key(const std::vector<int>& range_numbers);

  std::unique_ptr<Memory> memory;

 private:
  void add_values(const detail::Argument& leaf);
  void add_overlaps();

  const detail::Request& request_;
  const Distribution* distribution_ = nullptr;
};

/// CPU kernels find alignment as they run, so it does not split their plans.
int misalignment_of(const Array& array);

}  // namespace squall::program
