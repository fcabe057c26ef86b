// Calls of programs. A repeated one runs no Python code but the choice of a stream.
#include <fmt/format.h>

#include <deque>
#include <sstream>
#include <unordered_map>

#include "graph/tracer.hpp"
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
  /// The structure of each trace's results. A leaf that is a number is the argument at the position `count`.
  std::deque<Tree> results;
  nb::str out_name{"out"};
};

class Call {
 public:
  Call(nb::handle self, const nb::args& args, const nb::kwargs& kwargs)
      : self_(self), program_(nb::cast<Program&>(self)), out_(kwargs.get(program_.out_name, nb::none())) {
    try {
      if (!add_plain_arguments(args, kwargs)) {
        const nb::list values(self_.attr("_bind")(args, kwargs));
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
    if (has_outputs()) return out_;
    auto next = results.leaves.begin();
    return program_.results[results.outline->lengths.front()].rebuild_first([&](const Part& leaf) {
      return leaf.kind == Kind::number ? arguments_.parts[leaf.count].object : wrap({*next++, labels_});
    });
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

  void add_labels(const Tree& tree, const Part& part) {
    const nb::object& labels = part.handle->labels;
    if (labels_.is_valid() && !labels_.is(labels)) {
      labels_ =
          merge_labels(labels_, labels, nb::cpp_function([&] { return program_.name + ": " + tree.describe(part); }));
    } else {
      labels_ = labels;
    }
  }

  bool is_inside_program() const {
    const auto has = [&](Kind kind) { return std::ranges::count(arguments_.parts, kind, &Part::kind) > 0; };
    return has(Kind::field) || (graph::Tracer::is_tracing() && !has(Kind::array));
  }

  nb::object inlined() const {
    if (has_outputs()) throw TraceError(program_.name + ": a program that is called inside another takes no 'out'");
    return self_.attr("_apply")(arguments_.rebuild(
        [](const Part& leaf) { return leaf.kind == Kind::field ? leaf.object : nb::cast(leaf.field()); }));
  }

  detail::Flattened trace(std::span<const Field> fields) const {
    const WithGil gil;
    std::unordered_map<PyObject*, std::size_t> number_positions;
    const nb::list received = arguments_.rebuild([&](const Part& leaf) {
      nb::object field = nb::cast(detail::take_front(fields));
      if (leaf.kind == Kind::number) number_positions[field.ptr()] = &leaf - arguments_.parts.data();
      return field;
    });
    nb::list alive;  // the function may drop a field from a list, and its address be used again
    for (const auto& [field, position] : number_positions) alive.append(nb::handle(field));

    graph::Tracer::current().set_locator([] {
      const WithGil locked;
      return nb::cast<std::string>(locate());
    });
    Tree result("the result");
    result.add(self_.attr("_apply")(received));
    if (std::ranges::none_of(result.parts, &Part::is_leaf)) throw TraceError("the function returns no field");
    return has_outputs() ? fields_for_outputs(result, number_positions) : remember(std::move(result), number_positions);
  }

  detail::Flattened fields_for_outputs(const Tree& result,
                                       const std::unordered_map<PyObject*, std::size_t>& numbers) const {
    const std::vector<const Part*> matched = outputs_.match(result);
    auto next = matched.begin();
    detail::Flattened flat;
    for (const Part& output : outputs_.parts) {
      if (!output.is_leaf()) continue;
      const Part& leaf = **next++;
      if (output.kind == Kind::array) {
        flat.leaves.push_back(leaf.field());
      } else if (!numbers.contains(leaf.object.ptr())) {
        throw ArgumentError(fmt::format("{} is a number, but must be an Array to hold {}", outputs_.describe(output),
                                        result.describe(leaf)));
      }
    }
    return flat;
  }

  /// A number that comes back untouched stays one. As an array it would turn f32 into f64 in the next call.
  detail::Flattened remember(Tree result, const std::unordered_map<PyObject*, std::size_t>& numbers) const {
    detail::Flattened flat;
    for (Part& part : result.parts) {
      if (!part.is_leaf()) continue;
      const auto number = numbers.find(part.object.ptr());
      if (number == numbers.end()) flat.leaves.push_back(part.field());
      part = number == numbers.end() ? Part{.kind = Kind::array, .end = part.end}
                                     : Part{.kind = Kind::number, .count = number->second, .end = part.end};
    }
    flat.outline.lengths = {program_.results.size()};
    program_.results.push_back(std::move(result));
    return flat;
  }

  nb::handle self_;
  Program& program_;
  nb::object out_, labels_;
  Tree arguments_{"argument"}, outputs_{"output"};
};

void bind_reports(nb::module_& module) {
  const auto text = [](const Explanation& self) { return (std::ostringstream() << self).str(); };
  nb::class_<Explanation> explanation(module, "Explanation", "What a call does, and why. Print it, or read its parts.");
  nb::class_<Explanation::Kernel>(explanation, "Kernel", "One launch.")
      .def_ro("name", &Explanation::Kernel::name, "As profilers show it.")
      .def_ro("schedule", &Explanation::Kernel::schedule, "Its range, tiles and phases, in words.")
      .def_ro("bytes_read", &Explanation::Kernel::bytes_read, "From device memory, with each element counted once.")
      .def_ro("bytes_written", &Explanation::Kernel::bytes_written, "To device memory.")
      .def_ro("registers", &Explanation::Kernel::registers, "Per thread; 0 on a CPU.")
      .def_ro("spilled_bytes", &Explanation::Kernel::spilled_bytes, "Per thread; 0 on a CPU.")
      .def_ro("local_bytes", &Explanation::Kernel::local_bytes,
              "Shared memory per block, or a CPU thread's own memory.");
  nb::class_<Explanation::Stored>(explanation, "Stored", "An intermediate that is kept in memory.")
      .def_ro("name", &Explanation::Stored::name, "As it appears in the generated source, with its dtype and range.")
      .def_ro("reason", &Explanation::Stored::reason, "Why it is not computed where it is used.");
  explanation.def_ro("program", &Explanation::program, "The program's name.")
      .def_ro("device", &Explanation::device, "Where the call runs.")
      .def_ro("is_interpreted", &Explanation::is_interpreted, "Whether the interpreter runs, for want of a compiler.")
      .def_ro("is_shape_generic", &Explanation::is_shape_generic, "Whether the kernels serve many shapes.")
      .def_ro("kernels", &Explanation::kernels, "In the order of their launches.")
      .def_ro("stored", &Explanation::stored, "The intermediates in scratch memory.")
      .def_ro("scratch_bytes", &Explanation::scratch_bytes,
              "What a call needs, besides the local memory of each CPU thread.")
      .def("__repr__", text);
  nb::class_<Tuning>(module, "Tuning", "What `tune` found.")
      .def_ro("candidates", &Tuning::candidates, "How many schedules were timed.")
      .def_ro("default_ms", &Tuning::default_ms, "The time of the schedule that Squall would have chosen.")
      .def_ro("best_ms", &Tuning::best_ms, "The time of the schedule that is kept.")
      .def("__repr__", [](const Tuning& self) {
        return fmt::format("Tuning(candidates={}, default_ms={:.4g}, best_ms={:.4g})", self.candidates, self.default_ms,
                           self.best_ms);
      });
}

}  // namespace

void bind_programs(nb::module_& module) {
  bind_reports(module);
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
