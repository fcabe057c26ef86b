#pragma once

#include <map>

#include "core/fork.hpp"
#include "graph/graph.hpp"
#include "squall/graph/connectivity.hpp"

namespace squall::graph {

/// The checked table behind a Connectivity.
class Neighbours {
 public:
  /// Takes a table on the CPU. Throws ArgumentError, naming the entry, if one is neither -1 nor in `allowed`.
  Neighbours(const Array& table, Dim from, const Range& allowed);

  const Link& link() const { return link_; }
  /// On the CPU, with `from` fastest.
  const Array& table() const { return table_; }
  /// Of the entries. What a plan has learnt from one table holds for all with its hash.
  std::uint64_t hash() const { return hash_; }

  /// The least range that holds the neighbours in some rows and slots.
  Interval reached(Interval rows, Interval slots) const;
  /// Whether `ends` has two slots, and from every neighbour in this table one of them leads back to its row.
  bool is_reversed_by(const Neighbours& ends) const;

  /// The table on a device. `program` defines this, since it copies.
  const Array& on(Device device) const;

 private:
  /// Calls `visit` with a function from a slot to its entries, which are indexed from the first row.
  template <class Visit>
  auto with_entries(Visit visit) const;

  Link link_;
  Interval rows_;
  Array table_;
  std::uint64_t hash_ = 0;
  std::vector<Interval> reached_by_slot_;
  mutable core::Mutex mutex_;
  mutable std::map<int, Array> on_gpus_;
};

struct ConnectivityAccess {
  /// Throws unless it has a table.
  static const std::shared_ptr<const Neighbours>& neighbours(const Connectivity& connectivity);
  /// The field of its table, or of its single slot, and the number of the argument that the table is.
  /// Throws TraceError unless it is an argument of the program that is being traced.
  static std::pair<Field, int> indices(const Connectivity& connectivity);
  /// Likewise only inside a program.
  static Link link(const Connectivity& connectivity);
  static Connectivity traced(const Field& table);
};

}  // namespace squall::graph
