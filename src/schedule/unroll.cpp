#include "schedule/unroll.hpp"

#include "core/interrupt.hpp"
#include "graph/edge_rules.hpp"
#include "graph/regions.hpp"
#include "schedule/dataflow.hpp"
#include "schedule/selects.hpp"

namespace squall::schedule {
namespace {

using graph::Edge;
using graph::Kind;
using graph::mix;
using graph::Node;
using graph::Op;
using Does = Instruction::Kind;

/// Stands for a value whose operands have to be lowered first.
constexpr int pending = -1;

struct InstructionHash {
  std::size_t operator()(const Instruction& instruction) const {
    std::size_t hash =
        mix(mix(static_cast<std::size_t>(instruction.kind), static_cast<int>(instruction.op)), instruction.value);
    for (const int operand : instruction.operands) hash = mix(hash, operand);
    for (const Index index : instruction.at) hash = mix(mix(hash, index.term), index.offset);
    return hash;
  }
};

class Unroller {
 public:
  Unroller(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase, const Tile& tile)
      : problem_(problem),
        nodes_(problem.graph.nodes),
        plan_(plan),
        kernel_(kernel),
        phase_(phase),
        tile_(tile),
        code_{IndexAlgebra(tile.origins, tile.anchors,
                           !plan.is_generic                  ? Knowledge::all
                           : kernel.columns && !plan.is_wary ? Knowledge::halos
                                                             : Knowledge::none)},
        indices_(code_.indices) {}

  Code body() && {
    if (kernel_.fold) {
      for (const Store& store : phase_.stores) code_.carry.push_back(fold_tile(store, kernel_.fold->axis));
      return std::move(code_);
    }
    if (!phase_.is_sweep()) {
      for (const PointId point : tile_points()) write_all(point);
      return std::move(code_);
    }
    const Node& scan = nodes_[phase_.scan];
    const graph::LoopParts parts(scan);
    for (const NodeId next : parts.next) {
      code_.carry.push_back(add({.kind = Does::carry, .dtype = nodes_[next].dtype, .value = std::ssize(code_.carry)}));
    }
    std::vector<PointId> levels = tile_points();
    if (scan.reversed) std::reverse(levels.begin(), levels.end());
    for (const PointId level : levels) {
      const std::vector<int> next = lower_all(parts.next, level);
      const int has_started = has_started_at(level);
      for (std::size_t part = 0; part < next.size(); ++part) {
        int& carry = code_.carry[part];
        carry = truth_of(has_started) == true
                    ? next[part]
                    : operation(Op::select, nodes_[parts.next[part]].dtype, {has_started, next[part], carry});
      }
      write_all(level);
    }
    return std::move(code_);
  }

  Code start() && {
    code_.carry = lower_all(graph::LoopParts(nodes_[phase_.scan]).init, indices_.own_point(kernel_.dims));
    return std::move(code_);
  }

  Code results() && {
    for (const Store& store : phase_.stores) {
      code_.carry.push_back(
          add({.kind = Does::carry, .dtype = nodes_[store.node].dtype, .value = std::ssize(code_.carry)}));
    }
    write_all(indices_.own_point(kernel_.dims));
    code_.carry.clear();
    return std::move(code_);
  }

 private:
  using Task = std::pair<NodeId, PointId>;

  std::vector<PointId> tile_points() {
    std::vector<PointId> points{indices_.own_point(kernel_.dims)};
    std::vector<int> dims = kernel_.order;
    if (kernel_.columns) dims.push_back(kernel_.columns->axis);
    for (const int dim : dims) {
      const std::size_t count = points.size();
      for (int step = 1; step < tile_.size[dim]; ++step) {
        for (std::size_t n = 0; n < count; ++n) points.push_back(indices_.moved(points[n], dim, {dim, step}));
      }
    }
    return points;
  }

