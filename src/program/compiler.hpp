#pragma once

#include <map>
#include <unordered_map>

#include "core/fork.hpp"
#include "program/distribution.hpp"
#include "program/executable.hpp"

namespace squall::program {

/// The traces, kernels and executables of one program. One thread compiles at a time, while calls that are compiled
/// already go on.
class Compiler {
 public:
  /// The first shapes that a trace meets on a device get kernels of their own, and later ones shape-generic kernels.
  static constexpr int specialised_shapes = 4;
  /// Once a trace has this many variants of those, new ones are wary: slower, but fewer.
  static constexpr int trusting_variants = 6;
  /// Of the later shapes, a trace remembers how to launch this many. Another is planned again, but compiles nothing.
  static constexpr std::size_t remembered_shapes = 1024;

  Compiler(std::string name, std::vector<std::string> parameters)
      : name_(std::move(name)), parameters_(std::move(parameters)) {}

  const std::string& name() const { return name_; }

  struct Found {
    const Trace& trace;
    std::shared_ptr<const Executable> executable;
  };
  Found find(Call& call);

  /// Compiles both kinds of kernels, and keeps the specialised ones for this shape.
  void compile(Call& call);
  Tuning tune(Call& call);

  /// All that are loaded.
  std::vector<std::shared_ptr<Kernels>> kernels();

  // For distributed calls, which are cut into problems of their own.
  const Trace& trace_for(Call& call);
  std::shared_ptr<const Executable> build_piece(const Binding& binding, bool is_generic);
  /// What this program keeps for the decomposition `owner`, for as long as that lives.
  Annex& annex(const std::shared_ptr<const void>& owner, std::shared_ptr<Annex> (*make)());
  std::vector<std::shared_ptr<Annex>> annexes();

 private:
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };
  struct Shape {
    std::shared_ptr<const Executable> executable;
    std::uint64_t last_used;
  };
  struct Counts {
    int specialised = 0, generic = 0;
  };
  struct Traced {
    Trace trace;
    std::unordered_map<Key, Shape, KeyHash> shapes{};
    std::map<int, Counts> by_device{};
    /// One for the same key, with other assumptions.
    std::unique_ptr<Traced> next{};
  };

  /// The first trace for the call's key, and the one after another. Null if there is none.
  Traced* first_traced(Call& call);
  Traced* next_traced(const Traced& traced);
  /// Traces if none serves the call. The caller holds `compile_mutex_`.
  Traced& traced_for(Call& call);
  std::shared_ptr<const Executable> look_up(Traced& traced, Call& call);
  Draft draft_of(const Binding& binding, bool is_generic, bool is_wary = false) const;
  std::shared_ptr<Kernels> kernels_of(Device device, const Draft& draft);
  std::shared_ptr<const Executable> build(const Binding& binding, bool is_generic, bool may_be_wary = false);
  void remember(Traced& traced, Call& call, std::shared_ptr<const Executable> executable);

  std::string name_;
  std::vector<std::string> parameters_;
  core::LongMutex compile_mutex_;
  core::Mutex table_mutex_;
  std::unordered_map<Key, std::unique_ptr<Traced>, KeyHash> traces_;
  std::map<std::pair<int, std::string>, std::shared_ptr<Kernels>> kernels_;  // by device and source
  std::map<std::weak_ptr<const void>, std::shared_ptr<Annex>, std::owner_less<>> annexes_;
  std::uint64_t clock_ = 0;
};

}  // namespace squall::program
