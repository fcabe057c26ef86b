#include "program/compiler.hpp"

#include <thread>

#include "core/interrupt.hpp"
#include "program/hooks.hpp"
#include "program/tune.hpp"
#include "runtime/warn.hpp"

namespace squall::program {
namespace {

std::unique_lock<core::LongMutex> lock_interruptibly(core::LongMutex& mutex) {
  if (!core::is_interruptible()) return std::unique_lock(mutex);
  while (!mutex.try_lock()) {
    core::check_interrupt();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return {mutex, std::adopt_lock};
}

}  // namespace

Hooks& hooks() {
  thread_local Hooks current;
  return current;
}

std::size_t Compiler::KeyHash::operator()(const Key& key) const {
  std::size_t hash = 0;
  for (const std::int64_t word : key) hash = graph::mix(hash, word);
  return hash;
}

Compiler::Traced* Compiler::first_traced(Call& call) {
  const Key& key = call.trace_key();
  const std::lock_guard lock(table_mutex_);
  const auto found = traces_.find(key);
  return found == traces_.end() ? nullptr : found->second.get();
}

Compiler::Traced* Compiler::next_traced(const Traced& traced) {
  const std::lock_guard lock(table_mutex_);
  return traced.next.get();
}

Compiler::Traced& Compiler::traced_for(Call& call) {
  Traced* traced = first_traced(call);
  while (traced != nullptr && !serves(traced->trace, call)) traced = next_traced(*traced);
  if (traced == nullptr) {
    auto added = std::make_unique<Traced>(Traced{trace_request(call.request(), parameters_)});
    traced = added.get();
    const Key& key = call.trace_key();
    const std::lock_guard lock(table_mutex_);
    std::unique_ptr<Traced>* place = &traces_[key];
    while (*place) place = &(*place)->next;
    *place = std::move(added);
  }
  call.place_tables(traced->trace.tables);
  return *traced;
}

std::shared_ptr<const Executable> Compiler::look_up(Traced& traced, Call& call) {
  const Key& key = call.shape_key(traced.trace.range_numbers);
  const std::lock_guard lock(table_mutex_);
  const auto found = traced.shapes.find(key);
  if (found == traced.shapes.end()) return nullptr;
  found->second.last_used = ++clock_;
  return found->second.executable;
}

Compiler::Found Compiler::find(Call& call) {
  for (Traced* traced = first_traced(call); traced != nullptr; traced = next_traced(*traced)) {
    call.place_tables(traced->trace.tables);
    if (auto known = look_up(*traced, call)) return {traced->trace, std::move(known)};
  }
  const std::unique_lock compiling = lock_interruptibly(compile_mutex_);
  Traced& traced = traced_for(call);
  if (auto known = look_up(traced, call)) return {traced.trace, std::move(known)};

  const Binding binding = bind(traced.trace, call);
  std::unique_lock lock(table_mutex_);
  Counts& counts = traced.by_device[binding.device.index()];
  lock.unlock();
  // A new value of a number must compile nothing, even if it moves a region.
  const bool is_generic =
      hooks().choices.generic.value_or(counts.specialised >= specialised_shapes || !traced.trace.range_numbers.empty());
  const std::size_t loaded = kernels_.size();
  const std::shared_ptr<const Executable> executable =
      build(binding, is_generic, is_generic && counts.generic >= trusting_variants);
  if (!is_generic) ++counts.specialised;
  if (is_generic && kernels_.size() > loaded) ++counts.generic;
  remember(traced, call, executable);
  return {traced.trace, executable};
}

void Compiler::remember(Traced& traced, Call& call, std::shared_ptr<const Executable> executable) {
  const Key& key = call.shape_key(traced.trace.range_numbers);
  const std::lock_guard lock(table_mutex_);
  traced.shapes[key] = {std::move(executable), ++clock_};
  if (traced.shapes.size() <= remembered_shapes + specialised_shapes) return;
  const auto worth = [](const auto& entry) {
    return std::pair(entry.second.executable->choices().generic != true, entry.second.last_used);
  };
  const auto least = std::ranges::min_element(traced.shapes, {}, worth);
  if (!worth(*least).first) traced.shapes.erase(least);
}

Draft Compiler::draft_of(const Binding& binding, bool is_generic, bool is_wary) const {
  schedule::Choices choices = hooks().choices;
  choices.generic = is_generic;
  if (is_wary) choices.wary = true;
  if (hooks().observe) hooks().observe(name_, binding.problem, choices);
  return {name_, binding, choices};
}

std::shared_ptr<Kernels> Compiler::kernels_of(Device device, const Draft& draft) {
  std::pair key(device.index(), draft.source.text);
  if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
  std::shared_ptr<Kernels> loaded = Kernels::load(device, draft);
  if (!loaded) return nullptr;
  if (!draft.source.entries.empty()) ++hooks().compilations;
  const std::lock_guard lock(table_mutex_);
  return kernels_[std::move(key)] = std::move(loaded);
}

std::shared_ptr<const Executable> Compiler::build(const Binding& binding, bool is_generic, bool may_be_wary) {
  const Device device = binding.device;
  Draft draft = draft_of(binding, is_generic);
  if (!device.is_gpu() && hooks().interpret) return std::make_shared<Executable>(binding, draft, nullptr);
  if (may_be_wary && !kernels_.contains({device.index(), draft.source.text})) {
    const Draft wary = draft_of(binding, true, true);
    if (auto kernels = kernels_of(device, wary)) return std::make_shared<Executable>(binding, wary, std::move(kernels));
  }
  // Without a compiler, a cache that was filled ahead of time may hold the other kind of kernels.
  for (const bool kind : {is_generic, !is_generic}) {
    if (kind != is_generic) draft = draft_of(binding, kind);
    if (const auto tuned = kind ? std::nullopt : recall_tuning(device, draft)) draft = {name_, binding, *tuned};
    if (auto kernels = kernels_of(device, draft))
      return std::make_shared<Executable>(binding, draft, std::move(kernels));
  }
  if (device.is_gpu()) (void)runtime::gpu::compiler_version();  // throws, and says where NVRTC was looked for
  runtime::warn_once(
      "no C++ compiler was found, so CPU programs run in the interpreter, which is far slower. Install "
      "g++ or clang++, or set SQUALL_CXX to one.");
  return std::make_shared<Executable>(binding, draft, nullptr);
}

void Compiler::compile(Call& call) {
  const std::unique_lock compiling = lock_interruptibly(compile_mutex_);
  Traced& traced = traced_for(call);
  const Binding binding = bind(traced.trace, call);
  (void)build(binding, true);
  const std::shared_ptr<const Executable> known = look_up(traced, call);
  if (!known || known->choices().generic == true) remember(traced, call, build(binding, false));
}

Tuning Compiler::tune(Call& call) {
  const std::unique_lock compiling = lock_interruptibly(compile_mutex_);
  Traced& traced = traced_for(call);
  const Binding binding = bind(traced.trace, call);
  const std::shared_ptr<const Executable> usual = build(binding, false);
  if (!usual->kernels()) return {};
  const auto [tuning, best] =
      find_fastest(name_, binding, draft_of(binding, false), call.request(), traced.trace.tables);
  remember(traced, call, std::make_shared<Executable>(binding, best, kernels_of(binding.device, best)));
  return tuning;
}

std::vector<std::shared_ptr<Kernels>> Compiler::kernels() {
  const std::lock_guard lock(table_mutex_);
  std::vector<std::shared_ptr<Kernels>> all;
  all.reserve(kernels_.size());
  for (const auto& [source, loaded] : kernels_) all.push_back(loaded);
  return all;
}

const Trace& Compiler::trace_for(Call& call) {
  const std::unique_lock compiling = lock_interruptibly(compile_mutex_);
  return traced_for(call).trace;
}

std::shared_ptr<const Executable> Compiler::build_piece(const Binding& binding, bool is_generic) {
  const std::unique_lock compiling = lock_interruptibly(compile_mutex_);
  return build(binding, hooks().choices.generic.value_or(is_generic));
}

Annex& Compiler::annex(const std::shared_ptr<const void>& owner, std::shared_ptr<Annex> (*make)()) {
  std::vector<std::shared_ptr<Annex>> dropped;  // after the lock, since freeing may call the user's allocator
  const std::lock_guard lock(table_mutex_);
  if (const auto known = annexes_.find(owner); known != annexes_.end()) return *known->second;
  for (const auto& [other, kept] : annexes_) dropped.push_back(kept);
  std::erase_if(annexes_, [](const auto& entry) { return entry.first.expired(); });
  return *(annexes_[owner] = make());
}

std::vector<std::shared_ptr<Annex>> Compiler::annexes() {
  const std::lock_guard lock(table_mutex_);
  std::vector<std::shared_ptr<Annex>> all;
  all.reserve(annexes_.size());
  for (const auto& [owner, kept] : annexes_) all.push_back(kept);
  return all;
}

}  // namespace squall::program
