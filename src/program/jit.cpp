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

/// The executables of a call, of which only a distributed one has several.
program::Prepared prepare(Compiler& compiler, Call& call) {
  if (call.distribution() != nullptr) return call.distribution()->prepare(compiler, call);
  const auto [trace, executable] = compiler.find(call);
  const auto binding = std::make_shared<program::Binding>(bind(trace, call));
  return {binding->device, {{binding, executable}}};
}

/// Executables keep no plans, so this makes one again.
program::Draft draft_of(const Compiler& compiler, const program::Prepared::Piece& piece) {
  return {compiler.name(), *piece.binding, piece.executable->choices()};
}

}  // namespace

UntypedProgram::UntypedProgram(std::string name, std::vector<std::string> parameters)
    : compiler_(std::make_shared<Compiler>(std::move(name), std::move(parameters))) {}

Results UntypedProgram::run(const Request& request) const {
  const runtime::gpu::NamedRange range(compiler_->name().c_str());
  return with_call(*compiler_, request, [&](Call& call) {
    if (call.distribution() != nullptr) return call.distribution()->run(*compiler_, call);
    const auto [trace, executable] = compiler_->find(call);
    Results results{executable->allocate_results(), &trace.outline};
    call.add_results(results.leaves);
    executable->run(call);
    return results;
  });
}

Explanation UntypedProgram::explain(const Request& request) const {
  return with_call(*compiler_, request, [&](Call& call) {
    const program::Prepared prepared = prepare(*compiler_, call);
    Explanation all{compiler_->name(), prepared.device.name(), false, false, {},
                    prepared.stored,   prepared.scratch_bytes};
    for (const program::Prepared::Piece& piece : prepared.pieces) {
      const Explanation part =
          program::explain(all.program, *piece.binding, draft_of(*compiler_, piece), piece.executable->kernels().get());
      all.is_interpreted = part.is_interpreted;
      all.is_shape_generic = part.is_shape_generic;
      all.kernels.insert(all.kernels.end(), part.kernels.begin(), part.kernels.end());
      all.stored.insert(all.stored.end(), part.stored.begin(), part.stored.end());
      all.scratch_bytes += part.scratch_bytes;
    }
    return all;
  });
}

std::string UntypedProgram::source(const Request& request) const {
  return with_call(*compiler_, request, [&](Call& call) {
    std::string text;
    for (const program::Prepared::Piece& piece : prepare(*compiler_, call).pieces)
      text += draft_of(*compiler_, piece).source.text;
    return text;
  });
}

void UntypedProgram::compile(const Request& request) const {
  with_call(*compiler_, request, [&](Call& call) {
    if (call.distribution() == nullptr) return compiler_->compile(call);
    (void)prepare(*compiler_, call);
  });
}

Tuning UntypedProgram::tune(const Request& request) const {
  return with_call(*compiler_, request, [&](Call& call) {
    if (call.distribution() != nullptr) throw ArgumentError("a call on distributed arrays cannot be tuned");
    return compiler_->tune(call);
  });
}

std::int64_t UntypedProgram::scratch_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& kernels : compiler_->kernels()) bytes += kernels->scratch.bytes();
  for (const auto& annex : compiler_->annexes()) bytes += annex->scratch_bytes();
  return bytes;
}

void UntypedProgram::release_scratch() const {
  for (const auto& kernels : compiler_->kernels()) kernels->scratch.release();
  for (const auto& annex : compiler_->annexes()) annex->release_scratch();
}

}  // namespace squall::detail
