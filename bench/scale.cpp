#include "scale.hpp"

#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <numbers>
#include <numeric>

#include "large.hpp"
#include "mesh/cases.hpp"
#include "program/hooks.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace squall::bench {
namespace {

/// One of the sizes in /proc/self/status.
double status_mebibytes(const std::string& name) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == name) status >> kibibytes;
  }
  return kibibytes / 1024;
}

double resident_mebibytes() { return status_mebibytes("VmRSS:"); }

/// getrusage would give this process the peak of the one that started it.
double peak_mebibytes() {
  rusage compiler{};
  getrusage(RUSAGE_CHILDREN, &compiler);
  return std::max(status_mebibytes("VmHWM:"), static_cast<double>(compiler.ru_maxrss) / 1024);
}

/// The interpreter is the reference here, since nobody would write these programs out as loops.
std::optional<Scale> compile_large(Device device, int input_count,
                                   const std::function<std::vector<Field>(std::vector<Field>)>& function) {
  const Workload random{.name = "", .inputs = std::vector<Input>(input_count)};
  const Arrays host = make_inputs({"", &random, {64, 16, 2, Storage::dense}, DType::f32});
  Arrays inputs, results;
  for (const Array& array : host) inputs.push_back(array.to(device));
  Scale scale;
  program::hooks().observe = [&](auto, const graph::Problem& problem, const auto&) {
    scale.nodes = problem.graph.node_count();
  };
  const auto program = jit("large", function);
  scale.ms = elapsed_ms([&] { results = program(inputs), current_stream(device).synchronize(); });
  scale.mebibytes = peak_mebibytes();
  scale.compilations = program::hooks().compilations;
  scale.kernels = static_cast<int>(program.explain(inputs).kernels.size());
  program::hooks() = {.interpret = true};
  return agrees(results, jit(function)(host), true) ? std::optional(scale) : std::nullopt;
}

std::optional<Scale> meet_many_shapes(Device device) {
  constexpr int shapes = 1000;
  const Runner runner = workloads().front().make_runner();
  Scale scale;
  std::vector<double> times;
  times.reserve(shapes);
  for (int n = 0; n < shapes; ++n) {
    const int scrambled = n * 7919 % shapes;  // each once, in no order
    const Case test{"",
                    &workloads().front(),
                    {1 + scrambled % 125, 1 + scrambled / 125 * 5 + scrambled % 5, 1 + n % 7, Storage::dense},
                    DType::f32};
    const Arrays host = make_inputs(test), inputs{host[0].to(device), host[1].to(device)};
    const Arrays outputs{empty(test.dtype, {host[1].ranges().begin(), host[1].ranges().end()}, device)};
    const int before = program::hooks().compilations;
    const double ms = elapsed_ms([&] { runner.run(outputs, inputs); });
    scale.compilations += program::hooks().compilations - before;
    if (program::hooks().compilations == before) times.push_back(ms);
    if (!agrees(outputs, compute_reference(test, host))) return std::nullopt;
    if (n == 100) scale.mebibytes = -resident_mebibytes();
  }
  scale.mebibytes += resident_mebibytes();
  scale.ms = median(times);
  return scale;
}

/// Derives everything from the cells of an icosahedral mesh, and renumbers it.
std::optional<Scale> prepare_mesh(int cells, bool is_shuffled) {
  const auto cuts = std::llround(std::sqrt(cells / 20.0));
  const auto [corners, positions] = [&] {
    mesh::Mesh made = mesh::icosahedral(cuts);
    if (is_shuffled) made = shuffled(std::move(made));
    return std::pair(made.c2v.table(), made.vertex_position);
  }();
  std::ofstream("/proc/self/clear_refs") << 5;  // forgets the peak so far
  Scale scale;
  mesh::Mesh result;
  scale.ms = elapsed_ms([&, &table = corners, &points = positions] {
    result = mesh::renumber(mesh::from_cells(table, points, {.radius = 1})).mesh;
  });
  scale.mebibytes = peak_mebibytes();
  const std::vector<double> areas = result.cell_area.to_vector<double>();
  const bool is_whole = result.num_cells == cells && result.num_vertices - result.num_edges + result.num_cells == 2 &&
                        std::abs(std::accumulate(areas.begin(), areas.end(), 0.0) - 4 * std::numbers::pi) < 1e-8;
  return is_whole ? std::optional(scale) : std::nullopt;
}

}  // namespace

const std::vector<std::string>& scale_cases() {
  static const std::vector<std::string> names{"scale/5000-nodes",
                                              "scale/15000-nodes",
                                              "scale/50000-nodes",
                                              "scale/100000-deep",
                                              "scale/1000-shapes",
                                              "scale/1250000-cells",
                                              "scale/5000000-cells",
                                              "scale/1250000-cells-shuffled",
                                              "scale/5000000-cells-shuffled"};
  return names;
}

std::optional<Scale> measure_scale(const std::string& name, Device device) {
  const int count = std::stoi(name.substr(name.find('/') + 1));
  if (name.ends_with("shapes")) return meet_many_shapes(device);
  if (name.find("cells") != std::string::npos) return prepare_mesh(count, name.ends_with("shuffled"));
  if (name.ends_with("deep"))
    return compile_large(device, 1, [=](const std::vector<Field>& x) { return std::vector{deep_chain(x[0], count)}; });
  return compile_large(device, 40, [=](std::vector<Field> fields) { return large_program(std::move(fields), count); });
}

}  // namespace squall::bench
