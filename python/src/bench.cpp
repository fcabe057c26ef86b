// The native part of squall.bench.
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <sstream>

#include "bench/meter.hpp"
#include "squall/bench/suite.hpp"
#include "streams.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using bench::Comparison;
using bench::Result;

/// In a suite, an exception is the failure of one case. An interrupt is no exception.
template <class Action>
auto with_python(bool is_in_suite, const Action& action) {
  static constinit Helper skip("squall.bench", "Skip");
  const WithGil gil;
  try {
    return action();
  } catch (const nb::python_error& error) {
    if (!is_in_suite || !error.matches(PyExc_Exception)) throw;
    if (error.matches(skip.get())) throw bench::Skip(nb::str(error.value()).c_str());
    throw Error(error.what());
  }
}

/// Empty for None.
template <class Value>
std::function<Value()> callback(nb::handle function, bool is_in_suite) {
  if (function.is_none()) return {};
  return [is_in_suite, held = hold(function)] {
    return with_python(is_in_suite, [&] {
      const nb::object result = call(static_cast<PyObject*>(held.get()));
      if constexpr (!std::is_void_v<Value>) return result.is(Py_True);
    });
  };
}

/// From what `squall.bench._native` returns.
bench::Work work_of(nb::handle given, bool is_in_suite, Placement* placement = nullptr) {
  bench::Work work{.run = callback<void>(given.attr("run"), is_in_suite),
                   .check = callback<bool>(given.attr("check"), is_in_suite),
                   .reset = callback<void>(given.attr("reset"), is_in_suite),
                   .parameters = nb::cast<std::string>(given.attr("parameters")),
                   .least_bytes = nb::cast<std::int64_t>(given.attr("least_bytes")),
                   .is_warm = nb::cast<bool>(given.attr("is_warm"))};
  for (const auto& [name, arrays] : {std::pair("inputs", &work.inputs), std::pair("outputs", &work.outputs)}) {
    for (const nb::handle array : given.attr(name)) {
      const Handle* handle = handle_of(array);
      if (handle == nullptr) throw nb::type_error("the work's arrays must be Squall's");
      arrays->push_back(handle->array);
      if (placement != nullptr) placement->add(*handle);
    }
  }
  return work;
}

bench::Suite::Prepare prepare_of(nb::handle function) {
  return [held = hold(function)](Device device) {
    return with_python(true, [&] { return work_of(call(static_cast<PyObject*>(held.get()), device.name()), true); });
  };
}

using Settings = std::tuple<std::optional<double>, std::optional<double>, double, std::optional<double>>;

bench::Options options_of(const Settings& settings) {
  const auto& [seconds, threshold, confidence, peak_gb_per_s] = settings;
  return {seconds, threshold, confidence, peak_gb_per_s};
}

template <class T>
std::string text_of(const T& value) {
  return (std::ostringstream() << value).str();
}

void bind_result(nb::module_& module) {
  nb::class_<Result> result(module, "Result", "What a call takes. Print it, or read its parts.");
  nb::class_<Result::Kernel>(result, "Kernel", "One of Squall's kernels on a GPU.")
      .def_ro("name", &Result::Kernel::name, "As profilers show it.")
      .def_ro("launches", &Result::Kernel::launches, "In one call.")
      .def_ro("registers", &Result::Kernel::registers, "Per thread.")
      .def_ro("spilled_bytes", &Result::Kernel::spilled_bytes, "Per thread.")
      .def_ro("occupancy", &Result::Kernel::occupancy, "The share of a multiprocessor's threads that it can fill.");
  result
      .def_prop_ro(
          "status", [](const Result& self) { return name_of(self.status); },
          "'verified', 'unchecked', 'wrong', 'impossible', 'skipped' or 'failed'.")
      .def_ro("reason", &Result::reason, "Why it is neither verified nor unchecked.")
      .def_ro("median_ms", &Result::median_ms, "0 if nothing was timed.")
      .def_ro("low_ms", &Result::low_ms, "The start of the median's confidence interval.")
      .def_ro("high_ms", &Result::high_ms, "Its end, which is infinite with too few samples.")
      .def_ro("samples_ms", &Result::samples_ms, "In the order taken. Each is the mean of `batch` calls.")
      .def_ro("batch", &Result::batch, "The calls in a sample.")
      .def_ro("is_flushed", &Result::is_flushed, "Whether the caches were flushed before each call.")
      .def_ro("host_ms", &Result::host_ms, "On a GPU, the host's time to queue a call, which the samples leave out.")
      .def_ro("least_bytes", &Result::least_bytes, "What a call must read and write.")
      .def_ro("checksum", &Result::checksum, "Of the outputs' bits, whatever their layout and device.")
      .def_ro("kernels", &Result::kernels, "Those of Squall's that a call launches on a GPU.")
      .def("__repr__", text_of<Result>);
}

