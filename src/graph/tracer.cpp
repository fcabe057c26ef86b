#include "graph/tracer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <utility>

#include "squall/core/array.hpp"
#include "squall/core/error.hpp"

namespace squall::graph {
namespace {

thread_local Tracer* innermost = nullptr;

int category_of(DType dtype) { return dtype == DType::boolean ? 0 : is_real(dtype) ? 2 : 1; }

/// Drops unused nodes and numbers the rest by a walk from the outputs, because C++ compilers differ in the order in
/// which they evaluate, and so record, operands.
void renumber(Graph& graph) {
  std::vector<NodeId> renamed(graph.nodes.size(), -1);
  std::vector<Node> ordered;
  std::vector<std::pair<NodeId, std::size_t>> path;
  for (NodeId& output : graph.outputs) {
    if (renamed[output] < 0) path.emplace_back(output, 0);
    while (!path.empty()) {
      const NodeId id = path.back().first;
      Node& node = graph.nodes[id];
      if (path.back().second < node.operands.size()) {
        const NodeId operand = node.operands[path.back().second++];
        if (renamed[operand] < 0) path.emplace_back(operand, 0);
        continue;
      }
      for (NodeId& operand : node.operands) operand = renamed[operand];
      renamed[id] = static_cast<NodeId>(ordered.size());
      ordered.push_back(std::move(node));
      path.pop_back();
    }
    output = renamed[output];
  }
  graph.nodes = std::move(ordered);
}

/// Likewise orders the dimensions that no argument has, which are numbered from `first` on, by their first node.
void renumber_dims(Graph& graph, int first) {
  std::vector<Dim> ordered(graph.dims.begin(), graph.dims.begin() + first);
  const auto renamed = [&](int dim) {
    if (std::ranges::count(ordered, graph.dims[dim]) == 0) ordered.push_back(graph.dims[dim]);
    return static_cast<int>(std::ranges::find(ordered, graph.dims[dim]) - ordered.begin());
  };
  for (Node& node : graph.nodes) {
    if (node.dim >= 0) node.dim = renamed(node.dim);
    for (const int dim : std::exchange(node.dims, {})) node.dims = node.dims | DimSet::of(renamed(dim));
  }
  graph.dims = std::move(ordered);
}

std::string list_names(std::span<const Dim> dims) {
  std::vector<std::string_view> names;
  for (const Dim dim : dims) names.push_back(dim.name());
  return fmt::format("({})", fmt::join(names, ", "));
}

}  // namespace

Graph trace(std::vector<Parameter> parameters, std::span<const Dim> output_dims,
            const std::function<std::vector<Field>(std::span<const Field>)>& function) {
  Tracer tracer;
  std::vector<Field> arguments;
  for (const Parameter& parameter : parameters) {
    Node node{.kind = Kind::argument, .dtype = parameter.dtype, .weak = parameter.is_number};
    node.value = static_cast<Value>(arguments.size());
    for (const Dim dim : parameter.dims) node.dims = node.dims | DimSet::of(tracer.declare(dim));
    arguments.push_back(tracer.intern(node));
  }
  Graph& graph = tracer.graph();
  graph.parameters = std::move(parameters);
  const int argument_dims = graph.dim_count();
  for (const Field& result : function(arguments)) {
    const NodeId output = tracer.id_of(result);
    graph.outputs.push_back(output);
  }
  renumber(graph);
  renumber_dims(graph, argument_dims);
  for (const Dim dim : output_dims) tracer.declare(dim);
  return std::move(graph);
}

Type promote(Type a, Type b) {
  if (category_of(a.dtype) < category_of(b.dtype)) std::swap(a, b);
  const bool weak = a.weak && b.weak;
  if (category_of(a.dtype) == category_of(b.dtype)) {
    if (a.weak != b.weak) return a.weak ? b : a;
    return {size_of(a.dtype) > size_of(b.dtype) ? a.dtype : b.dtype, weak};
  }
  // f32 cannot hold every integer of a field.
  const bool widens = !b.weak && b.dtype != DType::boolean;
  return {widens ? DType::f64 : a.dtype, weak};
}

Tracer::Tracer() : outer_(innermost) {
  static std::atomic<std::uint64_t> traces{Field::literal};
  serial_ = ++traces;
  innermost = this;
}

Tracer::~Tracer() { innermost = outer_; }

Tracer& Tracer::current() {
  if (innermost == nullptr) {
    throw TraceError(
        "a Field was used outside its program. Fields exist only while jit traces a function; return "
        "the value from that function to get an Array.");
  }
  return *innermost;
}

NodeId Tracer::id_of(const Field& field) {
  if (field.trace_ == Field::literal) {
    return intern({.kind = Kind::constant, .dtype = field.number_.dtype, .weak = true, .value = field.number_.bits})
        .node_;
  }
  if (field.trace_ == Field::unset) throw TraceError("a Field was used before it was given a value");
  if (field.trace_ != serial_) {
    throw TraceError(
        "a Field was used outside its program: it was made while another call was traced. Compute it "
        "here, or pass it as an argument.");
  }
  const int scope = graph_.nodes[field.node_].scope;
  if (scope != 0 && std::ranges::count(open_scopes_, scope) == 0) {
    throw TraceError("a Field from the body of a scan was used outside it. Add it to the carry to get its values.");
  }
  return field.node_;
}

Type Tracer::type_of(const Field& field) {
  const NodeId id = id_of(field);
  return {graph_.nodes[id].dtype, graph_.nodes[id].weak};
}

/// A carry that starts as a literal waits for a field of numbers to give it a dtype. Masks must not settle it as 64
/// bits.
bool Tracer::has_open_dtype(const Field& field) {
  const NodeId id = id_of(field);
  return graph_.nodes[id].weak && graph_.nodes[id].scope != 0;
}

Type Tracer::common_type(std::initializer_list<Field> operands) {
  Type type{DType::boolean, true};
  bool is_open = false;
  bool has_strong_numbers = false;
  for (const Field& operand : operands) {
    const Type own = type_of(operand);
    type = promote(type, own);
    is_open = is_open || has_open_dtype(operand);
    has_strong_numbers = has_strong_numbers || (!own.weak && own.dtype != DType::boolean);
  }
  return {type.dtype, type.weak || (is_open && !has_strong_numbers)};
}

Type Tracer::chosen_type(const Field& condition, const Field& a, const Field& b) {
  const auto [dtype, weak] = common_type({a, b});
  return {dtype, weak && (type_of(condition).weak || has_open_dtype(a) || has_open_dtype(b))};
}

Field Tracer::add(Node node, std::span<const Field> operands) {
  for (const Field& operand : operands) {
    node.operands.push_back(id_of(operand));
    const Node& source = graph_.nodes[node.operands.back()];
    node.dims = node.dims | source.dims;
    if (source.scope != 0 && node.scope != 0 && source.scope != node.scope) {
      throw TraceError("a scan inside the body of another cannot depend on the outer carry");
    }
    if (source.scope != 0) node.scope = source.scope;
  }
  return intern(node);
}

Field Tracer::intern(const Node& node) {
  if (node.dims.size() > max_rank) {
    std::vector<Dim> dims;
    for (const int dim : node.dims) dims.push_back(graph_.dims[dim]);
    throw ArgumentError(
        fmt::format("a field has at most {} dimensions, but this one would have {}", max_rank, list_names(dims)));
  }
  const auto [entry, is_new] = known_.try_emplace(node, graph_.node_count());
  if (is_new) {
    const bool from_symbols = node.kind == Kind::apply && !is_library_function(node.op) &&
                              std::ranges::all_of(node.operands, [&](NodeId id) { return is_symbolic_[id]; });
    is_symbolic_.push_back(node.kind == Kind::constant || node.kind == Kind::range_end || from_symbols);
    graph_.nodes.push_back(node);
  }
  Field field;
  field.trace_ = serial_;
  field.node_ = entry->second;
  return field;
}

Field Tracer::convert(const Field& field, DType dtype) {
  const Node node = node_of(field);
  if (node.dtype == dtype) return field;
  if (node.kind == Kind::constant && node.dtype == DType::i64 && dtype == DType::i32 &&
      node.value != static_cast<std::int32_t>(node.value)) {
    throw TraceError(fmt::format("the literal {} does not fit i32. Cast the field that it meets to i64.", node.value));
  }
  return add({.kind = Kind::apply, .dtype = dtype, .op = Op::cast}, {field});
}

int Tracer::declare(Dim dim) {
  if (dim.name().empty()) throw ArgumentError("a dimension was used before it was given a name");
  if (graph_.number_of(dim) < 0) {
    if (graph_.dim_count() == DimSet::capacity) {
      throw ArgumentError(fmt::format("a program uses at most {} dimensions", DimSet::capacity));
    }
    graph_.dims.push_back(dim);
  }
  return graph_.number_of(dim);
}

int Tracer::find(const Field& field, Dim dim, std::string_view action) {
  const int number = graph_.number_of(dim);
  if (number >= 0 && node_of(field).dims.has(number)) return number;
  std::string arguments;
  for (const Parameter& parameter : graph_.parameters) {
    if (std::ranges::count(parameter.dims, dim) > 0) return -1;
    if (!parameter.is_number) arguments += fmt::format("; {} has {}", parameter.name, list_names(parameter.dims));
  }
  throw ArgumentError(
      fmt::format("cannot {} along {}: no argument has that dimension{}", action, dim.name(), arguments));
}

void Tracer::require_outside_loops(const Field& field, std::string_view action) {
  if (node_of(field).scope != 0) {
    throw TraceError(
        fmt::format("cannot {} a value that depends on the carry of a scan: it exists only at the current "
                    "point. Do that to the scan's inputs or results.",
                    action));
  }
}

Field Tracer::require_symbolic_integer(const Field& field, std::string_view use) {
  const NodeId id = id_of(field);
  if (category_of(graph_.nodes[id].dtype) != 1 || !is_symbolic_[id]) {
    throw TraceError(
        fmt::format("{} needs an integer made of literals, first, last and size; divide with floor_divide, since / "
                    "gives a real. To choose by any other value, compare index(dim) with it.",
                    use));
  }
  return field;
}

int Tracer::open_scope() {
  open_scopes_.push_back(++scope_count_);
  return scope_count_;
}

}  // namespace squall::graph
