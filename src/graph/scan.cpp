#include "squall/graph/scan.hpp"

#include <fmt/format.h>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"

namespace squall::detail {
namespace {

using graph::Kind;
using graph::Node;
using graph::Tracer;
using graph::Type;

class LoopScope {
 public:
  explicit LoopScope(Tracer& tracer) : tracer_(tracer), id_(tracer.open_scope()) {}
  ~LoopScope() { tracer_.close_scope(id_); }
  LoopScope(const LoopScope&) = delete;
  LoopScope& operator=(const LoopScope&) = delete;
  int id() const { return id_; }

 private:
  Tracer& tracer_;
  int id_;
};

void check_operands(Tracer& tracer, Dim dim, const std::vector<Field>& init, const std::vector<Field>& inputs) {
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

}  // namespace

std::vector<Field> scan(Sweep sweep, const ScanBody& body, const Flattened& init, const std::vector<Field>& inputs) {
  Tracer& tracer = Tracer::current();
  check_operands(tracer, sweep.dim, init.leaves, inputs);
  const std::size_t parts = init.leaves.size();

  // A node of its own for each input lets the scheduler stage it, however else the field is read.
  std::vector<Field> levels;
  for (const Field& input : inputs) {
    const auto [dtype, weak] = tracer.type_of(input);
    levels.push_back(tracer.add({.kind = Kind::hint, .dtype = dtype, .weak = weak}, {input}));
  }
  std::vector<Type> types(parts);
  for (std::size_t part = 0; part < parts; ++part) types[part] = tracer.type_of(init.leaves[part]);

  // The carry's types only ever widen, so this ends.
  for (;;) {
    const LoopScope scope(tracer);
    std::vector<Field> carry(parts);
    for (std::size_t part = 0; part < parts; ++part) {
      carry[part] = tracer.intern({.kind = Kind::carry,
                                   .dtype = types[part].dtype,
                                   .weak = types[part].weak,
                                   .value = static_cast<graph::Value>(part),
                                   .scope = scope.id()});
    }
    const Flattened next = body(carry, levels);
    if (next.leaves.size() != parts || next.lengths != init.lengths) {
      throw TraceError(
          fmt::format("the body of a scan must return what it carries: the carry has {} parts, but the "
                      "body returned {}",
                      parts, next.leaves.size()));
    }
    std::vector<Type> widened(parts);
    for (std::size_t part = 0; part < parts; ++part) {
      widened[part] = graph::promote(types[part], tracer.type_of(next.leaves[part]));
    }
    if (std::exchange(types, widened) != widened) continue;

    Node loop{.kind = Kind::scan,
              .reversed = sweep.is_downward,
              .dim = tracer.declare(sweep.dim),
              .value = static_cast<graph::Value>(parts)};
    const auto append = [&](const Field& operand) {
      const Node node = tracer.node_of(operand);
      if (node.scope != scope.id()) tracer.require_outside_loops(operand, "use, in an inner scan,");
      loop.dims = loop.dims | node.dims;
      loop.operands.push_back(tracer.id_of(operand));
    };
    for (std::size_t part = 0; part < parts; ++part) append(tracer.convert(init.leaves[part], types[part].dtype));
    for (std::size_t part = 0; part < parts; ++part) append(tracer.convert(next.leaves[part], types[part].dtype));
    for (const Field& level : levels) append(level);

    const Field whole = tracer.intern(loop);
    std::vector<Field> results(parts);
    for (std::size_t part = 0; part < parts; ++part) {
      results[part] = tracer.add(
          {.kind = Kind::scan_result, .dtype = types[part].dtype, .value = static_cast<graph::Value>(part)}, {whole});
    }
    return results;
  }
}

}  // namespace squall::detail
