#include "program/kernels.hpp"

#include "runtime/build.hpp"
#include "schedule/schedule.hpp"

namespace squall::program {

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

Draft::Draft(std::string_view name, const Binding& binding, schedule::Choices forced)
    : choices(std::move(forced)),
      plan(schedule::make_plan(binding.problem, target_of(binding.device), choices)),
      source((binding.device.is_gpu() ? codegen::write_cuda : codegen::write_cpu)(name, binding.problem, plan)) {}

std::shared_ptr<Kernels> Kernels::load(Device device, const Draft& draft) {
  const auto& [text, entries] = draft.source;
  auto kernels = std::make_shared<Kernels>(device);
  if (entries.empty()) return kernels;
  const std::optional<std::string> binary =
      device.is_gpu() ? runtime::build_for_gpu(text, runtime::gpu::properties(device).architecture)
                      : runtime::build_for_cpu(text);
  if (!binary) return nullptr;
  if (!device.is_gpu()) {
    const runtime::cpu::Module& library = kernels->library_.emplace(*binary);
    for (const codegen::Entry& entry : entries) kernels->cpu.push_back(library.kernel(entry.name));
    return kernels;
  }
  std::vector<runtime::gpu::KernelName> names;
  for (const schedule::Kernel& kernel : draft.plan.kernels) {
    names.push_back({entries[names.size()].name, kernel.local_bytes > 0, kernel.shared_percent});
  }
  kernels->gpu.emplace(device, *binary, names);
  return kernels;
}

}  // namespace squall::program
