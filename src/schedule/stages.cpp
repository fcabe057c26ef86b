#include "schedule/stages.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "schedule/dataflow.hpp"
#include "schedule/indices.hpp"
#include "squall/core/error.hpp"

namespace squall::schedule {
namespace {

using graph::Hint;
using graph::Kind;
using graph::Node;

/// Fuses four 5-point Laplacians per kernel. On an H100 three are a quarter slower, and five need twice the registers.
constexpr double default_max_redundancy = 12;
/// Bounds on the copies of a node, and of the work behind it, in generated code. They keep compile time linear.
constexpr std::size_t max_copies_of_stencil = 48;
constexpr double max_repeated_cost = 3000;
constexpr std::size_t max_copies_when_forced = 20'000;

/// What memory and launches cost, counted in additions.
struct Prices {
  double per_byte, per_kernel;
};
constexpr Prices gpu_prices{10, 1e8};  // 30 T additions and 3 TB a second, and 3 us a launch
constexpr Prices cpu_prices{4, 1e5};

/// A stage evaluates a node at a point.
using Use = std::pair<int, PointId>;

/// What is known of a node from the nodes around it.
struct Traits {
  /// It combines values from several points, so recomputing it multiplies the work below it.
  bool is_stencil = false;
  bool is_shifted = false;
  bool must_recompute = false;
  /// A hash of the shifts between a node that is no stencil and its leaves.
  std::size_t displacement = 0;
};

std::vector<Traits> find_traits(const Problem& problem) {
  const auto& nodes = problem.graph.nodes;
  std::vector<Traits> traits(nodes.size());
  for (NodeId id = 0; id < problem.graph.node_count(); ++id) {
    const Node& node = nodes[id];
    if (node.kind == Kind::scan_result || (node.kind == Kind::hint && node.hint() == Hint::store)) continue;
    std::set<std::size_t> displacements;
    for (const NodeId operand : data_operands(problem, id)) {
      traits[id].is_stencil = traits[id].is_stencil || traits[operand].is_stencil;
      if (!nodes[operand].dims.empty()) displacements.insert(traits[operand].displacement);
    }
    traits[id].is_stencil = traits[id].is_stencil || displacements.size() > 1;
    if (!displacements.empty()) traits[id].displacement = *displacements.begin();
    if (node.kind == Kind::shift) traits[id].displacement += mix(1, node.dim) * static_cast<std::size_t>(node.value);
  }
  for (NodeId id = problem.graph.node_count(); id-- > 0;) {
    const Node& node = nodes[id];
    const bool is_hint = node.kind == Kind::hint;
    const bool forces =
        is_hint && node.hint() != Hint::none ? node.hint() == Hint::recompute : traits[id].must_recompute;
    for (const NodeId operand : data_operands(problem, id)) {
      if (node.kind == Kind::shift || (is_view(node) && traits[id].is_shifted)) traits[operand].is_shifted = true;
      if (forces && node.kind != Kind::scan_result) traits[operand].must_recompute = true;
    }
  }
  return traits;
}

/// Walks from the outputs to the arguments, so that all uses of a node are known when it is decided.
class StageCutter {
 public:
  StageCutter(const Problem& problem, const Target& target, const Choices& choices, Plan& plan)
      : problem_(problem),
        nodes_(problem.graph.nodes),
        plan_(plan),
        prices_(target.is_gpu ? gpu_prices : cpu_prices),
        max_redundancy_(choices.max_redundancy.value_or(default_max_redundancy)),
        traits_(find_traits(problem)),
        indices_(Box(problem.graph.dims.size())),
        uses_(nodes_.size()),
        results_(nodes_.size()) {}

