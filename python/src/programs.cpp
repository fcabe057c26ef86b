// Calls of programs. A repeated one runs no Python code but the choice of a stream.
#include <fmt/format.h>

#include <deque>

#include "graph/tracer.hpp"
#include "results.hpp"
#include "squall/core/error.hpp"
#include "squall/program/jit.hpp"
#include "streams.hpp"
#include "tree.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

struct OutputTree {
  const Tree& tree;
};

}  // namespace
}  // namespace squall::python

template <>
struct squall::detail::Structure<squall::python::OutputTree> {
  static void walk(const python::OutputTree& outputs, Listing& listing) { outputs.tree.list(listing, false); }
};

namespace squall::python {
namespace {

using namespace nb::literals;
using Kind = Tree::Kind;
using Part = Tree::Part;

Helper locate("squall._program", "locate");
Helper merge_labels("squall._xarray", "merge");
Helper give_labels("squall._xarray", "give");

/// The native part of a squall.Program. What could refer back to that is in its attributes, where the collector sees
/// it.
struct Program {
  Program(std::string given_name, const std::vector<std::string>& names, std::vector<bool> statics,
          std::optional<std::size_t> positional)
      : name(std::move(given_name)), untyped(name, names), is_static(std::move(statics)), positional_count(positional) {
    for (const std::string& parameter : names) parameters.emplace_back(parameter.data(), parameter.size());
  }

  std::string name;
  detail::UntypedProgram untyped;
  std::vector<nb::str> parameters;
  std::vector<bool> is_static;
  /// How many parameters may be given by position, if all may be given by name.
  std::optional<std::size_t> positional_count;
  /// For the traces of calls without outputs, whose outlines hold a position here.
  std::deque<ResultForm> results;
  nb::str out_name{"out"};
};

class Call {
 public:
  Call(nb::handle self, const nb::args& args, const nb::kwargs& kwargs)
      : self_(self), program_(nb::cast<Program&>(self)), out_(kwargs.get(program_.out_name, nb::none())) {
    try {
      if (!add_plain_arguments(args, kwargs)) {
        const nb::list values(call(self_.attr("_bind"), args, kwargs));
        for (std::size_t n = 0; n < program_.parameters.size(); ++n) add_argument(n, values[n]);
      }
      if (has_outputs()) outputs_.add(out_, program_.out_name);
    } catch (Error& error) {
      error.add_context(program_.name);
      throw;
    }
  }

  nb::object run() {
    if (is_inside_program()) return inlined();
    const detail::Results results = submit(&detail::UntypedProgram::run);
    if (has_outputs()) {
      for (const Part& output : outputs_.parts) {
        if (output.kind == Kind::array) (void)labelled(output.object);
      }
      return out_;
    }
    auto next = results.leaves.begin();
    return program_.results[results.outline->lengths.front()].build(arguments_,
                                                                    [&] { return labelled(wrap({*next++})); });
  }

  template <class Result>
  Result submit(Result (detail::UntypedProgram::*action)(const detail::Request&) const) {
    const nb::dict seen = nb::borrow<nb::dict>(self_.attr("_static_values"));
    Placement placement;
    for (Tree* tree : {&arguments_, &outputs_}) {
      tree->add_words(seen);
      for (const Part& part : tree->parts) {
        if (part.kind == Kind::field)
          throw TraceError(
              fmt::format("{}: {} is a Field, but an Array is needed", program_.name, tree->describe(part)));
        if (part.handle == nullptr) continue;
        placement.add(*part.handle);
        if (part.handle->labels.is_valid()) add_labels(*tree, part);
      }
    }
    outputs_.add_equalities(arguments_);
    const OutputTree output_tree{outputs_};
    const detail::Outputs outputs(output_tree);
    const detail::Request request{this,
                                  this,
                                  program_.parameters.size(),
                                  nullptr,
                                  [](const void* call, detail::Listing& listing) {
                                    static_cast<const Call*>(call)->arguments_.list(listing, true);
                                  },
                                  [](const void* call, const void*, std::span<const Field> fields) {
                                    return static_cast<const Call*>(call)->trace(fields);
                                  },
                                  has_outputs() ? &outputs : nullptr};
    return placement.run([&] { return (program_.untyped.*action)(request); });
  }

 private:
  bool has_outputs() const { return !out_.is_none(); }

  void add_argument(std::size_t number, nb::handle value) {
    arguments_.add(value, program_.parameters[number], program_.is_static[number]);
  }

  /// False, with nothing added, if the call is wrong or its function has unusual parameters.
  bool add_plain_arguments(const nb::args& args, const nb::kwargs& kwargs) {
    if (!program_.positional_count || args.size() > *program_.positional_count) return false;
    std::vector<nb::object> others;
    std::size_t used = kwargs.contains(program_.out_name) ? 1 : 0;
    for (std::size_t n = args.size(); n < program_.parameters.size(); ++n) {
      const nb::str& name = program_.parameters[n];
      const bool is_given = kwargs.contains(name);
      used += is_given ? 1 : 0;
      const nb::dict source = is_given ? nb::dict(kwargs) : nb::borrow<nb::dict>(self_.attr("_defaults"));
      if (!source.contains(name)) return false;
      others.emplace_back(source[name]);
    }
    if (used != kwargs.size()) return false;
    for (std::size_t n = 0; n < program_.parameters.size(); ++n)
      add_argument(n, n < args.size() ? nb::handle(args[n]) : nb::handle(others[n - args.size()]));
    return true;
  }

