#pragma once

#include <optional>

#include "codegen/codegen.hpp"
#include "program/binding.hpp"
#include "runtime/gpu.hpp"
#include "runtime/host_compiler.hpp"
#include "runtime/scratch.hpp"

namespace squall::program {

schedule::Target target_of(Device device);

/// The kernels for one kind of call, loaded and ready to launch.
class Executable {
 public:
  Executable(std::string_view name, Binding binding);

  /// Once it has run on a stream, running there again allocates nothing and does not wait.
  void run(std::span<const detail::Argument> arguments, std::span<const Array* const> outputs);

  const Binding& binding() const { return binding_; }
  const schedule::Plan& plan() const { return plan_; }
  const codegen::Source& source() const { return source_; }
  bool is_interpreted() const { return !gpu_ && !cpu_ && !plan_.kernels.empty(); }
  runtime::gpu::Resources resources(std::size_t kernel) const;

 private:
  struct Frame;
  void load_on_gpu();
  void load_on_cpu();
  void compute_numbers(std::span<const detail::Argument> arguments, Frame& frame) const;
  void gather_parameters(const codegen::Entry& entry, std::byte* scratch, Frame& frame) const;
  void run_on_gpu(Frame& frame);
  void run_on_cpu(Frame& frame);

  Binding binding_;
  schedule::Plan plan_;
  codegen::Source source_;
  std::vector<graph::NodeId> number_nodes_;
  std::optional<runtime::gpu::Module> gpu_;
  std::optional<runtime::cpu::Module> cpu_;
  std::vector<runtime::cpu::Kernel> cpu_kernels_;

  runtime::ScratchPool scratch_{binding_.device};
};

}  // namespace squall::program