  std::vector<Stage> run() {
    for (std::size_t output = 0; output < problem_.outputs.size(); ++output) {
      const graph::Layout& layout = problem_.outputs[output];
      if (is_empty(layout.box)) continue;
      const int stage = find_stage(0, layout.dims, layout.box, -1);
      const NodeId id = problem_.graph.outputs[output];
      stages_[stage].stores.push_back({static_cast<int>(problem_.arguments.size() + output), id});
      use(id, {stage, indices_.own_point(layout.dims)});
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
    std::set<Use> uses = std::exchange(uses_[id], {});
    if (uses.empty()) return;
    if (const std::string reason = reason_to_store(id, uses); !reason.empty()) {
      const int stage = find_stage(depth_before(uses), node.dims, needed(id), -1);
      store(id, stage, reason);
      uses = {{stage, indices_.own_point(node.dims)}};
    }
    const std::vector<NodeId> operands = data_operands(problem_, id);
    for (auto [stage, point] : uses) {
      if (node.kind == Kind::shift)
        point = indices_.moved(point, node.dim, indices_.point(point)[node.dim] + node.value);
      if (remaps(problem_, id)) {
        const Interval range = problem_.graph.extents[id][node.dim].own;
        point = indices_.moved(point, node.dim, indices_.remap(node.edge(), indices_.point(point)[node.dim], range));
      }
      for (const NodeId operand : operands) use(operand, {stage, point});
    }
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
    if (stages_[stage].dims != scan.dims || !can_scan(stage, scan.dim) || !std::ranges::all_of(uses, in_own_column)) {
      stage = find_stage(depth_before(uses), scan.dims, needed(id), scan.dim);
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
    const bool computes = node.kind == Kind::apply || node.kind == Kind::piecewise;
    if (!computes || node.scope != 0 || traits_[id].must_recompute) return "";
    if (uses.size() == 1 && stages_[uses.begin()->first].dims == node.dims) return "";

    double redundancy = 0;
    double evaluations = 0;
    double readers = 0;
    for (auto first = uses.begin(); first != uses.end(); ++readers) {
      const auto last = uses.lower_bound({first->first + 1, 0});
      const double per_point = evaluations_per_point({first, last});
      redundancy += per_point;
      evaluations += per_point * volume(stages_[first->first].box, stages_[first->first].dims);
      first = last;
    }
    const Cone cone = measure_cone(problem_, plan_, id, [&](NodeId below) { return traits_[below].is_shifted; });
    const bool multiplies =
        traits_[id].is_stencil && (redundancy > max_redundancy_ || uses.size() > max_copies_of_stencil);
    if (multiplies || static_cast<double>(uses.size() - 1) * cone.cost > max_repeated_cost) {
      return fmt::format("it is read at {} points, and fusing would repeat all the work below it", uses.size());
    }

    const double points = volume(needed(id), node.dims);
    double bytes = points * size_of(node.dtype) * (1 + readers);
    for (const NodeId leaf : cone.leaves)
      bytes += volume(needed(leaf), nodes_[leaf].dims) * size_of(nodes_[leaf].dtype);
    constexpr double load_cost = 4;
    const double stored_cost =
        points * cone.cost + evaluations * load_cost + bytes * prices_.per_byte + prices_.per_kernel;
    if (evaluations * cone.cost <= stored_cost) return "";
    return fmt::format("fusing would compute each value {:.1f} times, at about {} operations each",
                       evaluations / points, cone.cost);
  }

  /// Estimates sharing between neighbours, with a tile of two points along each of up to three shifted dimensions.
  double evaluations_per_point(const std::vector<Use>& uses) const {
    std::set<std::vector<std::int64_t>> offsets;
    for (const auto& [stage, point] : uses) {
      std::vector<std::int64_t> offset;
      for (Index index : indices_.point(point)) {
        while (index.term != Index::no_term && !indices_.term(index.term).is_variable()) {
          index = indices_.term(index.term).inner + index.offset;
        }
        offset.push_back(index.offset);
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

  bool can_scan(int stage, int dim) const {
    return dim < 0 || stages_[stage].scans.empty() || nodes_[stages_[stage].scans.front()].dim == dim;
  }

  /// Stages of one depth are independent, so those on about the same box merge and share their loads.
  int find_stage(int depth, DimSet dims, const Box& box, int scan_dim) {
    for (int stage = 0; stage < static_cast<int>(stages_.size()); ++stage) {
      if (depths_[stage] != depth || stages_[stage].dims != dims || !can_scan(stage, scan_dim)) continue;
      const Box both = hull(stages_[stage].box, box);
      if (volume(both, dims) <= 1.5 * std::min(volume(box, dims), volume(stages_[stage].box, dims))) {
        stages_[stage].box = both;
        return stage;
      }
    }
    stages_.push_back({dims, box});
    depths_.push_back(depth);
    return static_cast<int>(stages_.size()) - 1;
  }

  const Problem& problem_;
  const std::vector<Node>& nodes_;
  Plan& plan_;
  Prices prices_;
  double max_redundancy_;
  std::vector<Traits> traits_;
  IndexAlgebra indices_;
  std::vector<std::set<Use>> uses_;
  std::vector<std::vector<NodeId>> results_;  // of each scan, those that are used
  std::vector<Stage> stages_;
  std::vector<int> depths_;  // how many stages must run after each
};

}  // namespace

std::vector<Stage> cut_into_stages(const Problem& problem, const Target& target, const Choices& choices, Plan& plan) {
  return StageCutter(problem, target, choices, plan).run();
}

}  // namespace squall::schedule
