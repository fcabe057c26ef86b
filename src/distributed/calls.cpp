// Finds or makes the runner of a distributed call.
#include <fmt/format.h>

#include <map>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "distributed/runner.hpp"
#include "distributed/share.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {
namespace {

using core::ArrayAccess;
using program::Call;
using program::Key;

/// Every rank forgets the same itineraries at the same call, since all make the same calls.
constexpr std::size_t remembered_itineraries = 64, remembered_runners = 16;

struct Planned {
  Itinerary itinerary;
  std::map<Key, Runner> runners{};
  std::uint64_t last_used = 0;
};

struct Traced {
  std::map<Key, Planned> plans;
  int runners_made = 0;
};

class Plans final : public program::Annex {
 public:
  std::int64_t scratch_bytes() override {
    const std::lock_guard lock(mutex_);
    std::int64_t bytes = 0;
    for (const auto& [device, pool] : pools_) bytes += pool.bytes();
    return bytes;
  }
  void release_scratch() override {
    std::vector<runtime::ScratchPool*> all;
    {
      const std::lock_guard lock(mutex_);
      for (auto& [device, pool] : pools_) all.push_back(&pool);
    }
    for (runtime::ScratchPool* pool : all) pool->release();
  }
  runtime::ScratchPool& scratch(Device device) {
    const std::lock_guard lock(mutex_);
    return pools_.try_emplace(device.index(), device).first->second;
  }

  /// By the key of the trace. Several traces have one key if their assumptions differ.
  std::map<Key, std::map<const program::Trace*, Traced>> traces;
  std::uint64_t clock = 0;
  /// The memory of a call's keys and of its parts of the arrays, which the next one uses again.
  Key key;
  std::vector<Array> locals;

 private:
  core::Mutex mutex_;
  std::map<int, runtime::ScratchPool> pools_;
};

class DistributedCall {
 public:
  DistributedCall(program::Compiler& compiler, Call& call, const std::shared_ptr<Ownership>& ownership)
      : compiler_(compiler),
        call_(call),
        ownership_(ownership),
        plans_(static_cast<Plans&>(
            compiler.annex(ownership, [] { return std::shared_ptr<program::Annex>(std::make_shared<Plans>()); }))) {
    for (const auto* leaves : {&call.arguments(), &call.outputs()}) {
      for (const detail::Argument& leaf : *leaves) {
        const Share* share = leaf.array != nullptr ? Share::of(*leaf.array) : nullptr;
        if (share == nullptr || share->ownership() == ownership) continue;
        throw ArgumentError("the arrays belong to different decompositions. Make one, and distribute them all by it.");
      }
    }
    plans_.locals.clear();
    find_plan();
    add_locals(call.arguments()), add_locals(call.outputs());
  }
  ~DistributedCall() { plans_.locals.clear(); }
  DistributedCall(const DistributedCall&) = delete;
  DistributedCall& operator=(const DistributedCall&) = delete;

  /// It also allocates the results.
  Runner& runner() {
    const auto known = planned_->runners.find(local_key());
    if (known != planned_->runners.end()) {
      allocate(known->second.results, known->second.device);
      return known->second;
    }
    const Key key = plans_.key;
    allocate(binding().results, binding().device);
    if (planned_->runners.size() >= remembered_runners) planned_->runners.clear();
    const bool is_generic =
        traced_->runners_made++ >= program::Compiler::specialised_shapes || !trace_->range_numbers.empty();
    return planned_->runners
        .emplace(key, make_runner(compiler_, planned_->itinerary, *ownership_, binding(), plans_.locals, is_generic))
        .first->second;
  }

  detail::Results run() {
    Runner& found = runner();
    std::vector<graph::Value>& values = call_.memory->values;
    values.resize(plans_.locals.size());
    for (std::size_t n = 0; n < values.size(); ++n) {
      if (core::is_assigned(plans_.locals[n])) values[n] = address_of(plans_.locals[n]);
    }
    use_arrays();
    found.run(*ownership_, plans_.scratch(found.device), values);
    use_arrays();  // another thread that reads one may have moved it to its own stream meanwhile
    return {std::move(results_), &trace_->outline};
  }

 private:
  /// What all ranks know of the call, besides the key of its trace.
  const Key& global_key(const program::Trace& trace) {
    call_.place_tables(trace.tables);
    Key& key = plans_.key = call_.memory->table_hashes;
    for (const int argument : trace.range_numbers) key.push_back(call_.memory->values[argument]);
    for (const auto* leaves : {&call_.arguments(), &call_.outputs()}) {
      for (const auto& [array, number] : *leaves) {
        if (array == nullptr) continue;
        key.push_back(Share::of(*array) != nullptr ? 1 : 0);
        for (const Range& range : array->ranges()) key.insert(key.end(), {range.begin, range.end});
      }
    }
    return key;
  }

