// Traces scan and iterate. A body is ordinary nodes, marked with the scope of its loop.
#include <fmt/format.h>

#include <limits>
#include <set>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/iterate.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/scan.hpp"

namespace squall::detail {
namespace {

using graph::Kind;
using graph::Node;
using graph::NodeId;
using graph::Tracer;
using graph::Type;

/// A loop while it is traced. Its scope stays open as long as it lives.
class Loop {
 public:
  Loop() = default;
  ~Loop() { tracer_.close_scope(node.inner_scope); }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Traces the body until the carry's types and dimensions settle. They only ever grow, so they do.
  /// `inputs` are known to lend it their dimensions, which spares a trace.
  void trace(const Flattened& init, const std::vector<Field>& inputs, const std::function<Flattened()>& body) {
    graph::DimSet dims;
    const auto add_dims = [&](const std::vector<Field>& fields) {
      for (const Field& field : fields) dims = dims | tracer_.node_of(field).dims;
      if (node.dim >= 0) dims = dims.without(node.dim);
    };
    add_dims(init.leaves);
    const graph::DimSet of_init = dims;
    add_dims(inputs);
    dims = of_init | dims.without(tracer_.graph().element_dims);  // a body that gathers may not pass these on
    for (const Field& part : init.leaves) types_.push_back(tracer_.type_of(part));
    Flattened next;
    for (bool has_grown = true; has_grown;) {
      const std::pair tried(types_, dims);
      tracer_.close_scope(node.inner_scope);
      node.inner_scope = tracer_.open_scope();
      carry = each_part({.kind = Kind::carry, .weak = true, .scope = node.inner_scope, .dims = dims});
      next = body();
      for (std::size_t n = 0; n < types_.size(); ++n)
        types_[n] = graph::promote(types_[n], tracer_.type_of(next.leaves[n]));
      add_dims(next.leaves);
      has_grown = tried != std::pair(types_, dims);
    }
    for (const Flattened* values : {&init, &std::as_const(next)}) {
      for (std::size_t n = 0; n < types_.size(); ++n) append(tracer_.convert(values->leaves[n], types_[n].dtype));
    }
    node.value = std::ssize(node.operands) / 2;
  }

  void append(const Field& operand) {
    for (const Field& part : tracer_.parts(operand)) {
      node.dims = node.dims | tracer_.node_of(part).dims;
      node.operands.push_back(tracer_.id_of(part));
    }
  }

  /// The values from outside that the loop reads at its own point, in an order that does not depend on their numbers.
  std::vector<NodeId> captures() const {
    std::vector<NodeId> found;
    std::set<NodeId> seen;
    for (std::vector<NodeId> open = node.operands; !open.empty();) {
      const NodeId id = open.back();
      open.pop_back();
      const Node& reached = tracer_.graph().nodes[id];
      if (reached.scope > node.inner_scope || !seen.insert(id).second) continue;
      if (reached.scope < node.inner_scope) {
        found.push_back(id);
      } else {
        open.insert(open.end(), reached.operands.begin() + (reached.kind == Kind::take ? 1 : 0),
                    reached.operands.end());
      }
    }
    return found;
  }

  int outer_scope() const {
    int scope = 0;
    for (const NodeId id : captures()) scope = std::max(scope, tracer_.graph().nodes[id].scope);
    return scope;
  }

  /// Records the loop, and returns its results. In an outer loop, one may still wait for a field to give it a dtype.
  std::vector<Field> finish(Kind result) {
    const NodeId loop = tracer_.id_of(tracer_.intern(node));
    return each_part(
        {.kind = result, .weak = node.scope != 0, .scope = node.scope, .dims = node.dims, .operands = {loop}});
  }

  Node node;
  std::vector<Field> carry;

 private:
  /// A field for each leaf of the carry, from a node like `model` for each real part.
  std::vector<Field> each_part(Node model) const {
    const bool may_be_weak = model.weak;
    std::vector<Field> fields;
    for (const Type type : types_) {
      model.dtype = core::part_of(type.dtype);
      model.weak = may_be_weak && type.weak;
      const auto next = [&] {
        const Field part = tracer_.intern(model);
        ++model.value;
        return part;
      };
      const Field first = next();
      fields.push_back(graph::is_complex(type.dtype) ? tracer_.pair(first, next()) : first);
    }
    return fields;
  }

