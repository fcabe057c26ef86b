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

  std::optional<runtime::gpu::Module> gpu;
  std::vector<runtime::cpu::Kernel> cpu;
  runtime::ScratchPool scratch;

 private:
  std::optional<runtime::cpu::Module> library_;
};

}  // namespace squall::program
