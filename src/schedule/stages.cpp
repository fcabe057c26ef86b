#include "schedule/stages.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "schedule/dataflow.hpp"
#include "schedule/indices.hpp"
#include "schedule/meshes.hpp"
#include "schedule/traits.hpp"
#include "squall/core/error.hpp"

namespace squall::schedule {
namespace {

using graph::Hint;
using graph::Kind;
using graph::Node;

/// Fuses four 5-point Laplacians per kernel. On an H100 three are a quarter slower, and five need twice the registers.
constexpr double default_max_redundancy = 12;
/// The same for a stencil on a mesh. An edge has two ends, so an edge stage is fused.
constexpr double default_max_gathered_redundancy = 3;
/// Bounds on the copies of a node, and of the work behind it, in generated code. They keep compile time linear.
constexpr std::size_t max_copies_of_stencil = 48;
constexpr double max_repeated_cost = 3000;
constexpr std::size_t max_copies_when_forced = 20'000;

/// Compilers take more than linear time in the size of a kernel, so one takes no more nodes once it has this many.
constexpr int default_max_work = 2000;

/// A value without dimensions is computed once per tile or row, so up to this cost it is not worth a launch.
constexpr int cheap_scalar_cost = 100;

/// What memory and launches cost, counted in additions.
struct Prices {
  double per_byte, per_kernel;
  /// The levels that share what a kernel on a mesh computes without them.
  double shared_levels;
};
constexpr Prices gpu_prices{10, 1e8, 80};  // 30 T additions and 3 TB a second, and 3 us a launch
constexpr Prices cpu_prices{4, 1e5, 4};

/// A stage evaluates a node at a point.
using Use = std::pair<int, PointId>;

/// Walks from the outputs to the arguments, so that all uses of a node are known when it is decided.
class StageCutter {
 public:
  StageCutter(const Problem& problem, const Target& target, const Choices& choices, Plan& plan)
      : problem_(problem),
        nodes_(problem.graph.nodes),
        plan_(plan),
        prices_(target.is_gpu ? gpu_prices : cpu_prices),
        max_redundancy_(choices.max_redundancy.value_or(default_max_redundancy)),
        max_gathered_redundancy_(choices.max_redundancy.value_or(default_max_gathered_redundancy)),
        max_work_(choices.max_work.value_or(default_max_work)),
        traits_(find_traits(problem)),
        indices_(Box(problem.graph.dims.size())),
        uses_(nodes_.size()),
        results_(nodes_.size()) {}

  std::vector<Stage> run() {
    for (int number = 0; number < std::ssize(plan_.buffers); ++number) {
      const Buffer& buffer = plan_.buffers[number];
      if (buffer.role != Buffer::Role::output) continue;
      const Store store{number, problem_.graph.outputs[buffer.place]};
      const Node& node = nodes_[store.node];
      const bool may_be_direct = node.kind == Kind::reduce && node.dims == buffer.layout.dims && !buffer.is_aliased;
      if (!may_be_direct || !reduced_outputs_.emplace(store.node, store).second) add_output(store);
    }
    for (NodeId id = problem_.graph.node_count(); id-- > 0;) place(id);

    std::vector<int> order(stages_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return depths_[a] > depths_[b]; });
    std::vector<Stage> ordered;
    for (const int stage : order) {
      std::reverse(stages_[stage].scans.begin(), stages_[stage].scans.end());
      ordered.push_back(std::move(stages_[stage]));
    }
    return ordered;
  }

 private:
  void add_output(const Store& store) {
    const graph::Layout& layout = plan_.buffers[store.buffer].layout;
    const int stage = find_stage(0, {layout.dims, layout.box}, -1);
    stages_[stage].stores.push_back(store);
    ++work_[stage];
    use(store.node, {stage, indices_.own_point(layout.dims)});
  }

  void use(NodeId id, Use where) {
    if (plan_.is_number[id] || nodes_[id].kind == Kind::argument) return;
    uses_[id].insert(
        {where.first, nodes_[id].scope != 0 ? where.second : indices_.projected(where.second, nodes_[id].dims)});
    if (uses_[id].size() > max_copies_when_forced) {
      throw TraceError(
          fmt::format("recompute would put more than {} copies of one value in a kernel. Remove it, or "
                      "store a field below it.",
                      max_copies_when_forced));
    }
  }

