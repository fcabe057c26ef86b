#include "results.hpp"

#include <nanobind/stl/complex.h>

#include "graph/tracer.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using graph::Tracer;
using Kind = Tree::Kind;
using Part = Tree::Part;

/// For each node, whether it needs nothing but literals and the numbers of the call.
std::vector<bool> find_numbers(const graph::Graph& graph) {
  std::vector<bool> is_number;
  for (const graph::Node& node : graph.nodes) {
    const bool is_arithmetic =
        node.kind == graph::Kind::constant || node.kind == graph::Kind::apply || node.kind == graph::Kind::pair;
    is_number.push_back(node.kind == graph::Kind::argument
                            ? node.weak
                            : is_arithmetic &&
                                  std::ranges::all_of(node.operands, [&](graph::NodeId id) { return is_number[id]; }));
  }
  return is_number;
}

std::optional<std::size_t> static_passed_through(const Part& part, const Tree& arguments) {
  const auto found = std::ranges::find_if(
      arguments.parts, [&](const Part& given) { return given.kind == Kind::fixed && given.object.is(part.object); });
  return found == arguments.parts.end() ? std::nullopt : std::optional<std::size_t>(found - arguments.parts.begin());
}

/// In the order of the graph's arguments, where a complex one counts twice.
std::vector<graph::Value> values_of(const Tree& arguments) {
  std::vector<graph::Value> values;
  for (const Part& part : arguments.parts) {
    if (!part.is_leaf()) continue;
    values.push_back(part.number.bits);
    if (core::is_complex(part.handle != nullptr ? part.handle->array.dtype() : part.number.dtype))
      values.push_back(part.number.imaginary_bits);
  }
  return values;
}

}  // namespace

std::optional<std::size_t> number_passed_through(const Part& leaf, const Tree& arguments,
                                                 std::span<const Field> received) {
  Tracer& tracer = Tracer::current();
  const graph::NodeId id = tracer.id_of(leaf.field());
  if (!tracer.graph().nodes[id].weak) return std::nullopt;
  for (const Part& given : arguments.parts) {
    if (given.is_leaf() && tracer.id_of(detail::take_front(received)) == id) return &given - arguments.parts.data();
  }
  return std::nullopt;
}

ResultForm::ResultForm(Tree result, const Tree& arguments, std::span<const Field> received) : tree_(std::move(result)) {
  Tracer& tracer = Tracer::current();
  for (const Part& part : tree_.parts) {
    if (part.is_leaf()) (void)tracer.id_of(part.field());  // gives literals their nodes
  }
  const std::vector<bool> is_number = find_numbers(tracer.graph());
  for (std::size_t position = 0; position < tree_.parts.size();) {
    Part& part = tree_.parts[position];
    position = part.kind > Kind::fixed ? position + 1 : part.end;
    if (part.kind > Kind::fixed) continue;
    if (const auto given = part.is_leaf() ? number_passed_through(part, arguments, received)
                                          : static_passed_through(part, arguments)) {
      part = {.kind = Kind::field, .count = *given, .end = part.end};
    } else if (part.is_leaf()) {
      const Field field = part.field();
      const bool stays_number = tracer.type_of(field).weak && is_number[tracer.id_of(field)];
      part = {.kind = stays_number ? Kind::number : Kind::array, .count = places_.size(), .end = part.end};
      part.number.dtype = field.dtype();
      if (!stays_number) fields_.push_back(field);
      for (const Field& piece : stays_number ? tracer.parts(field) : std::vector<Field>())
        places_.push_back(tracer.id_of(piece));
    }
  }
  if (places_.empty()) return;
  graph::Problem problem;
  static_cast<graph::Graph&>(problem.graph) = tracer.graph();
  problem.demand.resize(problem.graph.nodes.size());
  std::vector<int*> wanted(places_.size());
  std::ranges::transform(places_, wanted.begin(), [](int& place) { return &place; });
  numbers_.emplace(problem, is_number, wanted);
}

nb::object ResultForm::build(const Tree& arguments, const std::function<nb::object()>& make_array) const {
  std::vector<graph::Value> values;
  if (numbers_) numbers_->compute(values_of(arguments), values);
  return tree_.rebuild_first([&](const Part& leaf) {
    if (leaf.kind == Kind::array) return make_array();
    if (leaf.kind == Kind::field) return arguments.parts[leaf.count].object;
    detail::Number number = leaf.number;
    number.bits = values[places_[leaf.count]];
    if (core::is_complex(number.dtype)) number.imaginary_bits = values[places_[leaf.count + 1]];
    return with_value(number, [](auto value) { return nb::cast(value); });
  });
}

}  // namespace squall::python
