#pragma once

#include "distributed/kernels/move.hpp"
#include "distributed/places.hpp"

namespace squall::distributed {

/// Copies that run together, in no order, and on a GPU in one launch. Packing and unpacking are such copies.
class Moves {
 public:
  explicit Moves(Device device) : device_(device) {}

  /// Both places have the selection's dimensions, and one dtype. Nothing is added after the first run.
  void add(const Selection& selection, const Place& from, const Place& to);
  /// A CPU writes past its caches at the address number `uncached_base`.
  void run(std::span<const std::int64_t> bases, int uncached_base = -1);

 private:
  /// Moves whose addresses fit the parameters of one kernel.
  struct Launch {
    std::size_t first;
    int count = 0;
    std::int64_t blocks = 0;
    std::vector<int> bases{};
  };

  void upload();
  void run_on_gpu(std::span<const std::int64_t> bases);
  void run_on_cpu(std::span<const std::int64_t> bases, int uncached_base) const;

  Device device_;
  std::vector<Move> moves_;
  std::vector<Offsets> list_;
  std::int64_t bytes_ = 0;
  std::vector<Launch> launches_;
  Array moves_on_gpu_, list_on_gpu_;
};

}  // namespace squall::distributed