  const Key& local_key() {
    const std::vector<Array>& locals = plans_.locals;
    Key& key = plans_.key;
    key.clear();
    for (const Array& array : locals) {
      key.insert(key.end(), {array.device().index(), program::misalignment_of(array), array.is_read_only() ? 1 : 0});
      key.insert(key.end(), array.strides().begin(), array.strides().end());
    }
    for (std::size_t output = trace_->graph.parameters.size(); output < locals.size(); ++output) {
      for (std::size_t other = 0; other < output; ++other)
        key.push_back(static_cast<int>(core::overlap_of(locals[output], locals[other])));
    }
    return key;
  }

  void find_plan() {
    auto& traces = plans_.traces[call_.trace_key()];
    for (auto& [trace, traced] : traces) {
      const auto known = traced.plans.find(global_key(*trace));
      if (known != traced.plans.end()) return choose(*trace, traced, known->second);
    }
    trace_ = &compiler_.trace_for(call_);
    Planned made{make_itinerary(binding().problem, *ownership_, find_spread_arguments())};
    Traced& traced = traces[trace_];
    if (traced.plans.size() >= remembered_itineraries)
      traced.plans.erase(
          std::ranges::min_element(traced.plans, {}, [](const auto& plan) { return plan.second.last_used; }));
    choose(*trace_, traced, traced.plans.emplace(global_key(*trace_), std::move(made)).first->second);
  }

  void choose(const program::Trace& trace, Traced& traced, Planned& planned) {
    trace_ = &trace;
    traced_ = &traced;
    planned_ = &planned;
    planned.last_used = ++plans_.clock;
  }

  const program::Binding& binding() {
    if (binding_) return *binding_;
    program::Binding checked = program::bind(*trace_, call_);
    for (const program::NewArray& result : checked.results) (void)ownership_->splits(result.ranges);
    for (std::size_t n = 0; n < call_.outputs().size(); ++n) {
      const Array& output = *call_.outputs()[n].array;
      if (Share::of(output) != nullptr || !ownership_->splits(output.ranges())) continue;
      throw ArgumentError(fmt::format("{} lies on {}, which is split between the ranks, but is not a distributed array",
                                      trace_->output_names[n], core::describe(output.ranges())));
    }
    return binding_.emplace(std::move(checked));
  }

  std::vector<bool> find_spread_arguments() const {
    std::vector<bool> is_spread;
    for (const auto& [array, number] : call_.arguments()) {
      is_spread.insert(is_spread.end(), core::part_count(array != nullptr ? array->dtype() : number.dtype),
                       array != nullptr && Share::of(*array) != nullptr);
    }
    return is_spread;
  }

  void add_local(const Array& array) {
    const Array local = ArrayAccess::local(array);
    for (int part = 0; part < core::part_count(local.dtype()); ++part)
      plans_.locals.push_back(ArrayAccess::part(local, part));
  }

  void add_locals(const std::vector<detail::Argument>& leaves) {
    for (const auto& [array, number] : leaves) {
      array != nullptr ? add_local(*array)
                       : plans_.locals.resize(plans_.locals.size() + core::part_count(number.dtype));
    }
  }

  void allocate(const std::vector<program::NewArray>& forms, Device device) {
    for (const auto& [dtype, ranges, strides] : forms) {
      const Array form = ArrayAccess::make({}, device, dtype, false, ranges, strides);
      add_local(results_.emplace_back(
          Share::allocate(ownership_, dtype, core::ranges_in_memory(form), device).transposed(core::dims_of(ranges))));
    }
  }

  void use_arrays() const {
    for (const Array& array : plans_.locals) {
      if (array.device().is_gpu()) ArrayAccess::memory(array)->use_on_current_stream();
    }
  }

  program::Compiler& compiler_;
  Call& call_;
  const std::shared_ptr<Ownership>& ownership_;
  Plans& plans_;
  const program::Trace* trace_ = nullptr;
  Traced* traced_ = nullptr;
  Planned* planned_ = nullptr;
  std::optional<program::Binding> binding_;
  std::vector<Array> results_;
};

}  // namespace

detail::Results Share::run(program::Compiler& compiler, Call& call) const {
  return DistributedCall(compiler, call, ownership_).run();
}

program::Prepared Share::prepare(program::Compiler& compiler, Call& call) const {
  return DistributedCall(compiler, call, ownership_).runner().describe();
}

}  // namespace squall::distributed
