// The members of a Connectivity that copy between devices.
#include "core/memory.hpp"
#include "core/shape.hpp"
#include "graph/neighbours.hpp"
#include "squall/core/error.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall {

Connectivity::Connectivity(const Array& table, Dim from_dim, Dim to_dim)
    : Connectivity(table, from_dim, Range{to_dim, 0, core::max_index}) {}

Connectivity::Connectivity(const Array& table, Dim from_dim, const Range& to_range) : from(from_dim), to(to_range.dim) {
  try {
    if (!core::is_assigned(table)) throw ArgumentError("the table is an Array that was never assigned");
    neighbours_ = std::make_shared<graph::Neighbours>(table.to(Device::cpu()), from, to_range);
  } catch (Error& error) {
    error.add_context("Connectivity");
    throw;
  }
  slot = neighbours_->link().slots.dim;
}

const Array& graph::Neighbours::on(Device device) const {
  if (!device.is_gpu()) return table_;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = on_gpus_.find(device.index()); found != on_gpus_.end()) return found->second;
  }
  const Array there = empty(table_.dtype(), {link_.slots, table_.range(link_.from)}, device, Padding::aligned_rows);
  // Slot by slot, both sides are dense, so no kernel or temporary is needed.
  for (std::int64_t slot = link_.slots.begin; slot < link_.slots.end; ++slot)
    copy(there[link_.slots.dim.range(slot, slot + 1)], table_);
  const std::lock_guard lock(mutex_);
  return on_gpus_.try_emplace(device.index(), there.transposed({link_.from, link_.slots.dim})).first->second;
}

}  // namespace squall