  /// An aligned chunk may begin before its sweep does.
  int has_started_at(PointId point) {
    const Columns& columns = kernel_.columns.value();
    if (!columns.has_levels_adjacent) return constant(DType::boolean, 1);
    const Index level = indices_.point(point)[columns.axis];
    const Interval all = hull(indices_.values(level), phase_.levels);
    return inside(level, nodes_[phase_.scan].reversed ? Interval{all.begin, phase_.levels.end}
                                                      : Interval{phase_.levels.begin, all.end});
  }

  /// Where a buffer can be accessed. A heavy kernel uses all of a slot, so that few indices need clamps or tests.
  Interval range_of(int number, int dim) const {
    const Buffer& buffer = plan_.buffers[number];
    const bool is_whole = buffer.role == Buffer::Role::local && kernel_.columns && kernel_.columns->is_heavy;
    return is_whole ? kernel_.columns->levels : buffer.layout.box[dim];
  }

  void write_all(PointId point) {
    for (const Store& store : phase_.stores) {
      const graph::Layout& layout = plan_.buffers[store.buffer].layout;
      Write write{store.buffer, indices_.point(indices_.projected(point, layout.dims))};
      bool happens = true;
      for (const int dim : layout.dims) {
        const Interval range = range_of(store.buffer, dim);
        const std::optional<bool> inside = indices_.is_inside(write.at[dim], range);
        if (!inside) write.conditions.emplace_back(write.at[dim], range);
        happens = happens && inside != false;
      }
      if (!happens) continue;
      write.value = kernel_.fold ? code_.carry[&store - phase_.stores.data()] : value_for(store, store.node, point);
      code_.writes.push_back(std::move(write));
    }
  }

  int value_for(const Store& store, NodeId id, PointId point) {
    return store.copy_of >= 0 ? load(store.copy_of, point) : lower(id, point);
  }

  /// The tile is a power of two along the axis, and is aligned to it.
  int fold_tile(const Store& store, int axis) {
    const Node& node = nodes_[store.node];
    std::vector<int> values;
    for (const PointId point : tile_points()) {
      const int counts = inside(indices_.point(point)[axis], kernel_.box[axis]);
      const int identity = constant(node.dtype, graph::identity_of(node.op, node.dtype));
      const int value = truth_of(counts) == false ? identity : value_for(store, node.operands[0], point);
      values.push_back(truth_of(counts) ? value : operation(Op::select, node.dtype, {counts, value, identity}));
    }
    for (std::size_t count = values.size() / 2; count > 0; count /= 2) {
      for (std::size_t n = 0; n < count; ++n)
        values[n] = operation(node.op, node.dtype, {values[2 * n], values[2 * n + 1], -1});
    }
    return values.front();
  }

  std::vector<int> lower_all(std::span<const NodeId> ids, PointId point) {
    std::vector<int> values;
    for (const NodeId id : ids) values.push_back(lower(id, point));
    return values;
  }

  /// Works through an explicit stack, since a graph may be deeper than the call stack.
  int lower(NodeId id, PointId point) {
    const std::size_t waiting = stack_.size();
    if (const int known = need(id, point); known != pending) return known;
    for (;;) {
      const Task task = stack_.back();
      const int value = try_lower(task.first, task.second);
      if (value == pending) continue;
      lowered_[key_of(task)] = value;
      if (loop_depth_ > 0) lowered_in_loops_.push_back(key_of(task));
      stack_.pop_back();
      if (stack_.size() == waiting) return value;
    }
  }

  static std::int64_t key_of(Task task) { return std::int64_t{task.first} << 32 | task.second; }

  /// The value of a node if it is lowered already. Otherwise that becomes the next task.
  int need(NodeId id, PointId point) {
    const Task task{id, nodes_[id].scope != 0 ? point : indices_.projected(point, nodes_[id].dims)};
    if (const auto found = lowered_.find(key_of(task)); found != lowered_.end()) return found->second;
    stack_.push_back(task);
    return pending;
  }

