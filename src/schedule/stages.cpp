#include "schedule/stages.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "schedule/dataflow.hpp"
#include "schedule/indices.hpp"
#include "schedule/traits.hpp"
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

/// Compilers take more than linear time in the size of a kernel, so one takes no more nodes once it has this many.
constexpr int default_max_work = 2000;

/// A value without dimensions is computed once per tile or row, so up to this cost it is not worth a launch.
constexpr int cheap_scalar_cost = 100;

/// What memory and launches cost, counted in additions.
struct Prices {
  double per_byte, per_kernel;
};
constexpr Prices gpu_prices{10, 1e8};  // 30 T additions and 3 TB a second, and 3 us a launch
constexpr Prices cpu_prices{4, 1e5};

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
      const PointId read = operand_point(id, point);
      for (const NodeId operand : operands) {
        const bool is_index = is_index_of(node, operand);
        if (is_index) use(operand, {stage, point});
        if (!is_index || operand == node.operands[0]) use(operand, {stage, read});
      }
    }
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
    for (std::size_t n = 0; n < node.taken.size(); ++n) {
      const int source = looked_up_.try_emplace({node.operands[n + 1], point}, looked_up_.size()).first->second;
      read = indices_.moved(read, node.taken[n], indices_.look_up(source, node.taken[n], {}));
    }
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
                          node.kind == Kind::iterate_result;
    if (node.scope != 0 || traits_[id].must_recompute || plan_.is_region[id]) return "";
    if ((computes || remaps(problem_, id)) &&
        std::ranges::any_of(uses, [&](const Use& where) { return is_full(where.first); })) {
      return "one kernel for all of the program would be slow to compile";
    }
    if (!computes) return "";
    if (uses.size() == 1 && stages_[uses.begin()->first].dims == node.dims) return "";

    double redundancy = 0;
    double evaluations = 0;
    double readers = 0;
    for (auto first = uses.begin(); first != uses.end(); ++readers) {
      const auto last = uses.lower_bound({first->first + 1, 0});
      const double per_point = evaluations_per_point({first, last});
      redundancy += per_point;
      evaluations += per_point * plan_.planned_volume(stages_[first->first].box, stages_[first->first].dims);
      first = last;
    }
    const Cone cone = measure_cone(problem_, plan_, id, [&](NodeId below) { return traits_[below].is_shifted; });
    if (node.dims.empty() && cone.cost <= cheap_scalar_cost) return "";
    const bool multiplies =
        traits_[id].is_stencil && (redundancy > max_redundancy_ || uses.size() > max_copies_of_stencil);
    if (multiplies || static_cast<double>(uses.size() - 1) * cone.cost > max_repeated_cost) {
      return fmt::format("it is read at {} points, and fusing would repeat all the work below it", uses.size());
    }

    const double points = plan_.planned_volume(needed(id), node.dims);
    double bytes = points * size_of(node.dtype) * (1 + readers);
    for (const NodeId leaf : cone.leaves)
      bytes += plan_.planned_volume(needed(leaf), nodes_[leaf].dims) * size_of(nodes_[leaf].dtype);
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
  double max_redundancy_;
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
};

}  // namespace

std::vector<Stage> cut_into_stages(const Problem& problem, const Target& target, const Choices& choices, Plan& plan) {
  return StageCutter(problem, target, choices, plan).run();
}

}  // namespace squall::schedule
