#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schedule/plan.hpp"

namespace squall::codegen {

/// How to call one generated kernel. Its parameters are the buffers' addresses, the numbers' values, and the sizes.
struct Entry {
  struct Pointer {
    int buffer;
    /// The bytes from the buffer's first element to where the kernel wants to be pointed.
    std::int64_t bias;
  };
  std::string name;
  std::vector<Pointer> pointers{};
  std::vector<graph::NodeId> numbers{};
  /// What a shape-generic kernel needs to know of this shape.
  std::vector<std::int64_t> sizes{};
  /// Blocks on a GPU, tasks on a CPU.
  std::int64_t work = 1;
};

struct Source {
  /// The prelude, and then each kernel.
  std::string text;
  /// One for each of the plan's kernels.
  std::vector<Entry> entries;
  /// Where each kernel starts in the text.
  std::vector<std::size_t> starts;
};

/// Users' names appear in the text only as parts of identifiers, cut down to letters and digits.
Source write_cuda(std::string_view program, const graph::Problem& problem, const schedule::Plan& plan);
Source write_cpu(std::string_view program, const graph::Problem& problem, const schedule::Plan& plan);

}  // namespace squall::codegen