  int try_lower(NodeId id, PointId point) {
    const Node& node = nodes_[id];
    if (node.kind == Kind::constant && !(node.varies && plan_.is_generic)) return constant(node.dtype, node.value);
    if (!problem_.demand[id]) return constant(node.dtype, 0);  // in a branch that no wanted point takes
    if (plan_.is_number[id]) return add({.kind = Does::number, .dtype = node.dtype, .value = id});
    if (const auto source = phase_.sources.find(id); source != phase_.sources.end()) return load(source->second, point);
    const Index index = node.dim >= 0 ? indices_.point(point)[node.dim] : Index{};
    switch (node.kind) {
      case Kind::index: return add({.kind = Does::index, .dtype = node.dtype, .at = {index}});
      case Kind::compare:
        return inside(index, graph::compared_interval(problem_.graph, node),
                      node.op == Op::equal ? std::optional(false) : std::nullopt);
      case Kind::rename: return need(node.operands[0], indices_.moved(point, node.taken[0], index));
      case Kind::take: return take(node, point);
      case Kind::gather: return gather(node, point);
      case Kind::reduce_slots: return reduce_slots(node, point);
      case Kind::iterate: return iterate(id, point);
      case Kind::iterate_result: {
        const int first = need(node.operands[0], point);
        return first == pending ? pending : first + static_cast<int>(node.value);
      }
      case Kind::shift: return need(node.operands[0], indices_.moved(point, node.dim, index + node.value));
      case Kind::extend: return extend(id, point, index);
      case Kind::piecewise: return choose(need(node.operands[0], point), node.operands[1], node.operands[2], point);
      case Kind::apply: return apply(id, point);
      // The body reads the carry before a level's new one is set, and stores read results afterwards.
      case Kind::carry:
        if (const auto loop = first_currents_.find(node.scope); loop != first_currents_.end()) {
          return loop->second + static_cast<int>(node.value);
        }
        [[fallthrough]];
      case Kind::scan_result: return code_.carry[node.value];
      default: return need(node.operands[0], point);
    }
  }

  int take(const Node& node, PointId point) {
    PointId at = point;
    for (std::size_t n = 0; n < node.taken.size(); ++n) {
      const int value = need(node.operands[n + 1], point);
      if (value == pending) return pending;
      const int dim = node.taken[n];
      const Interval range = problem_.graph.operand_range(node, dim);
      const Instruction& index = code_.instructions[value];
      at = indices_.moved(at, dim,
                          index.kind == Does::constant && !plan_.is_generic
                              ? indices_.remap(Edge::clamp, {Index::no_term, index.value}, range)
                              : indices_.look_up(value, dim, range));
    }
    return need(node.operands[0], at);
  }

  int gather(const Node& node, PointId point) {
    const NodeId field = node.operands[0];
    const std::optional<Box>& needed = problem_.demand[field];
    if (!needed) return constant(node.dtype, 0);
    const int neighbour = need(node.operands[1], point);
    if (neighbour == pending) return pending;
    const int dim = node.taken[0];
    const auto field_at = [&](Index index) { return need(field, indices_.moved(point, dim, index)); };
    const std::optional<Index> start = way_back(node, point);
    if (!start) return field_at(indices_.neighbour(neighbour, dim, (*needed)[dim]));

    const DType dtype = nodes_[node.operands[1]].dtype;
    const int here = add({.kind = Does::index, .dtype = dtype, .at = {*start}});
    const auto is_here = [&](int index) { return operation(Op::equal, DType::boolean, {index, here, -1}); };
    const auto end = [&](int number) {
      const Index slot{Index::no_term, problem_.graph.link(node.value).slots.begin + number};
      return load(static_cast<int>(node.value), indices_.moved(point, node.dim, slot));
    };
    const int first = end(0), second = end(1);
    const int other = operation(Op::select, dtype, {is_here(first), second, first});
    const int near = field_at(*start);
    const int far = near == pending ? pending : field_at(indices_.neighbour(other, dim, (*needed)[dim]));
    if (far == pending) return pending;
    if (neighbour == second) return operation(Op::select, node.dtype, {is_here(first), far, near});
    return operation(Op::select, node.dtype, {is_here(neighbour), near, far});
  }

