#pragma once

#include <memory>
#include <optional>

#include "codegen/codegen.hpp"
#include "program/binding.hpp"
#include "runtime/gpu.hpp"
#include "runtime/host_compiler.hpp"
#include "runtime/scratch.hpp"

namespace squall::program {

schedule::Target target_of(Device device);

/// One way to compute a call, up to its source text.
struct Draft {
  Draft(std::string_view name, const Binding& binding, schedule::Choices forced);

  schedule::Choices choices;
  schedule::Plan plan;
  codegen::Source source;
};

/// Compiled code, loaded on a device, with its scratch memory. Shape-generic code serves many executables.
class Kernels {
 public:
  /// Null if the code is not in the disk cache and there is no compiler.
  static std::shared_ptr<Kernels> load(Device device, const Draft& draft);

  explicit Kernels(Device device) : scratch(device) {}

  void launch(std::size_t kernel, const runtime::gpu::Launch& shape, void** parameters,
              const runtime::gpu::Queue& queue) const {
    on_gpu_[kernel].module->launch(on_gpu_[kernel].number, shape, parameters, queue);
  }
  runtime::cpu::Kernel on_cpu(std::size_t kernel) const { return on_cpu_[kernel]; }
  /// Zeros on a CPU.
  runtime::gpu::Resources resources(std::size_t kernel) const;

  runtime::ScratchPool scratch;

 private:
  struct OnGpu {
    std::shared_ptr<const runtime::gpu::Module> module;
    std::size_t number;
  };
  std::vector<OnGpu> on_gpu_;
  std::vector<runtime::cpu::Module> libraries_;
  std::vector<runtime::cpu::Kernel> on_cpu_;
};

}  // namespace squall::program