  void place(NodeId id) {
    const Node& node = nodes_[id];
    if (node.kind == Kind::scan_result) {
      if (!uses_[id].empty()) results_[node.operands[0]].push_back(id);
      return;
    }
    if (node.kind == Kind::scan) place_scan(id);
    if (node.kind == Kind::reduce) return place_reduction(id);
    std::set<Use> uses = std::exchange(uses_[id], {});
    if (uses.empty()) return;
    if (const std::string reason = reason_to_store(id, uses); !reason.empty()) {
      const int stage = stage_to_store_in(id, uses);
      store(id, stage, reason);
      uses = {{stage, indices_.own_point(node.dims)}};
    }
    const std::vector<NodeId> operands = data_operands(problem_, id);
    for (const auto& [stage, point] : uses) {
      work_[stage] += node.kind == Kind::iterate || remaps(problem_, id) ? 8 : is_view(node) ? 0 : 1;
      const std::vector<PointId> reads = operand_points(id, point);
      for (const NodeId operand : operands) {
        const bool is_index = is_index_of(node, operand);
        if (is_index) use(operand, {stage, point});
        if (is_index && operand != node.operands[0]) continue;
        for (const PointId read : reads) use(operand, {stage, read});
      }
    }
  }

  std::vector<PointId> operand_points(NodeId id, PointId point) {
    const Node& node = nodes_[id];
    if (node.kind == Kind::gather) return gathered_points(node, point);
    if (node.kind != Kind::reduce_slots) return {operand_point(id, point)};
    std::vector<PointId> points;
    const Interval slots = problem_.graph.operand_range(node, node.dim);
    for (std::int64_t slot = slots.begin; slot < slots.end; ++slot)
      points.push_back(indices_.moved(point, node.dim, {Index::no_term, slot}));
    return points;
  }

  /// As in `unroll`, a gather that leads back reads where it came from, and at the other end.
  std::vector<PointId> gathered_points(const Node& gather, PointId point) {
    const int from = problem_.graph.number_of(problem_.graph.link(gather.value).from), to = gather.taken[0];
    const Index row = indices_.point(point)[from];
    const auto outward = gathered_from_.find(row);
    if (outward != gathered_from_.end() && plan_.reversals.contains({outward->second.first, gather.value})) {
      const PointId edge = indices_.projected(point, DimSet::of(from));
      return {indices_.moved(point, to, outward->second.second),
              indices_.moved(point, to, looked_up(plan_.argument_nodes[gather.value], edge, to))};
    }
    const NodeId table = gather.operands[1];
    const Index neighbour = looked_up(table, indices_.projected(point, nodes_[table].dims), to);
    gathered_from_[neighbour] = {gather.value, row};
    return {indices_.moved(point, to, neighbour)};
  }

  Index looked_up(NodeId indices, PointId point, int dim) {
    return indices_.look_up(looked_up_.try_emplace({indices, point}, looked_up_.size()).first->second, dim, {});
  }

  /// Where a node that is computed at `point` reads its first operand.
  PointId operand_point(NodeId id, PointId point) {
    const Node& node = nodes_[id];
    const Index index = node.dim >= 0 ? indices_.point(point)[node.dim] : Index{};
    if (node.kind == Kind::shift) return indices_.moved(point, node.dim, index + node.value);
    if (node.kind == Kind::rename) return indices_.moved(point, node.taken[0], index);
    if (remaps(problem_, id)) {
      const Interval range =
          plan_.is_generic ? Interval{0, plan_.planned_size({})} : problem_.graph.extents[id][node.dim].own;
      return indices_.moved(point, node.dim, indices_.remap(node.edge(), index, range));
    }
    PointId read = point;
    if (node.kind != Kind::take) return read;
    for (std::size_t n = 0; n < node.taken.size(); ++n)
      read = indices_.moved(read, node.taken[n], looked_up(node.operands[n + 1], point, node.taken[n]));
    return read;
  }

