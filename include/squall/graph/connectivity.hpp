#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "squall/core/array.hpp"
#include "squall/graph/field.hpp"

namespace squall {

namespace graph {
class Neighbours;
struct ConnectivityAccess;
}  // namespace graph

inline constexpr int max_slots = 128;

/// For each index of the dimension `from`, some indices of `to`: its neighbours. It is passed to a program as an
/// argument, where `f(v2e)` is `f` at the neighbours. Its table never changes, and follows the call's arrays to their
/// device.
class Connectivity {
 public:
  /// Has no table until it is assigned.
  Connectivity() = default;
  /// Checks and copies a table of integers on any device, whose dimensions are `from` and the slot, in either order.
  /// An absent neighbour is -1, in any slot.
  Connectivity(const Array& table, Dim from, Dim to);
  /// The same, but every neighbour must lie in `to`.
  Connectivity(const Array& table, Dim from, const Range& to);

  /// A read-only view of the table on the CPU, on (`from`, `slot`). It holds i32, or i64 if an entry needs that.
  Array table() const;

  /// Inside a program, one slot alone: `f(e2v[0])` has no slot dimension.
  Connectivity operator[](std::int64_t number) const;
  /// Inside a program, a bool field that tells which neighbours are there.
  Field present() const;

  Dim from, to, slot;

 private:
  friend struct graph::ConnectivityAccess;

  std::shared_ptr<const graph::Neighbours> neighbours_;
  /// Inside a program it has this in place of `neighbours_`, since a trace serves many tables.
  Field traced_;
  bool is_traced_ = false;
  std::optional<std::int64_t> single_slot_;
};

namespace detail {
/// What a traced function receives for the argument `table`.
Connectivity traced_connectivity(const Field& table);
}  // namespace detail

}  // namespace squall
