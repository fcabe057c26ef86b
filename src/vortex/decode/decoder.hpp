// Runs jobs on a device.
#pragma once

#include <functional>
#include <string>

#include "core/feed.hpp"
#include "vortex/decode/step.hpp"
#include "vortex/kernels/operands.hpp"

namespace squall::vortex {

/// What is wrong with the values in a file shows only as they are decoded. The CPU throws at once. Kernels go on
/// safely, and leave a note.
class Faults {
 public:
  /// `describe` says where a job's origin is.
  Faults(Device device, std::function<std::string(int origin)> describe);

  std::string describe(int origin) const { return describe_(origin); }
  /// Null on the CPU.
  std::byte* note() const { return note_.data; }
  /// Waits for the device, and throws the FileError for its note.
  void check() const;

 private:
  std::function<std::string(int)> describe_;
  Buffer note_;
};

[[noreturn]] void throw_fault(Fault fault);

/// The jobs that fill each of some outputs. All of an output's have one width.
using Outputs = std::vector<std::vector<Job>>;

/// Making one decodes the sides that its jobs read. After that it only reads, so threads may share it.
/// `faults` is null where nothing can be wrong.
class Decoder {
 public:
  /// On a GPU it keeps `uploaded`, the bytes that sides without memory of their own point into.
  static std::unique_ptr<Decoder> make(Device device, Outputs outputs, const Faults* faults = nullptr,
                                       const Buffer& uploaded = {});
  virtual ~Decoder() = default;

  /// The caller has ordered the current stream after earlier work on `out`.
  virtual void run(std::size_t output, std::byte* out, const Faults* faults = nullptr) const = 0;
  /// Decodes without storing. It waits for the device.
  virtual std::int64_t count_zeros(std::size_t output, const Faults* faults = nullptr) const = 0;
  /// The memory that it has taken on its device.
  virtual std::int64_t bytes() const = 0;
  /// Orders the current stream after earlier work on that memory, and on what its steps read.
  virtual void use() const = 0;

  /// How a program's kernels read an output themselves. The handle is good while the decoder lives.
  struct Opening {
    core::FeedReader reader;
    const void* handle;
  };
  /// The output's jobs must cover its rows from 0, with a stride of 1. A decoder opens one, before it is shared.
  virtual Opening open(std::size_t output) = 0;
};

void run_jobs(std::vector<Job> jobs, const Buffer& out);
/// All of a step's rows.
Buffer evaluate(Step step, Device device, Budget& budget);
std::int64_t count_zeros(const Buffer& values);
/// A bit for each boolean, in whole 64-bit words.
Buffer pack_bits(const Buffer& booleans, Budget& budget);
/// The positions of the true ones, as i64.
Buffer list_true(const Buffer& booleans, Budget& budget);

}  // namespace squall::vortex
