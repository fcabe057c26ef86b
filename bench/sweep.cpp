// Times benchmark cases under forced schedules. It is how the scheduler's constants are chosen.
// Each line of standard input is a case's name and then choices, such as "stencil/hdiff/f32 tile=4,2 block=32,8".
#include <fmt/format.h>

#include <future>
#include <iostream>
#include <map>
#include <sstream>

#include "column/cases.hpp"
#include "mesh/cases.hpp"
#include "program/hooks.hpp"
#include "schedule/choices.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace {

using namespace squall;
using namespace squall::bench;

/// A case of any kind, with its data in place.
struct Subject {
  std::string name, choices;
  Arrays outputs, inputs;
  std::function<Runner()> make_runner;
  std::function<void()> restore;
  std::function<bool()> was_right = [] { return true; };
};

void sweep(const Subject& test, const std::vector<std::string>& variants, Device device) {
  std::vector<std::future<Runner>> compiling;
  compiling.reserve(variants.size());
  for (const std::string& variant : variants) {
    compiling.push_back(std::async(std::launch::async, [&] {
      program::hooks().choices = schedule::parse_choices(test.choices + " " + variant);
      Runner runner = test.make_runner();
      (void)runner.explain(test.outputs, test.inputs);
      return runner;
    }));
  }
  for (const auto& runner : compiling) runner.wait();
  for (std::size_t n = 0; n < variants.size(); ++n) {
    const Runner runner = compiling[n].get();
    const double ms = median_ms(
        device, [&] { runner.run(test.outputs, test.inputs); }, test.restore);
    const Explanation explanation = runner.explain(test.outputs, test.inputs);
    const Explanation::Kernel& kernel = explanation.kernels.front();
    fmt::print("{} {:.4f} ms{}, {} kernels, {} registers, {} spilled, {} local: {}\n", test.name, ms,
               test.was_right() ? "" : " (WRONG RESULT)", explanation.kernels.size(), kernel.registers,
               kernel.spilled_bytes, kernel.local_bytes, variants[n].empty() ? kernel.schedule : variants[n]);
    (void)std::fflush(stdout);
  }
}

}  // namespace

int main() try {
  std::map<std::string, std::vector<std::string>> variants;
  for (std::string name, choices; std::cin >> name && std::getline(std::cin, choices);)
    variants[name].push_back(choices);
  const Device device = best_device();
  for (const Case& test : all_cases()) {
    const auto chosen = variants.extract(test.name);
    if (!chosen) continue;
    const Placed placed(test, make_inputs(test), device);
    sweep(
        {test.name, test.choices, placed.outputs, placed.inputs, test.workload->make_runner, [&] { placed.restore(); }},
        chosen.mapped(), device);
  }
  for (const MeshCase& test : mesh_cases()) {
    const auto chosen = variants.extract(test.name);
    if (!chosen) continue;
    const MeshWork work(test, device);
    sweep({test.name, test.choices, {work.output}, work.placed, [&] { return work.make_runner(); }, {}},
          chosen.mapped(), device);
  }
  for (const ColumnCase& test : column_cases()) {
    const auto chosen = variants.extract(test.name);
    if (!chosen) continue;
    const ColumnWork work(test, device);
    const ColumnCheck check(work);
    sweep({test.name, "", {}, {}, [&] { return work.make_runner(); }, {}, [&] { return check.passes(); }},
          chosen.mapped(), device);
  }
  if (!variants.empty()) throw ArgumentError("unknown case " + variants.begin()->first);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