void bind_comparison(nb::module_& module) {
  nb::class_<Comparison> comparison(module, "Comparison", "How two calls differ. Print it, or read its parts.");
  nb::class_<Comparison::Change>(comparison, "Change", "How the bits of one output differ.")
      .def_ro("output", &Comparison::Change::output, "Its number.")
      .def_ro("count", &Comparison::Change::count, "The values that differ.")
      .def_ro("compared", &Comparison::Change::compared, "The values that were compared.")
      .def_ro("ranges", &Comparison::Change::ranges, "The ranges that hold all differences.")
      .def_ro("worst", &Comparison::Change::worst, "The indices of the largest difference.")
      .def_ro("difference", &Comparison::Change::difference, "The largest; infinite if a NaN came or went.")
      .def_ro("share", &Comparison::Change::share, "`difference` over the base's largest finite magnitude.")
      .def_ro("ulps", &Comparison::Change::ulps, "The most units in the last place.");
  comparison
      .def_prop_ro(
          "verdict", [](const Comparison& self) { return name_of(self.verdict); },
          "'faster', 'slower', 'same', 'too noisy' or 'not compared'.")
      .def_ro("reason", &Comparison::reason, "Why it was not compared.")
      .def_ro("ratio", &Comparison::ratio, "The head's time over the base's.")
      .def_ro("low", &Comparison::low, "The start of the ratio's confidence interval.")
      .def_ro("high", &Comparison::high, "Its end.")
      .def_ro("fails", &Comparison::fails, "Whether the head is slower past the threshold, wrong or impossible.")
      .def_ro("notes", &Comparison::notes, "What else a reader should know, such as that the workloads differ.")
      .def_ro("base", &Comparison::base, "The first call's times.")
      .def_ro("head", &Comparison::head, "The second call's times.")
      .def_ro("changes", &Comparison::changes, "Empty if the bits are the same, or the outputs' shapes differ.")
      .def("__repr__", text_of<Comparison>);
}

}  // namespace

void bind_bench(nb::module_& module) {
  using namespace nb::literals;
  bind_result(module);
  bind_comparison(module);
  module.def(
      "measure_work",
      [](nb::handle given, const Settings& settings) {
        Placement placement;
        const bench::Work work = work_of(given, false, &placement);
        return placement.run([&] { return bench::measure(work, options_of(settings)); });
      },
      "work"_a, "settings"_a);
  module.def(
      "compare_works",
      [](nb::handle first, nb::handle second, const Settings& settings) {
        Placement placement;
        const bench::Work base = work_of(first, false, &placement), head = work_of(second, false, &placement);
        return placement.run([&] { return bench::compare(base, head, options_of(settings)); });
      },
      "base"_a, "head"_a, "settings"_a);
  module.def(
      "run_suite",
      [](const std::vector<std::tuple<std::string, std::optional<std::string>, nb::handle>>& entries,
         const std::vector<nb::bytes>& arguments) {
        bench::Suite suite;
        for (const auto& [name, peer, prepare] : entries)
          peer ? suite.add_peer(name, *peer, prepare_of(prepare)) : suite.add(name, prepare_of(prepare));
        std::vector<const char*> words(arguments.size());
        std::ranges::transform(arguments, words.begin(), &nb::bytes::c_str);
        const WithoutGil released;
        return suite.main(static_cast<int>(words.size()), words.data());
      },
      "entries"_a, "arguments"_a);
}

}  // namespace squall::python
