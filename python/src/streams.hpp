#pragma once

#include <list>
#include <vector>

#include "arrays.hpp"
#include "gil.hpp"
#include "squall/runtime/stream.hpp"

namespace squall::python {

/// Runs work on arrays without the GIL, on the streams that _streams.py chooses for them.
class Placement {
 public:
  void add(Device device, int libraries = 0);
  void add(const Handle& handle) { add(handle.array.device(), handle.library); }

  template <class Work>
  auto run(const Work& work) const {
    const std::vector<Choice> choices = choose();
    const WithoutGil released;
    const std::list<StreamScope> scopes = begin(choices);
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      finish(choices);
    } else {
      auto result = work();
      finish(choices);
      return result;
    }
  }

 private:
  struct Use {
    Device device;
    int libraries;
  };
  /// The stream to run on, and then those of other libraries that share the arrays.
  using Choice = std::vector<Stream>;

  std::vector<Choice> choose() const;
  static std::list<StreamScope> begin(const std::vector<Choice>& choices);
  static void finish(const std::vector<Choice>& choices);

  std::vector<Use> uses_;
};

}  // namespace squall::python
