// Differentiates `iterate` forward: the loop is traced again, with the derivatives of its carry as further parts.
#include <limits>
#include <set>

#include "graph/algebra.hpp"
#include "graph/linearise.hpp"
#include "graph/marks.hpp"
#include "graph/slopes.hpp"
#include "graph/tracer.hpp"
#include "squall/graph/iterate.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {
namespace {

using Fields = std::vector<Field>;

/// The copy's test includes the original's count of steps.
Fields repeat(const std::function<Fields(const Fields&)>& body, const Fields& init,
              const std::function<Field(const Fields&)>& until) {
  return iterate(body, init, until, std::numeric_limits<std::int32_t>::max());
}

/// Records nodes of a finished loop's body again, on other carries and with some values from outside replaced.
struct BodyCopy {
  int scope;
  std::map<int, Fields> carries;  // by scope
  std::map<NodeId, Field> copies{};
  std::map<NodeId, Fields> loops{};

  Field of(NodeId root) {
    Tracer& tracer = Tracer::current();
    for (std::vector<NodeId> open{root}; !open.empty();) {
      const NodeId id = open.back();
      Node node = tracer.graph().nodes[id];
      const auto missing =
          std::ranges::find_if(node.operands, [&](NodeId operand) { return !copies.contains(operand); });
      if (copies.contains(id) || node.scope < scope) {
        copies.try_emplace(id, tracer.field_of(id));
      } else if (node.kind == Kind::carry) {
        copies[id] = carries.at(node.scope)[node.value];
      } else if (node.kind == Kind::iterate_result) {
        copies[id] = of_inner_loop(node.operands[0])[node.value];
      } else if (missing != node.operands.end()) {
        open.push_back(*missing);
        continue;
      } else {
        Fields operands;
        for (const NodeId operand : std::exchange(node.operands, {})) operands.push_back(copies.at(operand));
        node.scope = 0;
        copies[id] = tracer.add(node, operands);
      }
      open.pop_back();
    }
    return copies.at(root);
  }

  Fields of(std::span<const NodeId> roots) {
    Fields fields;
    for (const NodeId root : roots) {
      const Field copy = of(root);
      fields.push_back(cast(copy, copy.dtype()));
    }
    return fields;
  }

  const Fields& of_inner_loop(NodeId id) {
    if (const auto known = loops.find(id); known != loops.end()) return known->second;
    const Node loop = Tracer::current().graph().nodes[id];
    const LoopParts parts(loop);
    const auto inside = [&](const Fields& carry) {
      BodyCopy inner = *this;
      inner.carries[loop.inner_scope] = carry;
      return inner;
    };
    return loops[id] = repeat([&](const Fields& carry) { return inside(carry).of(parts.next); }, of(parts.init),
                              [&](const Fields& carry) { return inside(carry).of(parts.inputs[0]); });
  }
};

class LoopTangents {
 public:
  LoopTangents(NodeId loop, const IsActive& is_active) : loop_(tracer_.graph().nodes[loop]), parts_(loop_) {
    std::vector<NodeId> ends(parts_.init.begin(), parts_.init.end());
    ends.insert(ends.end(), parts_.next.begin(), parts_.next.end());
    for (const NodeId id : leaves_of(ends)) {
      if (is_outside(id) && is_active(id)) sources_.push_back(id);
    }
    find_tangents();
  }

  std::vector<Slope> slopes_of(int part) {
    Fields init = BodyCopy{loop_.inner_scope, {}}.of(parts_.init);
    for (const auto& [of, source] : tangents_)
      init.push_back(cast(parts_.init[of] == sources_[source], init[of].dtype()));
    const auto is_done = [&](const Fields& carry) {
      return BodyCopy{loop_.inner_scope, {{loop_.inner_scope, carry}}}.of(parts_.inputs[0]);
    };
    const Fields results = repeat([&](const Fields& carry) { return step(carry); }, init, is_done);
    std::vector<Slope> slopes;
    for (const Tangent& tangent : tangents_) {
      if (tangent.first != part) continue;
      const Field& slope = results[place_of(tangent)];
      slopes.push_back({sources_[tangent.second], slope, slope != 0});
    }
    return slopes;
  }

 private:
  /// A part of the carry, and the number of a source.
  using Tangent = std::pair<int, int>;

  bool is_outside(NodeId id) const { return tracer_.graph().nodes[id].scope < loop_.inner_scope; }

  std::vector<NodeId> leaves_of(const std::vector<NodeId>& roots) const {
    std::vector<NodeId> reached = derivative_order(roots, [&](NodeId id) { return is_outside(id); });
    std::erase_if(reached, [&](NodeId id) {
      const Node& node = tracer_.graph().nodes[id];
      return !is_outside(id) && (node.kind != Kind::carry || node.scope != loop_.inner_scope);
    });
    return reached;
  }

  /// Finds those that are not always zero.
  void find_tangents() {
    for (std::size_t known = -1; std::exchange(known, tangents_.size()) != tangents_.size();) {
      for (int part = 0; part < loop_.value; ++part) {
        if (!is_real(tracer_.graph().nodes[parts_.next[part]].dtype)) continue;
        for (const NodeId leaf : leaves_of({parts_.init[part], parts_.next[part]})) {
          const auto carried = static_cast<int>(tracer_.graph().nodes[leaf].value);
          for (int source = 0; source < std::ssize(sources_); ++source) {
            if (is_outside(leaf) ? leaf == sources_[source] : tangents_.contains({carried, source}))
              tangents_.insert({part, source});
          }
        }
      }
    }
  }

  std::int64_t place_of(const Tangent& tangent) const {
    return loop_.value + std::distance(tangents_.begin(), tangents_.find(tangent));
  }

  Fields step(const Fields& carry) {
    Fields variables;
    for (int part = 0; part < loop_.value; ++part) variables.push_back(independent(carry[part]));
    BodyCopy body{loop_.inner_scope, {{loop_.inner_scope, variables}}};
    for (const NodeId source : sources_)
      variables.push_back(body.copies[source] = independent(tracer_.field_of(source)));
    Fields next = body.of(parts_.next);
    for (const auto& [part, source] : tangents_) {
      Field total = cast(0, next[part].dtype());
      for (const auto& [variable, slope] : point_slopes(next[part], variables)) {
        if (variable == loop_.value + source) total += slope;
        if (!tangents_.contains({variable, source})) continue;
        const Field& before = carry[place_of({variable, source})];
        total += where(before == 0, 0, times(slope, before));
      }
      next.push_back(total);
    }
    return next;
  }

  Tracer& tracer_ = Tracer::current();
  const Node loop_;
  const LoopParts parts_;
  std::vector<NodeId> sources_;
  std::set<Tangent> tangents_;
};

}  // namespace

std::vector<Slope> slopes_of_iteration(NodeId id, const IsActive& is_active) {
  const Node result = Tracer::current().graph().nodes[id];
  return LoopTangents(result.operands[0], is_active).slopes_of(static_cast<int>(result.value));
}

}  // namespace squall::graph
