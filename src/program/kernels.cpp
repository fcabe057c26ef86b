#include "program/kernels.hpp"

#include "core/interrupt.hpp"
#include "runtime/build.hpp"
#include "schedule/schedule.hpp"

namespace squall::program {
namespace {

/// Kernels are compiled together up to this much text, which takes about a second.
constexpr std::size_t bytes_per_unit = 100'000;
/// A compiler may need a gigabyte.
constexpr int max_compilers = 8;

/// The kernels [first, end), compiled by themselves.
struct Unit {
  std::size_t first, end;
  std::optional<std::string> binary{};
};

/// A large program is compiled in parts, side by side.
std::vector<Unit> build_units(Device device, const codegen::Source& source) {
  const auto start_of = [&](std::size_t kernel) {
    return kernel < source.starts.size() ? source.starts[kernel] : source.text.size();
  };
  std::vector<Unit> units;
  for (std::size_t kernel = 0; kernel < source.entries.size(); ++kernel) {
    if (units.empty() || start_of(kernel + 1) - start_of(units.back().first) > bytes_per_unit)
      units.push_back({kernel, kernel});
    ++units.back().end;
  }
  core::run_side_by_side(units.size(), std::min(runtime::cpu::thread_count(), max_compilers), [&](std::size_t number) {
    Unit& unit = units[number];
    const std::string text = source.text.substr(0, start_of(0)) +
                             source.text.substr(start_of(unit.first), start_of(unit.end) - start_of(unit.first));
    unit.binary = device.is_gpu() ? runtime::build_for_gpu(text, runtime::gpu::properties(device).architecture)
                                  : runtime::build_for_cpu(text);
  });
  return units;
}

}  // namespace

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
  auto kernels = std::make_shared<Kernels>(device);
  for (const auto& [first, end, binary] : build_units(device, draft.source)) {
    if (!binary) return nullptr;
    std::vector<runtime::gpu::KernelName> names;
    for (std::size_t n = first; n < end; ++n) {
      names.push_back(
          {draft.source.entries[n].name, draft.plan.kernels[n].local_bytes > 0, draft.plan.kernels[n].shared_percent});
    }
    if (device.is_gpu()) {
      const auto module = std::make_shared<runtime::gpu::Module>(device, *binary, names);
      for (std::size_t n = 0; n < names.size(); ++n) kernels->on_gpu_.push_back({module, n});
    } else {
      const runtime::cpu::Module& library = kernels->libraries_.emplace_back(*binary);
      for (const runtime::gpu::KernelName& kernel : names) kernels->on_cpu_.push_back(library.kernel(kernel.name));
    }
  }
  return kernels;
}

runtime::gpu::Resources Kernels::resources(std::size_t kernel) const {
  return on_gpu_.empty() ? runtime::gpu::Resources{} : on_gpu_[kernel].module->resources(on_gpu_[kernel].number);
}

}  // namespace squall::program
