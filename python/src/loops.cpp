// scan and iterate, on structures. _loops.py gives them their types and docstrings.
#include "squall/core/error.hpp"
#include "squall/graph/iterate.hpp"
#include "squall/graph/scan.hpp"
#include "tree.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;

/// A structure, and the fields at its leaves.
class Fields {
 public:
  Fields(const char* noun, nb::handle value) : tree_(noun) {
    tree_.add(value);
    for (const Tree::Part& part : tree_.parts) {
      if (part.is_leaf()) flat.leaves.push_back(part.field());
    }
  }

  nb::object with(const std::vector<Field>& leaves) const {
    auto next = leaves.begin();
    return tree_.rebuild_first([&](const Tree::Part&) { return nb::cast(*next++); });
  }

  /// The fields of what a body returned, in this structure's order.
  detail::Flattened from_body(nb::handle value) const {
    Tree result("the body's result");
    result.add(value);
    detail::Flattened next;
    try {
      for (const Tree::Part* part : tree_.match(result)) next.leaves.push_back(part->field());
    } catch (const ArgumentError& error) {
      throw TraceError(std::string("the body of a loop must return what it carries: ") + error.what());
    }
    return next;
  }

  detail::Flattened flat;

 private:
  Tree tree_;
};

nb::object scan(Sweep sweep, const nb::callable& body, nb::handle init, const nb::tuple& inputs) {
  const Fields carry("init", init), levels("inputs", inputs);
  const auto step = [&](const std::vector<Field>& state, const std::vector<Field>& level) {
    return carry.from_body(python::apply(body, nb::tuple(nb::make_tuple(carry.with(state)) + levels.with(level))));
  };
  return carry.with(detail::scan(sweep, step, carry.flat, levels.flat.leaves));
}

nb::object iterate(const nb::callable& body, nb::handle init, const nb::callable& until, const Operand& max_steps) {
  const Fields carry("init", init);
  const auto is_done = [&](const std::vector<Field>& state) -> Field {
    const nb::object answer = call(until, carry.with(state));
    if (!Operand::accepts(answer))
      throw TraceError(nb::str("until must return a bool field, but gave {!r}").format(answer).c_str());
    return Operand{answer};
  };
  return carry.with(
      detail::iterate([&](const std::vector<Field>& state) { return carry.from_body(call(body, carry.with(state))); },
                      carry.flat, is_done, max_steps));
}

}  // namespace

void bind_loops(nb::module_& module) {
  const nb::class_<Sweep> sweep(module, "Sweep", "The dimension and direction of a scan, as `downward` gives it.");
  module.def(
      "downward", [](const DimLike& dim) { return downward(dim); }, "dim"_a,
      "Makes a scan run from the last index of `dim` to the first.");
  module.def(
      "upward", [](const DimLike& dim) { return Sweep(dim); }, "dim"_a);
  module.def("scan", scan, "sweep"_a, "body"_a, "init"_a.none(), "inputs"_a,
             nb::sig("def scan(sweep: Sweep, body: object, init: object, inputs: tuple[object, ...]) -> typing.Any"));
  module.def(
      "iterate", iterate, "body"_a, "init"_a.none(), "until"_a, "max_steps"_a,
      nb::sig(
          "def iterate(body: object, init: object, until: object, max_steps: squall.typing.FieldLike) -> typing.Any"));
}

}  // namespace squall::python
