#pragma once

#include "program/kernels.hpp"
#include "program/numbers.hpp"

namespace squall::program {

/// What it takes to launch one shape of call. It keeps no graph or plan, so that a program can hold many.
class Executable {
 public:
  /// Without kernels it runs the interpreter.
  Executable(const Binding& binding, const Draft& draft, std::shared_ptr<Kernels> kernels);

  /// The arrays for the results of a call without outputs.
  std::vector<Array> allocate_results() const;
  /// Once it has run on a stream, running there again allocates nothing and does not wait.
  void run(const Call& call) const;
  /// The same on the values in `memory`. The caller has ordered the current stream after earlier work on them.
  void launch(Call::Memory& memory) const;

  const schedule::Choices& choices() const { return choices_; }
  /// Null if it is interpreted.
  const std::shared_ptr<Kernels>& kernels() const { return kernels_; }

 private:
  struct Launch {
    struct Pointer {
      /// Among a call's values, or -1 for the scratch memory.
      int place;
      std::int64_t offset;
    };
    std::vector<Pointer> pointers;
    std::vector<int> numbers;
    std::vector<std::int64_t> sizes;
    runtime::gpu::Launch shape;
    bool is_worth_threads;
  };

  static std::vector<Launch> describe_launches(const Binding& binding, const Draft& draft);
  static std::vector<int*> numbers_of(std::vector<Launch>& launches);
  static void gather_parameters(const Launch& launch, const std::byte* scratch, Call::Memory& memory);
  void write_feeds(std::byte* scratch, const Call::Memory& memory) const;
  void interpret(Call::Memory& memory) const;
  void run_on_gpu(Call::Memory& memory) const;
  void run_on_cpu(Call::Memory& memory) const;

  Device device_;
  std::vector<NewArray> results_;
  schedule::Choices choices_;
  std::int64_t scratch_bytes_;
  std::vector<Launch> launches_;
  /// The feeds that go to scratch memory first, and where.
  std::vector<Launch::Pointer> written_feeds_;
  Numbers numbers_;
  std::shared_ptr<Kernels> kernels_;
  std::unique_ptr<graph::Problem> interpreted_;
};

}  // namespace squall::program
