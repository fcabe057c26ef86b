#include "measure.hpp"

#include <map>

#include "bench/json.hpp"
#include "program/hooks.hpp"
#include "schedule/choices.hpp"
#include "timing.hpp"

namespace squall::bench {
namespace {

/// The program compiles with the choices, and keeps them.
void compile(const Runner& runner, const Arrays& outputs, const Arrays& inputs, const std::string& choices) {
  program::hooks().choices = schedule::parse_choices(choices);
  const std::shared_ptr<void> restore(nullptr, [](void*) { program::hooks().choices = {}; });
  (void)runner.explain(outputs, inputs);
}

struct GridWork {
  GridWork(const Case& own, Device device) : test(own), inputs(make_inputs(own)), placed(own, inputs, device) {
    compile(runner, placed.outputs, placed.inputs, test.choices);
  }

  const Arrays& reference() {
    if (reference_.empty()) reference_ = compute_reference(test, inputs);
    return reference_;
  }

  Case test;
  Arrays inputs;
  Placed placed;
  Runner runner = test.workload->make_runner();

 private:
  Arrays reference_;
};

Job checked_job(const std::shared_ptr<GridWork>& work) {
  Job job{{.run = [=] { work->runner.run(work->placed.outputs, work->placed.inputs); },
           .inputs = work->placed.inputs,
           .outputs = work->placed.outputs,
           .check = [=] { return agrees(work->placed.outputs, work->reference(), work->test.workload->is_exact); },
           .parameters = work->test.choices,
           .least_bytes = work->test.least_bytes()}};
  if (work->test.workload->overwrites >= 0) job.reset = [=] { work->placed.restore(); };
  return job;
}

Job checked_job(const MeshCase& test, const std::shared_ptr<const MeshWork>& work, const Runner& runner) {
  const Arrays outputs{work->output};
  compile(runner, outputs, work->placed, test.choices);
  return {{.run = [=] { runner.run(outputs, work->placed); },
           .inputs = work->placed,
           .outputs = outputs,
           .check = [=] { return work->agrees(work->output); },
           .parameters = test.choices,
           .least_bytes = work->least_bytes()}};
}

Job checked_job(const PeerRun& peer, std::int64_t least_bytes, const std::function<bool(const Array&)>& is_right) {
  const auto result = std::make_shared<Array>();
  Job job{
      {.run = peer.run, .check = [=] { return is_right(*result); }, .reset = peer.restore, .least_bytes = least_bytes}};
  job.results = [=] { return Arrays{*result = peer.result()}; };
  return job;
}

Record measure_on_grid(const Case& test, const Meter& meter, const std::vector<Peer>& peers) {
  static std::map<DType, double> arithmetic_rates;
  if (!arithmetic_rates.contains(test.dtype))
    arithmetic_rates[test.dtype] = measure_arithmetic_rate(meter.device, test.dtype);
  const auto work = std::make_shared<GridWork>(test, meter.device);
  Record record = meter.measure(checked_job(work));
  const auto points = static_cast<double>(test.grid.points());
  record.arithmetic_floor_ms = test.workload->operations * points / arithmetic_rates[test.dtype] * 1e3;
  record.details =
      text_of({{"ns_per_point", record.median_ms * 1e6 / points},
               {"scratch_bytes", work->runner.explain(work->placed.outputs, work->placed.inputs).scratch_bytes}});
  for (const Peer& peer : peers) {
    meter.add_peer(record, peer.name, [&] {
      return checked_job(peer.prepare(test, work->inputs), test.least_bytes(),
                         [&](const Array& got) { return agrees({got}, work->reference()); });
    });
  }
  return record;
}

Record measure_on_mesh(const MeshCase& test, const Meter& meter, const std::vector<MeshPeer>& peers) {
  const auto work = std::make_shared<const MeshWork>(test, meter.device);
  const Runner runner = work->make_runner();
  Record record = meter.measure(checked_job(test, work, runner));
  record.details = text_of({{"scratch_bytes", runner.explain({work->output}, work->placed).scratch_bytes}});
  for (const MeshPeer& peer : peers) {
    meter.add_peer(record, peer.name, [&] {
      return checked_job(peer.prepare(*work), work->least_bytes(), [&](const Array& got) { return work->agrees(got); });
    });
  }
  return record;
}

}  // namespace

Job job_of(const Case& test, Device device) { return checked_job(std::make_shared<GridWork>(test, device)); }

std::vector<Benchmark> program_benchmarks(Device device, const std::optional<Peers>& peers) {
  std::vector<Benchmark> all;
  for (const Case& test : all_cases()) {
    const std::vector<Peer> own = peers ? peers->on_grid(test, device) : std::vector<Peer>();
    if (peers && (own.empty() || !test.choices.empty())) continue;
    all.push_back({test.name, [=](Device where) { return job_of(test, where); },
                   [=](const Meter& meter) { return measure_on_grid(test, meter, own); }});
  }
  for (const MeshCase& test : mesh_cases()) {
    const std::vector<MeshPeer> own = peers ? peers->on_mesh(test, device) : std::vector<MeshPeer>();
    if (peers && (own.empty() || !test.choices.empty())) continue;
    const auto prepare = [=](Device where) {
      const auto work = std::make_shared<const MeshWork>(test, where);
      return checked_job(test, work, work->make_runner());
    };
    all.push_back({test.name, prepare, [=](const Meter& meter) { return measure_on_mesh(test, meter, own); }});
  }
  return all;
}

}  // namespace squall::bench
