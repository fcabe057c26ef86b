#include "program/executable.hpp"

#include "interpret/interpret.hpp"
#include "program/hooks.hpp"
#include "runtime/allocate.hpp"
#include "runtime/build.hpp"
#include "runtime/warn.hpp"
#include "schedule/schedule.hpp"
#include "squall/core/error.hpp"

namespace squall::program {

using graph::Value;
using schedule::Buffer;

/// The working memory of a call. Each thread keeps one, so that it is allocated once.
struct Executable::Frame {
  std::vector<Value> arrays;   // the arguments' addresses or values, then the outputs' addresses
  std::vector<Value> numbers;  // by node
  std::vector<Value> parameters;
  std::vector<void*> parameter_addresses;
};

Hooks& hooks() {
  thread_local Hooks current;
  return current;
}

schedule::Target target_of(Device device) {
  if (!device.is_gpu()) {
    const runtime::cpu::Properties& cpu = runtime::cpu::properties();
    return {.is_gpu = false, .vector_bytes = cpu.vector_bytes, .l2_bytes = cpu.l2_bytes, .l3_bytes = cpu.l3_bytes};
  }
  const runtime::gpu::Properties& gpu = runtime::gpu::properties(device);
  return {.l2_bytes = gpu.l2_bytes,
          .multiprocessors = gpu.multiprocessors,
          .shared_bytes_per_multiprocessor = gpu.shared_bytes_per_multiprocessor,
          .shared_bytes_per_block = gpu.shared_bytes_per_block};
}

Executable::Executable(std::string_view name, Binding binding) : binding_(std::move(binding)) {
  const graph::Problem& problem = binding_.problem;
  const bool is_gpu = binding_.device.is_gpu();
  if (hooks().observe) hooks().observe(name, problem, hooks().choices);
  plan_ = schedule::make_plan(problem, target_of(binding_.device), hooks().choices);
  if (plan_.kernels.empty() || (!is_gpu && hooks().interpret)) return;
  for (graph::NodeId id = 0; id < problem.graph.node_count(); ++id) {
    if (plan_.is_number[id] && problem.demand[id]) number_nodes_.push_back(id);
  }
  source_ = (is_gpu ? codegen::write_cuda : codegen::write_cpu)(name, problem, plan_);
  if (is_gpu) {
    load_on_gpu();
  } else {
    load_on_cpu();
  }
}

void Executable::load_on_gpu() {
  std::vector<runtime::gpu::KernelName> kernels;
  for (std::size_t n = 0; n < plan_.kernels.size(); ++n) {
    if (source_.entries[n].work > runtime::gpu::max_blocks) throw RangeError("a kernel would need 2^31 blocks or more");
    kernels.push_back({source_.entries[n].name, plan_.kernels[n].local_bytes > 0, plan_.kernels[n].shared_percent});
  }
  const auto binary = runtime::build_for_gpu(source_.text, runtime::gpu::properties(binding_.device).architecture);
  if (!binary) throw CompileError(runtime::gpu::compiler_version());  // which throws the reason
  gpu_.emplace(binding_.device, *binary, kernels);
}

void Executable::load_on_cpu() {
  const std::optional<std::string> binary = runtime::build_for_cpu(source_.text);
  if (!binary) {
    runtime::warn_once(
        "no C++ compiler was found, so CPU programs run in the interpreter, which is far slower. Install "
        "g++ or clang++, or set SQUALL_CXX to one.");
    return;
  }
  const runtime::cpu::Module& module = cpu_.emplace(*binary);
  for (const codegen::Entry& entry : source_.entries) cpu_kernels_.push_back(module.kernel(entry.name));
}

runtime::gpu::Resources Executable::resources(std::size_t kernel) const {
  return gpu_ ? gpu_->resources(kernel) : runtime::gpu::Resources{};
}

void Executable::run(std::span<const detail::Argument> arguments, std::span<const Array* const> outputs) {
  if (plan_.kernels.empty()) return;
  thread_local Frame reused;
  Frame& frame = reused;
  frame.arrays.clear();
  const auto use = [](const Array& array) {
    core::ArrayAccess::memory(array)->use_on_current_stream();
    return std::bit_cast<Value>(core::ArrayAccess::data(array));
  };
  for (const auto& [array, number] : arguments) frame.arrays.push_back(array != nullptr ? use(*array) : number.bits);
  for (const Array* output : outputs) frame.arrays.push_back(use(*output));

  if (is_interpreted()) {
    const std::span<const Value> arrays = frame.arrays;
    interpret::run(binding_.problem, arrays.first(arguments.size()), arrays.subspan(arguments.size()));
    return;
  }
  compute_numbers(arguments, frame);
  if (gpu_) {
    run_on_gpu(frame);
  } else {
    run_on_cpu(frame);
  }
}

void Executable::compute_numbers(std::span<const detail::Argument> arguments, Frame& frame) const {
  const std::vector<graph::Node>& nodes = binding_.problem.graph.nodes;
  if (frame.numbers.size() < nodes.size()) frame.numbers.resize(nodes.size());
  for (const graph::NodeId id : number_nodes_) {
    const graph::Node& node = nodes[id];
    std::array<Value, 3> operands{};
    for (std::size_t n = 0; n < node.operands.size(); ++n) operands[n] = frame.numbers[node.operands[n]];
    switch (node.kind) {
      case graph::Kind::constant: frame.numbers[id] = node.value; break;
      case graph::Kind::argument: frame.numbers[id] = arguments[node.value].number.bits; break;
      case graph::Kind::apply:
        frame.numbers[id] = evaluate(node.op, node.dtype, nodes[node.operands.back()].dtype, operands);
        break;
      default: frame.numbers[id] = operands[0];
    }
  }
}

void Executable::gather_parameters(const codegen::Entry& entry, std::byte* scratch, Frame& frame) const {
  frame.parameters.clear();
  for (const int number : entry.buffers) {
    const Buffer& buffer = plan_.buffers[number];
    frame.parameters.push_back(buffer.role == Buffer::Role::scratch ? std::bit_cast<Value>(scratch + buffer.place)
                                                                    : frame.arrays[number]);
  }
  for (const graph::NodeId id : entry.numbers) frame.parameters.push_back(frame.numbers[id]);
}

void Executable::run_on_gpu(Frame& frame) {
  const runtime::gpu::Queue& queue = *runtime::gpu::current_queue(binding_.device);
  const runtime::Lease scratch = scratch_.take(plan_.scratch_bytes);
  for (std::size_t kernel = 0; kernel < plan_.kernels.size(); ++kernel) {
    gather_parameters(source_.entries[kernel], scratch.data(), frame);
    frame.parameter_addresses.clear();
    for (Value& parameter : frame.parameters) frame.parameter_addresses.push_back(&parameter);
    const schedule::Kernel& shape = plan_.kernels[kernel];
    gpu_->launch(kernel, {source_.entries[kernel].work, shape.threads, shape.local_bytes},
                 frame.parameter_addresses.data(), queue);
  }
}

void Executable::run_on_cpu(Frame& frame) {
  const int threads = runtime::cpu::thread_count();
  const auto team_of = [&](std::size_t number) {
    constexpr double points_worth_waking_threads = 32 << 10;
    const schedule::Kernel& kernel = plan_.kernels[number];
    return volume(kernel.box, kernel.dims) < points_worth_waking_threads
               ? 1
               : static_cast<int>(std::min<std::int64_t>(threads, source_.entries[number].work));
  };
  std::int64_t bytes = 0;
  for (std::size_t number = 0; number < plan_.kernels.size(); ++number) {
    bytes = std::max(bytes, plan_.scratch_bytes + team_of(number) * plan_.kernels[number].local_bytes);
  }
  const runtime::Lease scratch = scratch_.take(bytes);

  for (std::size_t number = 0; number < plan_.kernels.size(); ++number) {
    gather_parameters(source_.entries[number], scratch.data(), frame);
    runtime::cpu::run_tasks(cpu_kernels_[number], frame.parameters.data(), source_.entries[number].work,
                            team_of(number), scratch.data() + plan_.scratch_bytes, plan_.kernels[number].local_bytes);
  }
}

}  // namespace squall::program
