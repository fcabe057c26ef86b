// What `explain` and `tune` return.
#include <fmt/format.h>

#include <sstream>

#include "squall/program/jit.hpp"
#include "values.hpp"

namespace squall::python {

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

}  // namespace squall::python
