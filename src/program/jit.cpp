#include "squall/program/jit.hpp"

#include "program/compiler.hpp"
#include "program/explain.hpp"
#include "runtime/profiling.hpp"
#include "squall/core/error.hpp"

namespace squall::detail {
namespace {

using program::Call;
using program::Compiler;

/// Runs `action` on the call. Errors leave with the program's name on them.
template <class Action>
auto with_call(const Compiler& compiler, const Request& request, Action action) {
  try {
    Call call(request);
    return action(call);
  } catch (Error& error) {
    error.add_context(compiler.name());
    throw;
  } catch (const std::bad_alloc&) {
    throw MemoryError(compiler.name() + ": the host ran out of memory");
  }
}

/// Executables keep no plans, so `action` gets the call's plan made again.
template <class Action>
auto with_draft(Compiler& compiler, const Request& request, Action action) {
  return with_call(compiler, request, [&](Call& call) {
    const auto [trace, executable] = compiler.find(call);
    const program::Binding binding = bind(trace, call);
    return action(binding, program::Draft(compiler.name(), binding, executable->choices()),
                  executable->kernels().get());
  });
}

}  // namespace

UntypedProgram::UntypedProgram(std::string name, std::vector<std::string> parameters)
    : compiler_(std::make_shared<Compiler>(std::move(name), std::move(parameters))) {}

Results UntypedProgram::run(const Request& request) const {
  const runtime::gpu::NamedRange range(compiler_->name().c_str());
  return with_call(*compiler_, request, [&](Call& call) {
    const auto [trace, executable] = compiler_->find(call);
    Results results{executable->allocate_results(), &trace.outline};
    call.add_results(results.leaves);
    executable->run(call);
    return results;
  });
}

Explanation UntypedProgram::explain(const Request& request) const {
  return with_draft(*compiler_, request,
                    [&](const program::Binding& binding, const program::Draft& draft, const program::Kernels* kernels) {
                      return program::explain(compiler_->name(), binding, draft, kernels);
                    });
}

std::string UntypedProgram::source(const Request& request) const {
  return with_draft(*compiler_, request,
                    [](const auto&, const program::Draft& draft, const auto*) { return draft.source.text; });
}

void UntypedProgram::compile(const Request& request) const {
  with_call(*compiler_, request, [&](Call& call) { compiler_->compile(call); });
}

Tuning UntypedProgram::tune(const Request& request) const {
  return with_call(*compiler_, request, [&](Call& call) { return compiler_->tune(call); });
}

std::int64_t UntypedProgram::scratch_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& kernels : compiler_->kernels()) bytes += kernels->scratch.bytes();
  return bytes;
}

void UntypedProgram::release_scratch() const {
  for (const auto& kernels : compiler_->kernels()) kernels->scratch.release();
}

}  // namespace squall::detail
