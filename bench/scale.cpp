#include "scale.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <numbers>
#include <numeric>

#include "fresh_process.hpp"
#include "large.hpp"
#include "mesh/cases.hpp"
#include "program/hooks.hpp"
#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace squall::bench {
namespace {

struct Scale {
  bool is_right = false;
  /// The first call, or the median first call of a shape that compiled nothing, or the preparation of a mesh.
  double ms = 0;
  /// The peak of this process or of its compiler. For many shapes, the growth of this one after the first hundred.
  double mebibytes = 0;
  int nodes = 0, kernels = 0, compilations = 0;
  /// The results, one after the other, for the checksum.
  std::vector<double> values{};

  void keep(const Array& result) { std::ranges::copy(result.to_vector<float>(), std::back_inserter(values)); }
};

/// In the process's own cache folder.
constexpr const char* values_file = "values";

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
Scale compile_large(Device device, int input_count,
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
  scale.is_right = agrees(results, jit(function)(host), true);
  for (const Array& result : results) scale.keep(result);
  return scale;
}

Scale meet_many_shapes(Device device) {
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
    if (!agrees(outputs, compute_reference(test, host))) return scale;
    if (n < 100) scale.keep(outputs[0]);
    if (n == 100) scale.mebibytes = -resident_mebibytes();
  }
  scale.mebibytes += resident_mebibytes();
  scale.ms = median(times);
  scale.is_right = true;
  return scale;
}

/// Derives everything from the cells of an icosahedral mesh, and renumbers it.
Scale prepare_mesh(int cells, bool is_shuffled) {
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
  const std::vector<double>& areas = scale.values = result.cell_area.to_vector<double>();
  scale.is_right = result.num_cells == cells && result.num_vertices - result.num_edges + result.num_cells == 2 &&
                   std::abs(std::accumulate(areas.begin(), areas.end(), 0.0) - 4 * std::numbers::pi) < 1e-8;
  return scale;
}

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

Scale measure_scale(const std::string& name, Device device) {
  const int count = std::stoi(name.substr(name.find('/') + 1));
  if (name.ends_with("shapes")) return meet_many_shapes(device);
  if (name.find("cells") != std::string::npos) return prepare_mesh(count, name.ends_with("shuffled"));
  if (name.ends_with("deep"))
    return compile_large(device, 1, [=](const std::vector<Field>& x) { return std::vector{deep_chain(x[0], count)}; });
  return compile_large(device, 40, [=](std::vector<Field> fields) { return large_program(std::move(fields), count); });
}

/// A case's latest process.
struct Process {
  void run() {
    const runtime::TemporaryFolder cache;
    answer = run_in_new_process(name, device, cache.path());
    const std::string bytes = runtime::read_file(cache.path() / values_file).value_or("");
    values = empty(DType::f64, {Dim("value").range(0, std::ssize(bytes) / 8)});
    bytes.copy(reinterpret_cast<char*>(values.data<double>()), 8 * values.size());
  }

  std::string name;
  Device device;
  Json answer{};
  Array values{};
};

Job process_job(const std::shared_ptr<Process>& process) {
  return {{.run = [=] { process->run(); }, .check = [=] { return process->answer.at("is_right").get<bool>(); }},
          [=] { return process->run(), process->answer.at("ms").get<double>(); },
          [=] { return Arrays{process->values}; }};
}

/// They take long, so the process that is checked gives the one sample.
Record measure_once(const std::string& name, const Meter& meter) {
  const auto process = std::make_shared<Process>(Process{name, meter.device});
  Record record = examine(process_job(process), meter.device);
  Json& answer = process->answer;
  if (is_usable(record.status)) record.samples_ms = {answer.at("ms").get<double>()};
  summarise(record, meter.options.confidence);
  answer.erase("ms"), answer.erase("is_right");
  record.details = text_of(answer);
  const int nodes = answer.at("nodes"), kernels = answer.at("kernel_count"), compilations = answer.at("compilations");
  record.remarks = {fmt::format("{:.1f} MiB{}", answer.at("memory_mib").get<double>(),
                                nodes > 0          ? fmt::format(", {} nodes, {} kernels", nodes, kernels)
                                : compilations > 0 ? fmt::format(", {} compilations", compilations)
                                                   : "")};
  return record;
}

}  // namespace

std::vector<Benchmark> scale_benchmarks() {
  std::vector<Benchmark> all;
  for (const std::string& name : scale_cases()) {
    all.push_back({name,
                   [=](Device device) {
                     return process_job(std::make_shared<Process>(Process{name, device}));
                   },
                   [=](const Meter& meter) { return measure_once(name, meter); }});
  }
  return all;
}

bool run_scale_part(const std::string& name, Device device) {
  if (std::ranges::count(scale_cases(), name) == 0) return false;
  const Scale scale = measure_scale(name, device);
  const std::filesystem::path folder = runtime::environment("SQUALL_CACHE_DIR").value_or(".");
  if (!runtime::write_atomically(folder / values_file,
                                 {reinterpret_cast<const char*>(scale.values.data()), 8 * scale.values.size()}))
    throw FileError("cannot write in " + folder.string());
  print_answer({{"is_right", scale.is_right},
                {"ms", scale.ms},
                {"memory_mib", scale.mebibytes},
                {"nodes", scale.nodes},
                {"kernel_count", scale.kernels},
                {"compilations", scale.compilations}});
  return true;
}

}  // namespace squall::bench
