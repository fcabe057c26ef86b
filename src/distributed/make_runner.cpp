// Gives every input and output of every piece its memory.
#include "core/shape.hpp"
#include "distributed/runner.hpp"
#include "graph/neighbours.hpp"
#include "runtime/allocate.hpp"
#include "schedule/dataflow.hpp"

namespace squall::distributed {
namespace {

using core::Overlap;
using graph::Layout;

/// An array as a kernel sees it.
struct Storage {
  Pointer start;
  Layout layout;
};

class RunnerMaker {
 public:
  RunnerMaker(program::Compiler& compiler, const Itinerary& itinerary, const program::Binding& binding,
              std::span<const Array> locals)
      : compiler_(compiler),
        whole_(itinerary.whole),
        graph_(whole_.graph),
        problem_(binding.problem),
        locals_(locals),
        arguments_(static_cast<int>(problem_.arguments.size())),
        scratch_base_(static_cast<int>(locals.size())) {
    runner_.device = binding.device;
    runner_.results = binding.results;
    runner_.numbers.emplace(problem_, schedule::find_numbers(problem_), std::span<NodeId* const>());
    for (int source = 0; source < arguments_; ++source) sources_.push_back(storage_of(locals[source], {source}));
    for (const Itinerary::Stage& stage : itinerary.stages) {
      for (const Step::Target& target : stage.step.targets) {
        if (target.source < 0) continue;
        // The results of a reduction pass between ranks as they are, so their order cannot follow one rank's arrays.
        sources_.push_back(reserve(graph_.nodes[target.node].dtype, target.dims, own_box(target),
                                   stage.step.reduced >= 0 ? Layout() : widest_of(problem_)));
      }
    }
  }

  void add_stage(const Itinerary::Stage& planned, const Communicator& communicator, bool is_generic) {
    // What the stages pass on stays, and the rest of the scratch memory serves each in turn.
    const std::int64_t kept = used_;
    Runner::Stage& stage = runner_.stages.emplace_back(runner_.device);
    std::vector<std::vector<Storage>> inputs;
    for (const Piece& piece : planned.pieces) {
      const std::vector<Storage>& read = inputs.emplace_back(place_inputs(planned.step, piece, stage));
      add_task(planned.step, piece, read,
               planned.step.reduced >= 0 ? place_blocks(piece, stage) : place_outputs(planned.step, piece, stage),
               is_generic);
    }
    if (planned.step.reduced >= 0) {
      add_trees(planned.step, stage);
    } else {
      std::vector<Place> sources, destinations;
      sources.reserve(sources_.size());
      for (int source = 0; source < std::ssize(sources_); ++source) sources.push_back(place_of_source(source));
      for (const Wish& wish : planned.routes.wanted) {
        const std::size_t piece = planned.wishers[destinations.size()];
        destinations.push_back(place_of(inputs[piece][wish.source], planned.pieces[piece].numberings));
      }
      stage.traffic.emplace(communicator, runner_.device, planned.routes, sources, destinations, zero_base_ + 1);
    }
    runner_.scratch_bytes = std::max(runner_.scratch_bytes, std::exchange(used_, kept));
  }

  Runner finish() && { return std::move(runner_); }

 private:
  Layout blank_layout(DType dtype) const {
    return {.dtype = dtype, .box = Box(graph_.dims.size()), .strides = std::vector<std::int64_t>(graph_.dims.size())};
  }

  Storage storage_of(const Array& array, Pointer start) const {
    Storage storage{start, blank_layout(array.dtype())};
    for (const Range& range : array.ranges()) {
      const int dim = graph_.number_of(range.dim);
      storage.layout.dims = storage.layout.dims | DimSet::of(dim);
      storage.layout.box[dim] = {range.begin, range.end};
      storage.layout.strides[dim] = array.stride(range.dim);
    }
    storage.layout.misalignment = program::misalignment_of(array);
    return storage;
  }