  /// The row that this point was reached from, if a gather here is known to lead back to it through one of its slots.
  std::optional<Index> way_back(const Node& gather, PointId point) const {
    const graph::Graph& graph = problem_.graph;
    const Index row = indices_.point(point)[graph.number_of(graph.link(gather.value).from)];
    const auto table = phase_.sources.find(plan_.argument_nodes[gather.value]);
    if (row.term == Index::no_term || row.offset != 0 || table == phase_.sources.end() || table->second != gather.value)
      return std::nullopt;
    const Term& term = indices_.term(row.term);
    if (!term.is_neighbour) return std::nullopt;
    const Instruction& outward = code_.instructions[term.source];
    if (!outward.is_load() || !plan_.reversals.contains({outward.value, gather.value})) return std::nullopt;
    return outward.at[graph.number_of(graph.link(outward.value).from)];
  }

  int reduce_slots(const Node& node, PointId point) {
    const Interval slots = problem_.graph.operand_range(node, node.dim);
    int total = pending;
    for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) {
      const PointId at = indices_.moved(point, node.dim, {Index::no_term, slot});
      const int value = need(node.operands[0], at);
      if (value == pending) return pending;
      const int next = slot == slots.begin ? value : operation(node.op, node.dtype, {total, value, -1});
      if (node.operands.size() < 3) {
        total = next;
        continue;
      }
      if (slot == slots.begin) total = need(node.operands[1], at);
      const int is_present = total == pending ? pending : need(node.operands[2], at);
      if (is_present == pending) return pending;
      total = operation(Op::select, node.dtype, {is_present, next, total});
    }
    return total;
  }

  /// Returns the first of the loop's variables; the others follow it.
  int iterate(NodeId id, PointId point) {
    const Node& node = nodes_[id];
    for (std::size_t& ready = ready_operands_[key_of({id, point})]; ready < node.operands.size(); ++ready) {
      const NodeId operand = node.operands[ready];
      if (nodes_[operand].scope != node.inner_scope && need(operand, point) == pending) return pending;
    }
    ready_operands_.erase(key_of({id, point}));
    const graph::LoopParts parts(node);
    const std::vector<int> init = lower_all(parts.init, point);
    // A tile may reach points that nothing needs, where the loop might never meet its test.
    int is_needed = constant(DType::boolean, 1);
    for (const int dim : node.dims)
      is_needed = logic(Op::bit_and, is_needed, inside(indices_.point(point)[dim], problem_.demand[id].value()[dim]));
    const int is_idle = logic(Op::bit_not, is_needed, -1);
    const int count = static_cast<int>(init.size());
    const int first = static_cast<int>(code_.instructions.size());
    for (const int value : init) append(Does::variable, {value, -1, -1});
    first_currents_[node.inner_scope] = append(Does::loop, {-1, -1, -1}) + 1;
    for (int part = 0; part < count; ++part) append(Does::current, {first + part, -1, -1});

    ++loop_depth_;
    const std::size_t lowered_before = lowered_in_loops_.size();
    const int done = logic(Op::bit_or, is_idle, lower(parts.inputs[0], point));
    append(Does::leave, {done, -1, -1});
    const std::vector<int> next = lower_all(parts.next, point);
    for (int part = 0; part < count; ++part) append(Does::update, {first + part, next[part], done});
    append(Does::repeat, {-1, -1, -1});
    --loop_depth_;

    for (const Instruction& instruction : std::span(code_.instructions).subspan(first)) numbered_.erase(instruction);
    for (; lowered_in_loops_.size() > lowered_before; lowered_in_loops_.pop_back())
      lowered_.erase(lowered_in_loops_.back());
    return first;
  }

