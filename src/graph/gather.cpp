// A Connectivity inside a program.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/shape.hpp"
#include "graph/neighbours.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall {

using graph::ConnectivityAccess;
using graph::Link;
using graph::Tracer;

const std::shared_ptr<const graph::Neighbours>& ConnectivityAccess::neighbours(const Connectivity& connectivity) {
  if (connectivity.is_traced_) {
    throw TraceError("a Connectivity that a program's function has received has no table, since a trace serves many");
  }
  if (!connectivity.neighbours_) throw ArgumentError("a Connectivity was used before it was given a table");
  return connectivity.neighbours_;
}

std::pair<Field, int> ConnectivityAccess::indices(const Connectivity& connectivity) {
  Tracer& tracer = Tracer::current();
  if (!connectivity.is_traced_) {
    throw TraceError("a program cannot capture a Connectivity: pass it as an argument, and use the one received.");
  }
  const auto argument = static_cast<int>(tracer.node_of(connectivity.traced_).value);
  if (!connectivity.single_slot_) return {connectivity.traced_, argument};
  return {take(connectivity.traced_, tracer.graph().link(argument).slots.dim, *connectivity.single_slot_), argument};
}

Link ConnectivityAccess::link(const Connectivity& connectivity) {
  return Tracer::current().graph().link(indices(connectivity).second);
}

Connectivity ConnectivityAccess::traced(const Field& table) {
  Tracer& tracer = Tracer::current();
  const Link& link = tracer.graph().link(tracer.node_of(table).value);
  Connectivity connectivity;
  connectivity.from = link.from;
  connectivity.to = link.to;
  connectivity.slot = link.slots.dim;
  connectivity.traced_ = table;
  connectivity.is_traced_ = true;
  return connectivity;
}

Connectivity detail::traced_connectivity(const Field& table) { return ConnectivityAccess::traced(table); }

Array Connectivity::table() const { return ConnectivityAccess::neighbours(*this)->table(); }

Connectivity Connectivity::operator[](std::int64_t number) const {
  const Range slots = ConnectivityAccess::link(*this).slots;
  if (single_slot_) throw ArgumentError(fmt::format("a slot of {} has been chosen already", slots.dim.name()));
  if (number < slots.begin || number >= slots.end) {
    throw RangeError(fmt::format("there is no slot {}: {} covers {}", number, slots.dim.name(),
                                 core::describe(slots.begin, slots.end)));
  }
  Connectivity single = *this;
  single.single_slot_ = number;
  return single;
}

Field Connectivity::present() const { return ConnectivityAccess::indices(*this).first >= 0; }

Field Field::operator()(const Connectivity& neighbours) const {
  Tracer& tracer = Tracer::current();
  const auto [indices, argument] = ConnectivityAccess::indices(neighbours);
  const Link link = tracer.graph().link(argument);
  const Dim slot = link.slots.dim;
  tracer.require_outside_loops(*this, "gather");
  if (!has(link.to)) {
    throw ArgumentError(fmt::format("argument {} leads from {} to {}, so it needs a field on {}, but got one on {}",
                                    tracer.graph().parameters[argument].name, link.from.name(), link.to.name(),
                                    link.to.name(), core::describe(dims())));
  }
  if (indices.has(slot) && has(slot)) {
    throw ArgumentError(fmt::format(
        "cannot gather a field that has the slot {0} already. Reduce it first, or give it another name with "
        "rename(field, {0}, other).",
        slot.name()));
  }
  const Field gathered = tracer.add({.kind = graph::Kind::gather,
                                     .dtype = dtype(),
                                     .dim = tracer.declare(slot),
                                     .value = argument,
                                     .taken = {tracer.declare(link.to)}},
                                    {*this, indices});
  return link.has_absent ? where(indices >= 0, gathered, cast(0, dtype())) : gathered;
}

}  // namespace squall