  /// Dense scratch memory, in the order of `model`.
  Storage reserve(DType dtype, DimSet dims, const Box& box, const Layout& model,
                  std::int64_t alignment = runtime::allocation_alignment) {
    Storage storage{{scratch_base_, core::round_up(used_, alignment)}, blank_layout(dtype)};
    storage.layout.dims = dims;
    storage.layout.box = box;
    if (runner_.device.is_gpu())
      storage.layout.misalignment = static_cast<int>(storage.start.offset % Layout::widest_access);
    const std::vector<int> order = memory_order(graph_, model, dims);
    std::vector<Range> ranges;
    ranges.reserve(order.size());
    for (const int dim : order) ranges.push_back({graph_.dims[dim], box[dim].begin, box[dim].end});
    used_ = storage.start.offset + core::check_ranges(ranges) * size_of(dtype);
    const std::vector<std::int64_t> strides = core::dense_strides(ranges);
    for (std::size_t n = 0; n < order.size(); ++n) storage.layout.strides[order[n]] = strides[n];
    return storage;
  }

  /// By the indices of this rank's arrays.
  Box own_box(const Step::Target& target) const {
    Box box = target.box;
    for (const int dim : target.dims& whole_.split)
      box[dim] = whole_.axes[dim]->local((whole_.axes[dim]->own() & box[dim]).hull());
    return box;
  }

  Place place_of(const Storage& storage, std::span<const Numbering> numberings) const {
    const Layout& layout = storage.layout;
    Place place{storage.start, layout.dtype};
    for (const int dim : layout.dims) {
      place.sides.push_back({graph_.dims[dim], layout.strides[dim], Numbering(-layout.box[dim].begin)});
      if (!numberings.empty()) place.renumber(graph_.dims[dim], numberings[dim]);
    }
    return place;
  }

  Place place_of_own(const Storage& storage) const {
    std::vector<Numbering> numberings(graph_.dims.size());
    for (const int dim : whole_.split) numberings[dim] = whole_.axes[dim]->local;
    return place_of(storage, numberings);
  }

  Place place_of_source(int source) const {
    return whole_.is_spread[source] ? place_of_own(sources_[source]) : place_of(sources_[source], {});
  }

  /// The interior's view of one of this rank's arrays.
  Storage in_place(Storage storage, const Piece& piece) const {
    for (const int dim : whole_.is_mesh ? DimSet() : storage.layout.dims)
      storage.layout.box[dim] = piece.numberings[dim](storage.layout.box[dim]);
    return storage;
  }

  Overlap overlap_of(const Step::Target& target, int source) const {
    if (target.output < 0 || source < 0 || source >= arguments_ || graph_.parameters[source].is_number)
      return Overlap::none;
    return core::overlap_of(locals_[arguments_ + target.output], locals_[source]);
  }

  bool is_read_in_place(const Step& step, const Piece& piece, const Piece::Input& input) const {
    const bool is_split = !(input.dims & whole_.split).empty();
    if (piece.is_interior) return !is_split || !whole_.is_mesh || whole_.is_spread[input.source];
    return !is_split && std::ranges::all_of(step.targets, [&](const Step::Target& target) {
      return overlap_of(target, input.source) == Overlap::none;
    });
  }

  std::vector<Storage> place_inputs(const Step& step, const Piece& piece, Runner::Stage& stage) {
    std::vector<Storage> inputs;
    for (const Piece::Input& input : piece.inputs) {
      const auto number = static_cast<int>(inputs.size());
      const graph::Parameter& parameter = piece.graph.parameters[number];
      if (core::is_assigned(input.fixed)) {
        const auto table = piece.graph.tables.find(number);
        const Array& placed = runner_.fixed.emplace_back(
            table != piece.graph.tables.end() ? table->second->on(runner_.device) : input.fixed.to(runner_.device));
        inputs.push_back(storage_of(placed, {zero_base_, address_of(placed)}));
      } else if (input.source < 0 || parameter.is_number) {
        inputs.push_back({{parameter.is_number ? number : zero_base_}, blank_layout(parameter.dtype)});
      } else if (is_read_in_place(step, piece, input)) {
        inputs.push_back(in_place(sources_[number], piece));
      } else {
        const Layout& model = sources_[number].layout;
        inputs.push_back(reserve(parameter.dtype, input.dims, piece.box_of(input.dims, input.need), model));
        if (whole_.is_spread[number]) continue;
        stage.copies_in.add(selection_of(graph_, memory_order(graph_, model, input.dims), input.need),
                            place_of_source(number), place_of(inputs.back(), piece.numberings));
      }
    }
    return inputs;
  }