  Tracer& tracer_ = Tracer::current();
  std::vector<Type> types_;
};

/// Passes on what a body returned, if it has the structure of the carry.
Flattened like_init(std::string_view name, const Flattened& init, Flattened next) {
  if (next.leaves.size() == init.leaves.size() && next.outline == init.outline) return next;
  throw TraceError(fmt::format("the body of {} must return what it carries: {}", name,
                               next.leaves.size() == init.leaves.size()
                                   ? "the lengths or keys of its result differ"
                                   : fmt::format("the number of fields is {} in the carry, but {} in the result",
                                                 init.leaves.size(), next.leaves.size())));
}

void check_scan(Tracer& tracer, Dim dim, const std::vector<Field>& init, const std::vector<Field>& inputs) {
  bool has_range = false;
  for (const Field& input : inputs) {
    tracer.require_outside_loops(input, "scan");
    has_range = has_range || input.has(dim);
  }
  if (!has_range) throw ArgumentError(fmt::format("a scan along {} needs an input with that dimension", dim.name()));
  for (const Field& part : init) {
    tracer.require_outside_loops(part, "start a scan from");
    if (part.has(dim)) {
      throw ArgumentError(fmt::format("the first carry of a scan along {} cannot have that dimension", dim.name()));
    }
  }
}

/// The steps that are left, as an i32 so that counting them does not halve the lanes of a vector.
Field step_counter(const Field& max_steps) {
  if (!graph::is_integer(max_steps.dtype())) {
    throw TraceError(fmt::format("iterate needs an integer as max_steps, but got {}. Round it, and cast it to i32.",
                                 name_of(max_steps.dtype())));
  }
  const Field steps = size_of(max_steps.dtype()) < 4 || max_steps.dtype() == DType::i32
                          ? max_steps
                          : min(max(max_steps, 0), std::numeric_limits<std::int32_t>::max());
  return cast(steps, DType::i32);
}

}  // namespace

std::vector<Field> scan(Sweep sweep, const ScanBody& body, const Flattened& init, const std::vector<Field>& inputs) {
  Tracer& tracer = Tracer::current();
  check_scan(tracer, sweep.dim, init.leaves, inputs);
  // A node of its own for each input lets the scheduler stage it, however else the field is read.
  std::vector<Field> levels;
  for (const Field& input : inputs) {
    const auto [dtype, weak] = tracer.type_of(input);
    levels.push_back(tracer.add({.kind = Kind::hint, .dtype = dtype, .weak = weak}, {input}));
  }
  Loop loop;
  loop.node = {.kind = Kind::scan, .reversed = sweep.is_downward, .dim = tracer.declare(sweep.dim)};
  loop.trace(init, inputs, [&] { return like_init("a scan", init, body(loop.carry, levels)); });
  const graph::DimSet elements = loop.node.dims & tracer.graph().element_dims;
  for (const Field& level : levels) loop.append(level);
  if (const graph::DimSet others =
          (loop.node.dims & tracer.graph().element_dims).without(elements).without(loop.node.dim);
      !elements.empty() && !others.empty()) {
    throw TraceError(fmt::format("a scan has an input on {}, but its carry is on {}. Gather before the scan.",
                                 tracer.graph().dims[*others.begin()].name(),
                                 tracer.graph().dims[*elements.begin()].name()));
  }
  if (loop.outer_scope() != 0)
    throw TraceError("a scan inside the body of another loop cannot depend on the outer carry");
  return loop.finish(Kind::scan_result);
}

std::vector<Field> iterate(const std::function<Flattened(const std::vector<Field>&)>& body, const Flattened& init,
                           const std::function<Field(const std::vector<Field>&)>& until, const Field& max_steps) {
  Flattened counted = init;
  counted.leaves.push_back(step_counter(max_steps));
  Loop loop;
  loop.node.kind = Kind::iterate;
  const auto state = [&] { return std::vector(loop.carry.begin(), loop.carry.end() - 1); };
  loop.trace(counted, {}, [&] {
    Flattened next = like_init("iterate", init, body(state()));
    next.leaves.push_back(loop.carry.back() - 1);
    return next;
  });
  loop.append(cast(until(state()), DType::boolean) | (loop.carry.back() <= 0));
  loop.node.scope = loop.outer_scope();
  for (const NodeId captured : loop.captures()) loop.node.operands.push_back(captured);
  std::vector<Field> results = loop.finish(Kind::iterate_result);
  results.pop_back();
  return results;
}

}  // namespace squall::detail