  /// Adds a part of a loop, which is never shared.
  int append(Does kind, std::array<int, 3> operands) {
    const DType dtype = operands[0] < 0 ? DType::boolean : code_.instructions[operands[0]].dtype;
    code_.instructions.push_back({.kind = kind, .dtype = dtype, .operands = operands});
    return static_cast<int>(code_.instructions.size()) - 1;
  }

  int extend(NodeId id, PointId point, Index index) {
    const Node& node = nodes_[id];
    const Interval range = problem_.graph.extents[id][node.dim].own;
    if (node.edge() == Edge::pad) return choose(inside(index, range), node.operands[0], node.operands[1], point);
    if (!remaps(problem_, id)) return need(node.operands[0], point);
    const int value =
        need(node.operands[0], indices_.moved(point, node.dim, indices_.remap(node.edge(), index, range)));
    if (value == pending || !node.reversed || indices_.is_inside(index, range) == true) return value;
    const int is_odd =
        add({.kind = Does::reflected, .dtype = DType::boolean, .value = node.value, .at = {index}, .range = range});
    return operation(Op::select, node.dtype, {is_odd, operation(Op::negate, node.dtype, {value, -1, -1}), value});
  }

  int choose(int condition, NodeId if_true, NodeId if_false, PointId point) {
    if (condition == pending) return pending;
    if (const std::optional<bool> known = truth_of(condition)) return need(*known ? if_true : if_false, point);
    const int first = need(if_true, point);
    const int second = first == pending ? pending : need(if_false, point);
    return second == pending ? pending : operation(Op::select, nodes_[if_true].dtype, {condition, first, second});
  }

  /// 1 where a heavy kernel has no need of a quotient. What a slot holds there could send it down a slow path.
  int harmless_divisor(NodeId quotient, PointId point, int divisor) {
    const Node& node = nodes_[quotient];
    if (!kernel_.columns || !kernel_.columns->is_heavy || !kernel_.columns->staged || loop_depth_ > 0) return divisor;
    const int axis = kernel_.columns->axis;
    if (node.scope == 0 && !node.dims.has(axis)) return divisor;
    const int is_needed =
        inside(indices_.point(point)[axis], node.scope == 0 ? problem_.demand[quotient].value()[axis] : phase_.levels);
    return truth_of(is_needed) ? divisor : operation(Op::select, node.dtype, {is_needed, divisor, one(node.dtype)});
  }

  int apply(NodeId id, PointId point) {
    const Node& node = nodes_[id];
    std::array<int, 3> operands{-1, -1, -1};
    for (std::size_t n = 0; n < node.operands.size(); ++n) {
      operands[n] = need(node.operands[n], point);
      if (operands[n] == pending) return pending;
    }
    if (node.op == Op::divide && graph::is_real(node.dtype)) operands[1] = harmless_divisor(id, point, operands[1]);
    if (node.op == Op::cast) return cast(operands[0], node.dtype);
    if (node.dtype == DType::boolean && (node.op == Op::bit_and || node.op == Op::bit_or || node.op == Op::bit_not)) {
      return logic(node.op, operands[0], operands[1]);
    }
    return operation(node.op, node.dtype, operands);
  }

  /// Bools convert by comparing and selecting, so that a back end may hold them as it likes.
  int cast(int value, DType to) {
    const DType from = code_.instructions[value].dtype;
    if (from == to) return value;
    if (to == DType::boolean) return operation(Op::not_equal, to, {value, constant(from, 0), -1});
    if (from != DType::boolean) return operation(Op::cast, to, {value, -1, -1});
    return operation(Op::select, to, {value, one(to), constant(to, 0)});
  }

  int one(DType dtype) {
    return constant(dtype, graph::with_type(dtype, [](auto type) { return graph::to_value(decltype(type)(1)); }));
  }

