#include "graph/tracer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <limits>
#include <utility>

#include "core/shape.hpp"
#include "squall/core/array.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {
namespace {

thread_local Tracer* innermost = nullptr;

constexpr int max_nodes = 1'000'000;

}  // namespace

std::pair<Graph, Assumptions> trace(const std::vector<Parameter>& parameters, std::span<const Dim> output_dims,
                                    const Sample& sample,
                                    const std::function<std::vector<Field>(std::span<const Field>)>& function) {
  Tracer tracer;
  tracer.questions.sample = sample;
  Graph& graph = tracer.graph();
  std::vector<Field> arguments;
  for (const Parameter& parameter : parameters) {
    Node node{.kind = Kind::argument, .dtype = core::part_of(parameter.dtype), .weak = parameter.is_number};
    for (const Dim dim : parameter.dims) node.dims = node.dims | DimSet::of(tracer.declare(dim));
    const auto next_part = [&] {
      node.value = std::ssize(graph.parameters);
      graph.parameters.push_back({parameter.name, node.dtype, parameter.is_number, parameter.dims, parameter.link});
      return tracer.intern(node);
    };
    if (const std::optional<Link>& link = parameter.link) {
      for (const Dim dim : {link->from, link->to})
        graph.element_dims = graph.element_dims | DimSet::of(tracer.declare(dim));
      graph.slot_dims = graph.slot_dims | DimSet::of(tracer.declare(link->slots.dim));
    }
    const Field first = next_part();
    arguments.push_back(is_complex(parameter.dtype) ? tracer.pair(first, next_part()) : first);
  }
  const int argument_dims = graph.dim_count();
  for (const Field& result : function(arguments)) {
    graph.results.push_back(result.dtype());
    for (const Field& part : tracer.parts(result)) graph.outputs.push_back(tracer.id_of(part));
  }
  Assumptions assumptions = tracer.questions.assumptions(graph);
  graph = extract(graph, graph.outputs);
  renumber_dims(graph, argument_dims);
  for (const Dim dim : output_dims) tracer.declare(dim);
  return {std::move(graph), std::move(assumptions)};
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

bool Tracer::is_tracing() { return innermost != nullptr; }

NodeId Tracer::id_of(const Field& field) {
  if (field.trace_ == Field::literal) {
    const auto [dtype, bits, imaginary_bits] = field.number_;
    const auto constant = [&, part = core::part_of(dtype)](Value value) {
      return intern({.kind = Kind::constant, .dtype = part, .weak = true, .value = value});
    };
    return (is_complex(dtype) ? pair(constant(bits), constant(imaginary_bits)) : constant(bits)).node_;
  }
  if (field.trace_ == Field::unset)
    throw TraceError("a Field was used before it was given a value, as one is that a map makes for a missing key");
  if (field.trace_ != serial_) {
    throw TraceError(
        "a Field was used outside its program: it was made while another call was traced. Compute it "
        "here, or pass it as an argument.");
  }
  const int scope = graph_.nodes[field.node_].scope;
  if (scope != 0 && std::ranges::count(open_scopes_, scope) == 0) {
    throw TraceError("a Field from the body of a loop was used outside it. Add it to the carry to get its values.");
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
  if (is_complex(node.dtype) && node.kind != Kind::pair) {
    node.dtype = core::part_of(node.dtype);
    const auto on_part = [&](int number) {
      std::vector<Field> chosen(operands.size());
      std::ranges::transform(operands, chosen.begin(), [&](const Field& operand) { return part(operand, number); });
      return add(node, chosen);
    };
    return pair(on_part(0), on_part(1));
  }
  for (const Field& operand : operands) {
    node.operands.push_back(id_of(operand));
    const Node& source = graph_.nodes[node.operands.back()];
    DimSet dims = source.dims;
    if (node.operands.size() == 1) {
      for (const int dim : node.taken) dims = dims.without(dim);
      if (node.kind == Kind::reduce) dims = dims.without(node.dim);
    }
    if (node.kind == Kind::reduce_slots) dims = dims.without(node.dim);
    node.dims = node.dims | dims;
    node.scope = std::max(node.scope, source.scope);
  }
  return intern(node);
}

Field Tracer::intern(const Node& node) {
  if (node.dims.size() > max_rank) {
    std::vector<Dim> dims;
    for (const int dim : node.dims) dims.push_back(graph_.dims[dim]);
    throw ArgumentError(
        fmt::format("a field has at most {} dimensions, but this one would have {}", max_rank, core::describe(dims)));
  }
  const auto [entry, is_new] = known_.try_emplace(node, graph_.node_count());
  if (is_new) {
    if (graph_.node_count() == max_nodes) {
      throw TraceError(
          fmt::format("a program has at most {} operations. Ordinary loops are unrolled as they are traced: use "
                      "iterate or scan, or "
                      "call a smaller program many times.",
                      max_nodes));
    }
    const bool from_symbols = node.kind == Kind::apply && !is_library_function(node.op, node.dtype) &&
                              std::ranges::all_of(node.operands, [&](NodeId id) { return is_symbolic_[id]; });
    is_symbolic_.push_back(node.kind == Kind::constant || node.kind == Kind::range_end ||
                           (node.kind == Kind::argument && node.weak) || from_symbols);
    graph_.nodes.push_back(node);
    graph_.nodes.back().origin = origin_of(node);
  }
  return field_of(entry->second);
}

Origin Tracer::origin_of(const Node& node) {
  const bool has_ranges = node.dim >= 0 || node.kind == Kind::piecewise || node.kind == Kind::take;
  if (locate_ == nullptr || !has_ranges) return {};
  const auto [entry, is_new] = origins_.try_emplace(locate_(), graph_.origins.size());
  if (is_new) graph_.origins.push_back(entry->first);
  return {entry->first.empty() ? -1 : entry->second};
}

Field Tracer::field_of(NodeId id) const {
  Field field;
  field.trace_ = serial_;
  field.node_ = id;
  return field;
}

Field Tracer::argument(Value number) const {
  const auto is_wanted = [&](const Node& node) { return node.kind == Kind::argument && node.value == number; };
  return field_of(static_cast<NodeId>(std::ranges::find_if(graph_.nodes, is_wanted) - graph_.nodes.begin()));
}

Field Tracer::convert(const Field& field, DType dtype) {
  const Node node = node_of(field);
  if (node.dtype == dtype) return field;
  if (!node.weak || !is_integer(node.dtype) || !is_integer(dtype)) return cast(field, dtype);
  if (node.kind == Kind::constant && !fits(node.value, node.dtype, dtype)) {
    throw TraceError(describe_misfit("literal", node.value, node.dtype, dtype));
  }
  return add({.kind = Kind::apply, .dtype = dtype, .op = Op::cast, .must_fit = true}, {field});
}

Field Tracer::cast(const Field& field, DType dtype) {
  const DType from = field.dtype();
  if (type_of(field) == Type{dtype, false}) return field;
  if (is_complex(dtype)) {
    const DType real = core::part_of(dtype);
    if (!is_complex(from)) return join(cast(field, real), cast(0, real));
    return pair(cast(part(field, 0), real), cast(part(field, 1), real));
  }
  if (is_complex(from)) {
    if (dtype == DType::boolean) return field != 0;
    throw TraceError(fmt::format("a cast from {} to {} would drop the imaginary part. Use real, imag or abs.",
                                 name_of(from), name_of(dtype)));
  }
  // Back ends convert f16 only to f32, and from f32 and f64. These detours are exact.
  if (from == DType::f16 && dtype != DType::f32) return cast(cast(field, DType::f32), dtype);
  if (dtype == DType::f16 && !is_real(from)) return cast(cast(field, DType::f32), dtype);
  return add({.kind = Kind::apply, .dtype = dtype, .op = Op::cast}, {field});
}

Field Tracer::part(const Field& field, int number) {
  const NodeId id = id_of(field);
  return graph_.nodes[id].kind == Kind::pair ? field_of(graph_.nodes[id].operands[number]) : field;
}

std::vector<Field> Tracer::parts(const Field& field) {
  if (!is_complex(field.dtype())) return {field};
  return {part(field, 0), part(field, 1)};
}

Field Tracer::pair(const Field& real, const Field& imaginary) {
  const auto [dtype, weak] = type_of(real);
  return add({.kind = Kind::pair, .dtype = core::complex_of(dtype), .weak = weak && type_of(imaginary).weak},
             {real, imaginary});
}

Field Tracer::join(const Field& real, const Field& imaginary) {
  const bool weak = type_of(real).weak && type_of(imaginary).weak;
  const auto within = [&](const Field& value, const Field& other) {
    if (node_of(other).dims.empty() && type_of(value).weak == weak) return value;
    return add({.kind = Kind::within, .dtype = value.dtype(), .weak = weak}, {value, other});
  };
  return pair(within(real, imaginary), within(imaginary, real));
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
    // A complex argument is two parameters.
    const std::string entry = fmt::format("; {} has {}", parameter.name, core::describe(parameter.dims));
    if (!parameter.is_number && !arguments.ends_with(entry)) arguments += entry;
  }
  throw ArgumentError(
      fmt::format("cannot {} along {}: no argument has that dimension{}", action, dim.name(), arguments));
}

void Tracer::require_outside_loops(const Field& field, std::string_view action) {
  if (node_of(field).scope != 0) {
    throw TraceError(
        fmt::format("cannot {} a value that depends on the carry of a scan or iterate: it exists only at the current "
                    "point. Do that to the loop's inputs or results.",
                    action));
  }
}

Field Tracer::require_symbolic_integer(const Field& field, std::string_view use) {
  const NodeId id = id_of(field);
  if (!is_integer(graph_.nodes[id].dtype) || !is_symbolic_[id]) {
    throw TraceError(fmt::format(
        "{} needs an integer made of literals, numbers passed in the call, first, last and size; divide with "
        "floor_divide, since / gives a real. To choose by any other value, compare index(dim) with it.",
        use));
  }
  return to_index(field);
}

Field Tracer::to_index(const Field& integer) {
  if (integer.dtype() != DType::u64) return integer;
  return cast(min(integer, std::numeric_limits<std::int64_t>::max()), DType::i64);
}

int Tracer::open_scope() {
  open_scopes_.push_back(++scope_count_);
  return scope_count_;
}

}  // namespace squall::graph
