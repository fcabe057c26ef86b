#include "distributed/runner.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/shape.hpp"

namespace squall::distributed {
namespace {

void copy_between(Device device, std::byte* to, const std::byte* from, std::int64_t bytes, bool waits) {
  if (bytes == 0) return;
  if (device.is_gpu()) return runtime::gpu::copy_bytes(device, to, from, bytes, waits);
  std::memcpy(to, from, bytes);
}

std::string describe_parcels(const std::vector<Parcel>& parcels) {
  std::int64_t bytes = 0;
  for (const Parcel& parcel : parcels) bytes += parcel.bytes;
  return fmt::format("{} message{} of {} in all", parcels.size(), parcels.size() == 1 ? "" : "s",
                     core::describe_bytes(bytes));
}

}  // namespace

void Runner::run(Ownership& ownership, runtime::ScratchPool& scratch, std::vector<graph::Value>& values) {
  if (numbers) numbers->compute(values, memory_.numbers);
  const runtime::cpu::ThreadLimit limit(ownership.threads);
  const runtime::Lease lease = scratch.take(scratch_bytes);
  values.insert(values.end(), {std::bit_cast<graph::Value>(lease.data()), 0});
  for (const Array& array : fixed) core::ArrayAccess::memory(array)->use_on_current_stream();
  for (Stage& stage : stages) {
    // All that the rims read is copied first, since the interior may write over it.
    if (stage.traffic) stage.traffic->pack(ownership.channel, values);
    stage.copies_in.run(values);
    // A GPU gets the interior before the host waits for the packing.
    if (device.is_gpu()) launch(stage, true, values);
    if (stage.traffic) stage.traffic->post(ownership.channel);
    if (!device.is_gpu()) launch(stage, true, values);
    if (stage.traffic) stage.traffic->finish(ownership.channel);
    launch(stage, false, values);
    stage.copies_out.run(values);
    if (stage.axis != nullptr) finish_reduction(transport_of(ownership.communicator), stage, lease.data());
  }
}

void Runner::launch(const Stage& stage, bool interior, std::span<const graph::Value> bases) {
  for (const Task& task : stage.tasks) {
    if (task.is_interior != interior) continue;
    memory_.values.clear();
    for (const auto& [base, offset] : task.values) memory_.values.push_back(bases[base] + offset);
    task.compiled.executable->launch(memory_);
  }
}

void Runner::finish_reduction(Transport& transport, const Stage& stage, std::byte* scratch) {
  blocks_.resize(stage.blocks_bytes);
  copy_between(device, blocks_.data(), scratch + stage.blocks_offset, stage.blocks_bytes, true);
  finish_trees(transport, *stage.axis, stage.trees, blocks_);
  const std::byte* result = blocks_.data();
  for (std::size_t n = 0; n < stage.trees.size(); result += stage.trees[n++].block_bytes()) {
    // CUDA has read memory that is not pinned by the time that it returns.
    copy_between(device, scratch + stage.results[n], result, stage.trees[n].block_bytes(), false);
  }
}

program::Prepared Runner::describe() const {
  program::Prepared prepared{.device = device, .scratch_bytes = scratch_bytes};
  for (const Stage& stage : stages) {
    for (const Task& task : stage.tasks) prepared.pieces.push_back(task.compiled);
    if (stage.traffic && !(stage.traffic->received().empty() && stage.traffic->sent().empty())) {
      prepared.stored.push_back(
          {"halos", fmt::format("this rank receives {}, and sends {}", describe_parcels(stage.traffic->received()),
                                describe_parcels(stage.traffic->sent()))});
    }
    if (stage.axis != nullptr) {
      prepared.stored.push_back({"partial results, " + core::describe_bytes(stage.blocks_bytes),
                                 fmt::format("the ranks reduce along {} together", stage.axis->range.dim.name())});
    }
  }
  return prepared;
}

}  // namespace squall::distributed
