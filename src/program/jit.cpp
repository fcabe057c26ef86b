#include "squall/program/jit.hpp"

#include <unordered_map>

#include "core/fork.hpp"
#include "graph/tracer.hpp"
#include "program/explain.hpp"
#include "runtime/allocate.hpp"
#include "schedule/indices.hpp"
#include "squall/core/error.hpp"

namespace squall {

/// The traces and executables of one program.
class program::Compiler {
 public:
  struct Compiled {
    Compiled(std::string_view name, Binding binding, std::vector<std::size_t> lengths)
        : executable(name, std::move(binding)), result_lengths(std::move(lengths)) {}
    Executable executable;
    std::vector<std::size_t> result_lengths;
  };

  Compiler(std::string name, std::vector<std::string> parameters)
      : name_(std::move(name)), parameters_(std::move(parameters)) {}

  const std::string& name() const { return name_; }

  /// Runs `action` on what is compiled for the call. Errors leave with the program's name on them.
  template <class Action>
  auto with(const detail::Call& call, Action action) {
    try {
      return action(find(call));
    } catch (Error& error) {
      error.add_context(name_);
      throw;
    } catch (const std::bad_alloc&) {
      throw MemoryError(name_ + ": the host ran out of memory");
    }
  }

 private:
  struct Trace {
    graph::Graph graph;
    std::vector<std::size_t> result_lengths;
  };

  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      std::size_t hash = 0;
      for (const std::int64_t word : key) hash = schedule::mix(hash, word);
      return hash;
    }
  };

  Compiled* lookup(const Key& key) {
    const std::lock_guard lock(table_mutex_);
    const auto found = compiled_.find(key);
    return found == compiled_.end() ? nullptr : found->second.get();
  }

  Compiled& find(const detail::Call& call) {
    thread_local Key reused;
    write_call_key(call, reused);
    if (Compiled* known = lookup(reused)) return *known;

    // One thread compiles at a time, while calls that are compiled already go on.
    const Key key = reused;
    const std::lock_guard compiling(compile_mutex_);
    if (Compiled* known = lookup(key)) return *known;
    const Trace& trace = trace_of(call);
    auto compiled = std::make_unique<Compiled>(name_, bind(trace.graph, call), trace.result_lengths);
    const std::lock_guard lock(table_mutex_);
    return *(compiled_[key] = std::move(compiled));
  }

  const Trace& trace_of(const detail::Call& call) {
    Key key;
    write_trace_key(call, key);
    if (const auto known = traces_.find(key); known != traces_.end()) return known->second;
    std::vector<Dim> output_dims;
    for (const Array* output : call.outputs) {
      for (const Range& range : output->ranges()) output_dims.push_back(range.dim);
    }
    Trace trace;
    trace.graph = graph::trace(describe_parameters(call, parameters_), output_dims, [&](std::span<const Field> fields) {
      detail::Flattened results = call.trace(call.function, fields);
      trace.result_lengths = std::move(results.lengths);
      return std::move(results.leaves);
    });
    const std::lock_guard lock(table_mutex_);
    return traces_[key] = std::move(trace);
  }

  std::string name_;
  std::vector<std::string> parameters_;
  core::LongMutex compile_mutex_;
  core::Mutex table_mutex_;
  std::map<Key, Trace> traces_;
  std::unordered_map<Key, std::unique_ptr<Compiled>, KeyHash> compiled_;
};

namespace detail {

using Compiled = program::Compiler::Compiled;

UntypedProgram::UntypedProgram(std::string name, std::vector<std::string> parameters)
    : compiler_(std::make_shared<program::Compiler>(std::move(name), std::move(parameters))) {}

Results UntypedProgram::run(const Call& call) const {
  return compiler_->with(call, [&](Compiled& compiled) {
    const program::Binding& binding = compiled.executable.binding();
    Results results{{}, compiled.result_lengths};
    for (const auto& [dtype, ranges, strides] : binding.results) {
      results.leaves.push_back(runtime::allocate_dense(dtype, ranges, strides, binding.device));
    }
    compiled.executable.run(call.arguments, Outputs(results.leaves).arrays());
    return results;
  });
}

void UntypedProgram::run_into(const Call& call) const {
  compiler_->with(call, [&](Compiled& compiled) { compiled.executable.run(call.arguments, call.outputs); });
}

Explanation UntypedProgram::explain(const Call& call) const {
  return compiler_->with(call,
                         [&](Compiled& compiled) { return program::explain(compiler_->name(), compiled.executable); });
}

std::string UntypedProgram::source(const Call& call) const {
  return compiler_->with(call, [](Compiled& compiled) { return compiled.executable.source().text; });
}

}  // namespace detail
}  // namespace squall
