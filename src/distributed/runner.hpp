#pragma once

#include "distributed/cutting/tree.hpp"
#include "distributed/itinerary.hpp"
#include "program/compiler.hpp"

namespace squall::distributed {

/// An itinerary, bound to the strides and overlaps of this rank's arrays, and compiled.
/// Its addresses are the call's values, then that of the scratch memory, and 0.
struct Runner {
  struct Task {
    program::Prepared::Piece compiled;
    /// For the executable's values.
    std::vector<Pointer> values;
    bool is_interior;
  };
  struct Stage {
    explicit Stage(Device device) : copies_in(device), copies_out(device) {}

    std::optional<Traffic> traffic;
    /// From arrays that every rank has to the inputs of pieces, and from the outputs of rims to the targets.
    Moves copies_in, copies_out;
    std::vector<Task> tasks;
    /// Of a reducing step. The blocks lie one after another in the scratch memory, and each result has a place there.
    const Axis* axis = nullptr;
    std::vector<Tree> trees;
    std::int64_t blocks_offset = 0, blocks_bytes = 0;
    std::vector<std::int64_t> results;
  };

  /// `values` has the call's, and is used up.
  void run(Ownership& ownership, runtime::ScratchPool& scratch, std::vector<graph::Value>& values);
  program::Prepared describe() const;

  Device device;
  /// Those of a call without outputs.
  std::vector<program::NewArray> results;
  /// Of the whole call, so that every rank refuses a number that does not fit, and before it sends anything.
  std::optional<program::Numbers> numbers;
  std::vector<Stage> stages;
  /// Tables and indices on the device.
  std::vector<Array> fixed;
  std::int64_t scratch_bytes = 0;

 private:
  void launch(const Stage& stage, bool interior, std::span<const graph::Value> bases);
  void finish_reduction(Transport& transport, const Stage& stage, std::byte* scratch);

  program::Call::Memory memory_;
  std::vector<std::byte> blocks_;
};

/// `locals` has this rank's part of each of the problem's arguments and outputs. That of a number is not assigned.
Runner make_runner(program::Compiler& compiler, const Itinerary& itinerary, const Ownership& ownership,
                   const program::Binding& binding, std::span<const Array> locals, bool is_generic);

}  // namespace squall::distributed
