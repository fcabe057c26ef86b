// How a program hands a call on distributed arrays to the layer that knows them.
#pragma once

#include "core/memory.hpp"
#include "program/executable.hpp"

namespace squall::program {

class Compiler;

/// The compiled parts of a call.
struct Prepared {
  struct Piece {
    std::shared_ptr<const Binding> binding;
    std::shared_ptr<const Executable> executable;
  };
  Device device;
  std::vector<Piece> pieces{};
  /// What the call holds between its pieces.
  std::vector<Explanation::Stored> stored{};
  std::int64_t scratch_bytes = 0;
};

/// What a program keeps for the calls on one decomposition.
class Annex {
 public:
  virtual ~Annex() = default;
  virtual std::int64_t scratch_bytes() = 0;
  virtual void release_scratch() = 0;
};

/// Every `core::Spread` is one.
class Distribution : public core::Spread {
 public:
  virtual detail::Results run(Compiler& compiler, Call& call) const = 0;
  virtual Prepared prepare(Compiler& compiler, Call& call) const = 0;
};

}  // namespace squall::program