  /// The coordinates of an output must agree with those of the arguments, which then take their place.
  void add_labels(const Tree& tree, const Part& part) {
    nb::object merged = part.handle->labels;
    if (labels_.is_valid() && !labels_.is(merged))
      merged =
          merge_labels(labels_, merged, nb::cpp_function([&] { return program_.name + ": " + tree.describe(part); }));
    if (&tree == &arguments_) labels_ = merged;
  }

  nb::object labelled(nb::object array) const {
    if (labels_.is_valid()) give_labels(array, labels_);
    return array;
  }

  bool is_inside_program() const {
    const auto has = [&](Kind kind) { return std::ranges::count(arguments_.parts, kind, &Part::kind) > 0; };
    return has(Kind::field) || (graph::Tracer::is_tracing() && !has(Kind::array));
  }

  nb::object inlined() const {
    if (has_outputs()) throw TraceError(program_.name + ": a program that is called inside another takes no 'out'");
    return call(self_.attr("_apply"), arguments_.rebuild([](const Part& leaf) {
      return leaf.kind == Kind::field || leaf.kind == Kind::connectivity ? leaf.object : nb::cast(leaf.field());
    }));
  }

  detail::Flattened trace(std::span<const Field> fields) const {
    const WithGil gil;
    graph::Tracer::current().set_locator([] {
      const WithGil locked;
      return nb::cast<std::string>(locate());
    });
    auto next = fields.begin();
    Tree result("the result");
    result.add(call(self_.attr("_apply"), arguments_.rebuild([&](const Part& leaf) {
      const Field& field = *next++;
      return leaf.kind == Kind::connectivity ? nb::cast(detail::traced_connectivity(field)) : nb::cast(field);
    })));
    if (std::ranges::none_of(result.parts, &Part::is_leaf)) throw TraceError("the function returns no field");
    if (has_outputs()) return {fields_for_outputs(result, fields), {}};
    ResultForm form(std::move(result), arguments_, fields);
    program_.results.push_back(std::move(form));
    return {program_.results.back().fields(), {{program_.results.size() - 1}, {}}};
  }

  std::vector<Field> fields_for_outputs(const Tree& result, std::span<const Field> received) const {
    const std::vector<const Part*> matched = outputs_.match(result);
    auto next = matched.begin();
    std::vector<Field> fields;
    for (const Part& output : outputs_.parts) {
      if (!output.is_leaf()) continue;
      const Part& leaf = **next++;
      if (output.kind == Kind::array) {
        fields.push_back(leaf.field());
      } else if (const auto given = number_passed_through(leaf, arguments_, received);
                 !given || !output.has_number_of(arguments_.parts[*given])) {
        throw ArgumentError(
            fmt::format("{} is a number, which cannot change in place, but the function gives it a new value. "
                        "Hold it in an Array, or call without 'out'.",
                        outputs_.describe(output)));
      }
    }
    return fields;
  }

  nb::handle self_;
  Program& program_;
  nb::object out_, labels_;
  Tree arguments_{"argument"}, outputs_{"output"};
};

}  // namespace

void bind_programs(nb::module_& module) {
  nb::class_<Program> program(module, "Compiled");
  program
      .def(nb::init<std::string, const std::vector<std::string>&, std::vector<bool>, std::optional<std::size_t>>(),
           "name"_a, "parameters"_a, "is_static"_a, "positional_count"_a.none())
      .def(
          "__call__",
          [](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
            return Call(self, args, kwargs).run();
          },
          nb::sig(
              "def __call__(self, /, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any"),
          "Runs where the arrays live, and returns new ones in the structure in which the function returns its "
          "fields.\n\n"
          "With `out`, that structure of arrays, it computes each result on the range of its output, and returns "
          "`out`. "
          "Outputs may overlap the arguments. Called on fields, inside another program, it is inlined.")
      .def(
          "scratch_bytes", [](const Program& self) { return self.untyped.scratch_bytes(); },
          "The scratch memory that the program holds now, on all devices and streams.")
      .def(
          "release_scratch", [](const Program& self) { self.untyped.release_scratch(); }, nb::call_guard<WithoutGil>(),
          "Frees it. The next call allocates again, but CUDA graphs that captured a call must not run any more.");
  const auto def_action = [&](const char* name, auto action, const char* result, const char* doc) {
    const std::string signature = fmt::format(
        "def {}(self, /, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> {}", name, result);
    program.def(
        name,
        [action](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
          return Call(self, args, kwargs).submit(action);
        },
        nb::sig(signature.c_str()), doc);
  };
  using detail::UntypedProgram;
  def_action("explain", &UntypedProgram::explain, "Explanation",
             "The call's kernels, traffic, registers and stored intermediates. It compiles what the call would, and "
             "runs nothing.");
  def_action("source", &UntypedProgram::source, "str", "The code that is generated for the call. It runs nothing.");
  def_action(
      "compile", &UntypedProgram::compile, "None",
      "Fills the disk cache with the kernels for this call's shape and with shape-generic ones, and runs nothing.");
  def_action("tune", &UntypedProgram::tune, "Tuning",
             "Times other schedules for the call, and keeps the fastest, also in the disk cache. All arrays end as "
             "they began.");
}

}  // namespace squall::python
