#include "squall/bench/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "bench/command.hpp"

namespace squall::bench {
namespace {

Job job_on(Device device, const Suite::Prepare& prepare) {
  Job job{prepare(device)};
  if (const Device own = device_of(job); own != device) {
    throw ArgumentError(fmt::format(
        "the benchmark runs on {}, but the case's arrays are on {}. Make them on the device that the case is given.",
        device.name(), own.name()));
  }
  return job;
}

void check_entry(const auto& siblings, const std::string& name, const Suite::Prepare& prepare) {
  if (name.empty() || !prepare) throw ArgumentError("a case needs a name and a function");
  if (std::ranges::any_of(siblings, [&](const auto& entry) { return entry.name == name; }))
    throw ArgumentError(fmt::format("the name '{}' is taken", name));
}

}  // namespace

Suite& Suite::add(std::string name, Prepare prepare) {
  check_entry(entries_, name, prepare);
  entries_.push_back({std::move(name), std::move(prepare)});
  return *this;
}

Suite& Suite::add_peer(const std::string& name, std::string peer, Prepare prepare) {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (entry == entries_.end()) throw ArgumentError(fmt::format("there is no case '{}' for the peer '{}'", name, peer));
  check_entry(entry->peers, peer, prepare);
  entry->peers.push_back({std::move(peer), std::move(prepare)});
  return *this;
}

int Suite::main(int argc, const char* const* argv) const {  // NOLINT(bugprone-exception-escape): it is not ::main
  if (argc < 1) throw ArgumentError("main needs the program's name as its first argument");
  std::vector<Benchmark> cases;
  for (const Entry& entry : entries_) {
    const auto prepare = [&entry](Device device) { return job_on(device, entry.prepare); };
    cases.push_back({entry.name, prepare, [&entry, prepare](const Meter& meter) {
                       Record record = meter.measure(prepare(meter.device));
                       for (const Entry& peer : entry.peers)
                         meter.add_peer(record, peer.name, [&] { return job_on(meter.device, peer.prepare); });
                       return record;
                     }});
  }
  return run_catalogue({[&](Device) { return cases; }, std::filesystem::path(argv[0]).filename()}, {argv, argv + argc});
}

}  // namespace squall::bench