  /// A reduction that is an output writes there itself, and its other users read it from there.
  void place_reduction(NodeId id) {
    const auto output = reduced_outputs_.find(id);
    const bool is_direct =
        output != reduced_outputs_.end() && plan_.buffers[output->second.buffer].layout.box == needed(id);
    if (output != reduced_outputs_.end() && !is_direct) add_output(output->second);
    if (!is_direct && uses_[id].empty()) return;
    const Node& node = nodes_[id];
    Stage wanted{.dims = nodes_[node.operands[0]].dims, .box = needed(id), .fold_axis = node.dim};
    wanted.box[node.dim] = problem_.graph.operand_range(node, node.dim);
    const int stage = find_stage(depth_before(uses_[id]), wanted, -1);
    if (is_direct) {
      stages_[stage].stores.push_back(output->second);
    } else {
      store(id, stage, "it is the result of a reduction");
    }
    use(node.operands[0], {stage, indices_.own_point(wanted.dims)});
  }

  /// The first stage that reads a node can store it for the others, if it reads just its own point.
  int stage_to_store_in(NodeId id, const std::set<Use>& uses) {
    const Stage wanted{nodes_[id].dims, needed(id)};
    const int depth = depth_before(uses);
    std::vector<Use> first;
    std::ranges::copy_if(uses, std::back_inserter(first),
                         [&](const Use& where) { return depths_[where.first] == depth - 1; });
    const auto [stage, point] = first.front();
    const bool can_host = first.size() == 1 && uses.size() > 1 && nodes_[id].kind != Kind::hint &&
                          point == indices_.own_point(wanted.dims);
    return can_host && merge(stage, wanted) ? stage : find_stage(depth, wanted, -1);
  }

  void place_scan(NodeId id) {
    const Node& scan = nodes_[id];
    std::set<Use> uses;
    for (const NodeId result : results_[id]) uses.insert(uses_[result].begin(), uses_[result].end());
    if (uses.empty()) return;
    int stage = uses.begin()->first;
    const DimSet across = scan.dims.without(scan.dim);
    const auto in_own_column = [&](const Use& where) {
      return where.first == stage && indices_.projected(where.second, across) == indices_.own_point(across);
    };
    if (stages_[stage].dims != scan.dims || !can_scan(stage, scan.dim) || is_full(stage) ||
        !std::ranges::all_of(uses, in_own_column)) {
      stage = find_stage(depth_before(uses), {scan.dims, needed(id)}, scan.dim);
      for (const NodeId result : results_[id])
        store(result, stage, "the result of a scan is read outside its column or kernel");
    }
    stages_[stage].scans.push_back(id);
    uses_[id] = {{stage, indices_.own_point(scan.dims)}};
  }

  /// Empty if the node is better computed where it is used.
  std::string reason_to_store(NodeId id, const std::set<Use>& uses) {
    const Node& node = nodes_[id];
    if (node.kind == Kind::hint && node.hint() == Hint::store) return "the program asks for it with store";
    const bool computes = node.kind == Kind::apply || node.kind == Kind::piecewise || node.kind == Kind::take ||
                          node.kind == Kind::iterate_result || node.kind == Kind::reduce_slots;
    if (node.scope != 0 || traits_[id].must_recompute || plan_.is_region[id]) return "";
    if ((computes || remaps(problem_, id)) &&
        std::ranges::any_of(uses, [&](const Use& where) { return is_full(where.first); })) {
      return "one kernel for all of the program would be slow to compile";
    }
    if (!computes) return "";
    if (uses.size() == 1 && stages_[uses.begin()->first].dims == node.dims) return "";

    const bool is_on_mesh = !(node.dims & plan_.element_dims).empty();
    bool is_kept = false;
    double redundancy = 0;
    double evaluations = 0;
    double readers = 0;
    for (auto first = uses.begin(); first != uses.end(); ++readers) {
      const auto last = uses.lower_bound({first->first + 1, 0});
      const double per_point = is_on_mesh ? copies_per_point({first, last}) : evaluations_per_point({first, last});
      redundancy += per_point;
      is_kept = is_kept || !levels_without(stages_[first->first], node).empty();
      evaluations += per_point * points_that_compute(stages_[first->first], node);
      first = last;
    }
    const Cone cone = measure_cone(problem_, plan_, id, [&](NodeId below) { return traits_[below].is_shifted; });
    if (node.dims.empty() && cone.cost <= cheap_scalar_cost) return "";
    const double points = planned_volume(needed(id), node.dims);
    const bool is_redundant =
        is_on_mesh && traits_[id].gathers && !is_kept
            ? evaluations > max_gathered_redundancy_ * points && is_worth_a_launch(evaluations * cone.cost)
            : !is_on_mesh && redundancy > max_redundancy_;
    const bool multiplies = traits_[id].is_stencil && (is_redundant || uses.size() > max_copies_of_stencil);
    if (multiplies || static_cast<double>(uses.size() - 1) * cone.cost > max_repeated_cost) {
      return fmt::format("it is read at {} points, and fusing would repeat all the work below it", uses.size());
    }

    double bytes = points * size_of(node.dtype) * (1 + readers);
    for (const NodeId leaf : cone.leaves)
      bytes += planned_volume(needed(leaf), nodes_[leaf].dims) * size_of(nodes_[leaf].dtype);
    const double load_cost = is_on_mesh ? gather_cost : 4;
    const double stored_cost =
        points * cone.cost + evaluations * load_cost + bytes * prices_.per_byte + prices_.per_kernel;
    if (evaluations * cone.cost <= stored_cost) return "";
    return fmt::format("fusing would compute each value {:.1f} times, at about {} operations each",
                       evaluations / points, cone.cost);
  }

