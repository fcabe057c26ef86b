#include "program/executable.hpp"

#include <fmt/format.h>

#include "interpret/interpret.hpp"
#include "runtime/allocate.hpp"
#include "schedule/unroll.hpp"
#include "squall/core/error.hpp"

namespace squall::program {
namespace {

/// Whether a CPU kernel takes much longer than waking threads does.
bool is_worth_threads(const graph::Problem& problem, const schedule::Plan& plan, const schedule::Kernel& kernel) {
  constexpr double enough_points = 32 << 10, enough_operations = 64 * enough_points;
  const double points = volume(kernel.box, kernel.dims);
  if (points >= enough_points) return true;
  double cost = 0;
  for (const schedule::Phase& phase : kernel.phases)
    cost += unroll(problem, plan, kernel, phase, single_point(kernel, phase)).cost();
  return points * cost >= enough_operations;
}

}  // namespace

using graph::Value;

Executable::Executable(const Binding& binding, const Draft& draft, std::shared_ptr<Kernels> kernels)
    : device_(binding.device),
      results_(binding.results),
      choices_(draft.choices),
      scratch_bytes_(draft.plan.scratch_bytes),
      launches_(describe_launches(binding, draft)),
      numbers_(binding.problem, draft.plan.is_number, numbers_of(launches_)),
      kernels_(std::move(kernels)),
      interpreted_(kernels_ ? nullptr : std::make_unique<graph::Problem>(binding.problem)) {
  for (const int feed : draft.plan.written_feeds) written_feeds_.push_back({feed, draft.plan.buffers[feed].place});
}

std::vector<Executable::Launch> Executable::describe_launches(const Binding& binding, const Draft& draft) {
  const Device device = binding.device;
  std::vector<Launch> launches;
  for (const codegen::Entry& entry : draft.source.entries) {
    if (device.is_gpu()) runtime::gpu::check_blocks(entry.work);
    const schedule::Kernel& kernel = draft.plan.kernels[launches.size()];
    launches.push_back({{},
                        entry.numbers,
                        entry.sizes,
                        {entry.work, kernel.threads, kernel.local_bytes},
                        !device.is_gpu() && entry.work > 1 && is_worth_threads(binding.problem, draft.plan, kernel)});
    for (const auto& [number, bias] : entry.pointers) {
      const schedule::Buffer& buffer = draft.plan.buffers[number];
      const bool is_scratch = buffer.role == schedule::Buffer::Role::scratch;
      const std::int64_t place =
          buffer.place + (buffer.role == schedule::Buffer::Role::output ? std::ssize(draft.plan.argument_nodes) : 0);
      launches.back().pointers.push_back(
          {is_scratch ? -1 : static_cast<int>(place), bias + (is_scratch ? place : buffer.offset)});
    }
  }
  return launches;
}

std::vector<int*> Executable::numbers_of(std::vector<Launch>& launches) {
  std::vector<int*> numbers;
  for (Launch& launch : launches) {
    for (int& number : launch.numbers) numbers.push_back(&number);
  }
  return numbers;
}

std::vector<Array> Executable::allocate_results() const {
  std::vector<Array> arrays;
  arrays.reserve(results_.size());
  for (const auto& [dtype, ranges, strides] : results_)
    arrays.push_back(runtime::allocate_dense(dtype, ranges, strides, device_));
  return arrays;
}

void Executable::run(const Call& call) const {
  if (launches_.empty()) return;
  if (!device_.is_gpu()) return launch(*call.memory);
  const auto use = [](const auto& leaves) {
    for (const auto& [array, number] : leaves) {
      if (array != nullptr) core::ArrayAccess::memory(*array)->use_on_current_stream();
    }
  };
  use(call.arguments()), use(call.outputs());
  launch(*call.memory);
  use(call.arguments());  // another thread that reads one may have moved it to its own stream meanwhile
}

void Executable::launch(Call::Memory& memory) const {
  if (launches_.empty()) return;
  numbers_.compute(memory.values, memory.numbers);
  if (interpreted_) return interpret(memory);
  device_.is_gpu() ? run_on_gpu(memory) : run_on_cpu(memory);
}

void Executable::interpret(Call::Memory& memory) const {
  const std::span<Value> values = memory.values;
  const std::size_t arguments = interpreted_->arguments.size();
  std::vector<core::Allocation> written;
  for (const auto& [argument, feed] : memory.feeds) {
    const graph::Layout& layout = interpreted_->arguments[argument];
    const auto bytes = static_cast<std::int64_t>(volume(layout.box, layout.dims)) * size_of(layout.dtype);
    feed->write(written.emplace_back(runtime::allocate(device_, bytes)).data);
    values[argument] = std::bit_cast<Value>(written.back().data);
  }
  interpret::run(*interpreted_, values.first(arguments), values.subspan(arguments));
}

void Executable::write_feeds(std::byte* scratch, const Call::Memory& memory) const {
  for (const auto& [argument, offset] : written_feeds_) memory.feed(argument).write(scratch + offset);
}

void Executable::gather_parameters(const Launch& launch, const std::byte* scratch, Call::Memory& memory) {
  memory.parameters.clear();
  for (const auto& [place, offset] : launch.pointers) {
    const auto start =
        place < 0 ? std::bit_cast<std::uint64_t>(scratch) : static_cast<std::uint64_t>(memory.values[place]);
    memory.parameters.push_back(static_cast<Value>(start + offset));
  }
  for (const int place : launch.numbers) memory.parameters.push_back(memory.numbers[place]);
  memory.parameters.insert(memory.parameters.end(), launch.sizes.begin(), launch.sizes.end());
}

void Executable::run_on_gpu(Call::Memory& memory) const {
  const runtime::gpu::Queue& queue = *runtime::gpu::current_queue(device_);
  const runtime::Lease scratch = kernels_->scratch.take(scratch_bytes_);
  write_feeds(scratch.data(), memory);
  for (std::size_t kernel = 0; kernel < launches_.size(); ++kernel) {
    gather_parameters(launches_[kernel], scratch.data(), memory);
    memory.parameter_addresses.clear();
    for (Value& parameter : memory.parameters) memory.parameter_addresses.push_back(&parameter);
    kernels_->launch(kernel, launches_[kernel].shape, memory.parameter_addresses.data(), queue);
  }
}

void Executable::run_on_cpu(Call::Memory& memory) const {
  const int threads = runtime::cpu::thread_count();
  const auto team_of = [&](const Launch& launch) {
    return launch.is_worth_threads ? static_cast<int>(std::min<std::int64_t>(threads, launch.shape.blocks)) : 1;
  };
  std::int64_t bytes = 0;
  for (const Launch& launch : launches_)
    bytes = std::max(bytes, scratch_bytes_ + team_of(launch) * launch.shape.shared_bytes);
  const runtime::Lease scratch = kernels_->scratch.take(bytes);
  write_feeds(scratch.data(), memory);
  for (std::size_t kernel = 0; kernel < launches_.size(); ++kernel) {
    const Launch& launch = launches_[kernel];
    gather_parameters(launch, scratch.data(), memory);
    runtime::cpu::run_tasks(kernels_->on_cpu(kernel), memory.parameters.data(), launch.shape.blocks, team_of(launch),
                            scratch.data() + scratch_bytes_, launch.shape.shared_bytes);
  }
}

}  // namespace squall::program
