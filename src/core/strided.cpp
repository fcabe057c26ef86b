#include "core/strided.hpp"

#include <cstring>

#include "core/memory.hpp"
#include "core/shape.hpp"

namespace squall::core {
namespace {

struct Loop {
  std::int64_t count, to_step, from_step;  // steps in bytes
};

template <int Size>
void copy_loops(std::span<const Loop> loops, std::byte* to, const std::byte* from) {
  const auto [count, to_step, from_step] = loops.front();
  if (loops.size() > 1) {
    for (std::int64_t n = 0; n < count; ++n) copy_loops<Size>(loops.subspan(1), to + n * to_step, from + n * from_step);
  } else if (to_step == Size && from_step == Size) {
    std::memcpy(to, from, static_cast<std::size_t>(count * Size));
  } else {
    for (std::int64_t n = 0; n < count; ++n) std::memcpy(to + n * to_step, from + n * from_step, Size);
  }
}

}  // namespace

void copy_elements(const Array& destination, const Array& source) {
  if (destination.size() == 0) return;
  const int size = size_of(source.dtype());
  const std::byte* from = ArrayAccess::data(source);
  std::vector<Loop> loops{{1, 0, 0}};
  for (const std::size_t axis : memory_order(destination)) {
    const Range& range = destination.ranges()[axis];
    const std::int64_t from_step = source.has(range.dim) ? source.stride(range.dim) * size : 0;
    if (from_step != 0) from += (range.begin - source.range(range.dim).begin) * from_step;
    loops.push_back({range.size(), destination.strides()[axis] * size, from_step});
  }
  static constexpr std::array copies{copy_loops<1>, copy_loops<2>, copy_loops<4>, copy_loops<8>, copy_loops<16>};
  const auto copy = copies.at(std::countr_zero(static_cast<unsigned>(size)));
  copy(loops, ArrayAccess::data(destination), from);
}

}  // namespace squall::core