  bool is_worth_a_launch(double cost) const { return cost > prices_.per_kernel; }

  /// On a mesh the real sizes count also in shape-generic plans, since their ratios hardly change.
  double planned_volume(const Box& box, DimSet dims) const {
    return problem_.graph.tables.empty() ? plan_.planned_volume(box, dims) : volume(box, dims);
  }

  /// At how many of its points a stage computes a node anew. On a mesh, a tile has all components and several levels.
  double points_that_compute(const Stage& stage, const Node& node) const {
    if (problem_.graph.tables.empty() || (stage.dims & plan_.element_dims).empty())
      return planned_volume(stage.box, stage.dims);
    const DimSet own = stage.dims & (node.dims | plan_.element_dims | problem_.graph.slot_dims);
    return volume(stage.box, own) *
           std::max(volume(stage.box, levels_without(stage, node)) / prices_.shared_levels, 1.0);
  }

  DimSet levels_without(const Stage& stage, const Node& node) const {
    return level_dims(problem_.graph, stage.box, stage.dims.without(node.dims));
  }

  /// On a mesh, points share only what the components of a vector do, which one tile has.
  double copies_per_point(const std::vector<Use>& uses) {
    const Stage& stage = stages_[uses.front().first];
    std::set<PointId> points;
    for (const auto& [number, point] : uses) points.insert(point);
    double tile = 1;
    const DimSet others =
        plan_.element_dims | problem_.graph.slot_dims | level_dims(problem_.graph, stage.box, stage.dims);
    for (const int dim : stage.dims.without(others)) {
      if (std::ranges::none_of(points, [&](PointId point) { return indices_.point(point)[dim].term == dim; })) continue;
      tile *= static_cast<double>(stage.box[dim].size());
      for (const PointId point : std::exchange(points, {})) {
        const Index index = indices_.point(point)[dim];
        for (std::int64_t n = stage.box[dim].begin; n < stage.box[dim].end; ++n)
          points.insert(index.term == dim ? indices_.moved(point, dim, {Index::no_term, n + index.offset}) : point);
      }
    }
    return static_cast<double>(points.size()) / tile;
  }

  /// Estimates sharing between neighbours, with a tile of two points along each of up to three shifted dimensions.
  double evaluations_per_point(const std::vector<Use>& uses) const {
    std::set<std::vector<std::int64_t>> offsets;
    for (const auto& [stage, point] : uses) {
      std::vector<std::int64_t> offset;
      for (Index index : indices_.point(point)) {
        while (index.term != Index::no_term && indices_.term(index.term).is_edge_rule()) {
          index = indices_.term(index.term).inner + index.offset;
        }
        constexpr std::int64_t far_apart = 1 << 20;
        offset.push_back(index.offset + index.term * far_apart);
      }
      offsets.insert(offset);
    }
    int tile = 1;
    for (int dim = 0; dim < problem_.graph.dim_count() && tile < 8; ++dim) {
      if (std::ranges::all_of(offsets, [&](const auto& offset) { return offset[dim] == (*offsets.begin())[dim]; }))
        continue;
      tile *= 2;
      for (std::vector<std::int64_t> offset : std::vector(offsets.begin(), offsets.end())) {
        ++offset[dim];
        offsets.insert(offset);
      }
    }
    return static_cast<double>(offsets.size()) / tile;
  }