  std::vector<Storage> place_outputs(const Step& step, const Piece& piece, Runner::Stage& stage) {
    std::vector<Storage> outputs;
    for (const auto& [number, dims, need] : piece.outputs) {
      const Step::Target& target = step.targets[number];
      const int output = arguments_ + target.output;
      const Storage own = target.source >= 0 ? sources_[target.source] : storage_of(locals_[output], {output});
      const Box box = piece.box_of(dims, need);
      if (piece.is_interior) {
        outputs.push_back(narrowed(in_place(own, piece), box));
        continue;
      }
      outputs.push_back(reserve(own.layout.dtype, dims, box, own.layout));
      stage.copies_out.add(selection_of(graph_, memory_order(graph_, own.layout, dims), need),
                           place_of(outputs.back(), piece.numberings), place_of_own(own));
    }
    return outputs;
  }

  Storage narrowed(Storage storage, const Box& box) const {
    Layout& layout = storage.layout;
    std::int64_t skipped = 0;
    for (const int dim : layout.dims)
      skipped += (box[dim].begin - layout.box[dim].begin) * layout.strides[dim] * size_of(layout.dtype);
    layout.box = box;
    storage.start.offset += skipped;
    if (runner_.device.is_gpu())
      layout.misalignment = static_cast<int>(core::modulo(layout.misalignment + skipped, Layout::widest_access));
    return storage;
  }

  std::vector<Storage> place_blocks(const Piece& piece, Runner::Stage& stage) {
    std::vector<Storage> blocks;
    stage.blocks_offset = used_ = core::round_up(used_, runtime::allocation_alignment);
    for (const auto& [number, dims, need] : piece.outputs)
      blocks.push_back(reserve(piece.graph.results[blocks.size()], dims, piece.box_of(dims, need), Layout(), 1));
    stage.blocks_bytes = used_ - stage.blocks_offset;
    return blocks;
  }

  void add_trees(const Step& step, Runner::Stage& stage) const {
    stage.axis = whole_.axes[step.reduced];
    for (const Step::Target& target : step.targets) {
      const Node& node = graph_.nodes[target.node];
      const Storage& result = sources_[target.source];
      stage.trees.push_back({node.op, node.dtype, graph_.operand_range(node, node.dim),
                             static_cast<std::int64_t>(volume(result.layout.box, target.dims))});
      stage.results.push_back(result.start.offset);
    }
  }

  void add_task(const Step& step, const Piece& piece, const std::vector<Storage>& inputs,
                const std::vector<Storage>& outputs, bool is_generic) {
    const auto binding = std::make_shared<program::Binding>(
        program::Binding{runner_.device, {piece.graph, piece.demand, {}, {}, {}}, {}});
    graph::Problem& problem = binding->problem;
    Runner::Task task{{binding, nullptr}, {}, piece.is_interior};
    for (const auto& [start, layout] : inputs) task.values.push_back(start), problem.arguments.push_back(layout);
    for (const auto& [start, layout] : outputs) {
      const Step::Target& target = step.targets[piece.outputs[problem.outputs.size()].target];
      task.values.push_back(start), problem.outputs.push_back(layout);
      std::vector<Overlap>& overlaps = problem.overlaps.emplace_back(inputs.size(), Overlap::none);
      for (std::size_t n = 0; n < inputs.size(); ++n) {
        const bool are_users = start.base < scratch_base_ && inputs[n].start.base < scratch_base_;
        if (are_users) overlaps[n] = overlap_of(target, inputs[n].start.base);
      }
    }
    task.compiled.executable = compiler_.build_piece(*binding, is_generic);
    runner_.stages.back().tasks.push_back(std::move(task));
  }

  program::Compiler& compiler_;
  const Whole& whole_;
  const graph::BoundGraph& graph_;
  const graph::Problem& problem_;
  std::span<const Array> locals_;
  int arguments_, scratch_base_, zero_base_ = scratch_base_ + 1;
  /// By the indices of this rank's arrays.
  std::vector<Storage> sources_;
  std::int64_t used_ = 0;
  Runner runner_;
};

}  // namespace

Runner make_runner(program::Compiler& compiler, const Itinerary& itinerary, const Ownership& ownership,
                   const program::Binding& binding, std::span<const Array> locals, bool is_generic) {
  const runtime::cpu::ThreadLimit limit(ownership.threads);
  RunnerMaker maker(compiler, itinerary, binding, locals);
  for (const Itinerary::Stage& stage : itinerary.stages) maker.add_stage(stage, ownership.communicator, is_generic);
  return std::move(maker).finish();
}

}  // namespace squall::distributed
