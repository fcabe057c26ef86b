#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "squall/core/array.hpp"
#include "squall/distributed/communicator.hpp"

namespace squall::distributed {

/// Fills the halos of ordinary arrays, for a model that has a decomposition of its own. Each neighbour gets one message
/// for all arrays. All ranks make it together, with arrays of the same dtypes and dimensions in the same order.
class Exchange {
 public:
  /// For blocks in any arrangement. The arrays have global indices, and all that lies outside `own` is halo, corners
  /// too. A dimension in `periodic` repeats that range. What no rank holds is left as it is.
  Exchange(const Communicator& communicator, const std::vector<Array>& arrays, const std::vector<Range>& own,
           const std::vector<Range>& periodic = {});
  /// For one kind of element of a mesh. `numbers` has the global number of each local element, and all that lies
  /// outside `own` is halo.
  static Exchange of_elements(const Communicator& communicator, const std::vector<Array>& arrays, const Array& numbers,
                              const Range& own);

  Exchange(Exchange&&) noexcept;
  Exchange& operator=(Exchange&&) noexcept;
  ~Exchange();

  /// Reads what the neighbours need, and sends it. Until `wait`, the arrays may be used anywhere but in their halos.
  void start();
  /// The same for other arrays, with the dtypes, ranges and device of those that it was made with.
  void start(const std::vector<Array>& arrays);
  /// Fills the halos. On a GPU that is queued on the current stream.
  void wait();

  /// What this rank sends in one exchange.
  int messages() const;
  std::int64_t bytes() const;

 private:
  class State;
  explicit Exchange(std::unique_ptr<State> state);
  State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace squall::distributed