  void store(NodeId id, int stage, const std::string& reason) {
    const graph::Layout layout{.dtype = nodes_[id].dtype, .dims = nodes_[id].dims, .box = needed(id)};
    stages_[stage].stores.push_back(
        {plan_.add({.role = Buffer::Role::scratch, .layout = layout, .reason = reason}), id});
  }

  const Box& needed(NodeId id) const { return problem_.demand[id].value(); }

  int depth_before(const std::set<Use>& uses) const {
    int depth = 0;
    for (const auto& [stage, point] : uses) depth = std::max(depth, depths_[stage] + 1);
    return depth;
  }

  bool is_full(int stage) const { return work_[stage] >= max_work_; }

  bool can_scan(int stage, int dim) const {
    const Stage& host = stages_[stage];
    return dim < 0 || (host.fold_axis < 0 && (host.scans.empty() || nodes_[host.scans.front()].dim == dim));
  }

  bool are_about_equal(const Box& a, const Box& b, DimSet dims) const {
    const Box both = hull(a, b);
    if (!plan_.is_generic) return volume(both, dims) <= 1.5 * std::min(volume(a, dims), volume(b, dims));
    if (plan_.is_wary) return false;
    constexpr int widest_halo = 16;
    bool is_near = true;
    for (const int dim : dims)
      is_near = is_near && both[dim].size() <= std::min(a[dim].size(), b[dim].size()) + widest_halo;
    return is_near && !is_empty(intersect(a, b));
  }

  /// Grows a stage to take on more work, if that is of its kind and on about its box.
  bool merge(int stage, const Stage& wanted) {
    Stage& host = stages_[stage];
    const int axis = wanted.fold_axis;
    if (is_full(stage) || host.dims != wanted.dims || host.fold_axis != axis ||
        (axis >= 0 && host.box[axis] != wanted.box[axis]) || !are_about_equal(host.box, wanted.box, host.dims)) {
      return false;
    }
    host.box = hull(host.box, wanted.box);
    return true;
  }

  /// Stages of one depth are independent, so they can merge and share their loads.
  int find_stage(int depth, const Stage& wanted, int scan_dim) {
    std::vector<int>& candidates = by_depth_[depth];
    for (const int stage : candidates) {
      if (can_scan(stage, scan_dim) && merge(stage, wanted)) return stage;
    }
    candidates.push_back(static_cast<int>(stages_.size()));
    stages_.push_back(wanted);
    depths_.push_back(depth);
    work_.push_back(0);
    return candidates.back();
  }

  const Problem& problem_;
  const std::vector<Node>& nodes_;
  Plan& plan_;
  Prices prices_;
  double max_redundancy_, max_gathered_redundancy_;
  int max_work_;
  std::vector<Traits> traits_;
  IndexAlgebra indices_;
  std::vector<std::set<Use>> uses_;
  std::vector<std::vector<NodeId>> results_;  // of each scan, those that are used
  std::vector<Stage> stages_;
  std::vector<int> depths_;  // how many stages must run after each
  std::vector<int> work_;    // the nodes that each has
  std::map<int, std::vector<int>> by_depth_;
  std::map<NodeId, Store> reduced_outputs_;
  std::map<std::pair<NodeId, PointId>, int> looked_up_;
  std::map<Index, std::pair<graph::Value, Index>> gathered_from_;  // the table and row of each neighbour
};

}  // namespace

std::vector<Stage> cut_into_stages(const Problem& problem, const Target& target, const Choices& choices, Plan& plan) {
  return StageCutter(problem, target, choices, plan).run();
}

}  // namespace squall::schedule