  /// Folds the masks of regions, so that `choose` can drop a branch.
  int logic(Op op, int a, int b) {
    if (op == Op::bit_not) {
      if (const std::optional<bool> known = truth_of(a)) return constant(DType::boolean, *known ? 0 : 1);
    } else {
      const bool decisive = op == Op::bit_or;
      if (const std::optional<bool> known = truth_of(a)) return *known == decisive ? a : b;
      if (const std::optional<bool> known = truth_of(b)) return *known == decisive ? b : a;
    }
    return operation(op, DType::boolean, {a, b, -1});
  }

  int inside(Index index, Interval range, std::optional<bool> usual = true) {
    if (const std::optional<bool> known = indices_.is_inside(index, range, usual))
      return constant(DType::boolean, *known ? 1 : 0);
    return add({.kind = Does::inside, .dtype = DType::boolean, .at = {index}, .range = range});
  }

  int load(int buffer, PointId point) {
    const graph::Layout& layout = plan_.buffers[buffer].layout;
    Point at(layout.box.size());
    bool must_stay = loop_depth_ > 0;
    if (kernel_.is_turned(buffer) || kernel_.is_fed(buffer)) {  // the whole tile is at hand, so it needs no clamp
      return add({.kind = Does::gather, .dtype = layout.dtype, .value = buffer, .at = indices_.point(point)});
    }
    for (const int dim : layout.dims) {
      at[dim] =
          indices_.remap(Edge::clamp, indices_.point(point)[dim], range_of(buffer, dim), plan_.is_wary ? buffer : -1);
      must_stay = must_stay || (at[dim].term != Index::no_term && indices_.term(at[dim].term).source >= 0);
    }
    return add(
        {.kind = must_stay ? Does::gather : Does::load, .dtype = layout.dtype, .value = buffer, .at = std::move(at)});
  }

  std::optional<bool> truth_of(int value) const {
    const Instruction& instruction = code_.instructions[value];
    return instruction.kind == Does::constant ? std::optional(instruction.value != 0) : std::nullopt;
  }

  int constant(DType dtype, graph::Value value) {
    return add({.kind = Does::constant, .dtype = dtype, .value = value});
  }

  int operation(Op op, DType dtype, std::array<int, 3> operands) {
    return add({.kind = Does::apply, .dtype = dtype, .op = op, .operands = operands});
  }

  int add(Instruction instruction) {
    const auto [entry, is_new] = numbered_.try_emplace(instruction, static_cast<int>(code_.instructions.size()));
    if (is_new) code_.instructions.push_back(std::move(instruction));
    return entry->second;
  }

  const Problem& problem_;
  const std::vector<Node>& nodes_;
  const Plan& plan_;
  const Kernel& kernel_;
  const Phase& phase_;
  const Tile& tile_;
  Code code_;
  IndexAlgebra& indices_;
  std::vector<Task> stack_;
  std::unordered_map<std::int64_t, int> lowered_;
  std::unordered_map<Instruction, int, InstructionHash> numbered_;
  int loop_depth_ = 0;
  std::vector<std::int64_t> lowered_in_loops_;
  std::map<int, int> first_currents_;  // by the scope of an iterate
  /// How far each waiting loop has come through its operands, of which a large body has thousands.
  std::unordered_map<std::int64_t, std::size_t> ready_operands_;
};

}  // namespace

Code unroll(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase, const Tile& tile) {
  core::check_interrupt();
  Code code = Unroller(problem, plan, kernel, phase, tile).body();
  if (!problem.graph.tables.empty()) drop_needless_selects(code);
  return code;
}

Code unroll_start(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase,
                  const Tile& tile) {
  return Unroller(problem, plan, kernel, phase, tile).start();
}

Code unroll_results(const Problem& problem, const Plan& plan, const Kernel& kernel, const Phase& phase,
                    const Tile& tile) {
  Tile of_results = tile;
  const Fold& fold = kernel.fold.value();
  of_results.origins[fold.axis] = fold.results;
  of_results.anchors[fold.axis] = std::nullopt;
  return Unroller(problem, plan, kernel, phase, of_results).results();
}

}  // namespace squall::schedule
