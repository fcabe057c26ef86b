#include "core/overlap.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/memory.hpp"

namespace squall::core {
namespace {

/// The sums of `step * n` over all terms, each with its own n in [0, most].
class Lattice {
 public:
  void add(std::int64_t step, std::int64_t most) {
    if (step == 0 || most == 0) return;
    reach_ += step * most;
    std::size_t at = 0;
    while (at < count_ && terms_[at].step > step) ++at;
    if (at < count_ && terms_[at].step == step) {
      terms_[at].most += most;
      return;
    }
    for (std::size_t later = count_++; later > at; --later) terms_[later] = terms_[later - 1];
    terms_[at] = {step, most};
  }

  bool may_contain(std::int64_t sum) const {
    int budget = 100'000;
    return search(0, sum, reach_, budget);
  }

  /// Whether each step is larger than all that the smaller ones reach together.
  bool is_nested() const {
    std::int64_t reach = reach_;
    for (std::size_t at = 0; at < count_; ++at) {
      reach -= terms_[at].step * terms_[at].most;
      if (terms_[at].step <= reach) return false;
    }
    return true;
  }

  std::size_t term_count() const { return count_; }

 private:
  bool search(std::size_t at, std::int64_t sum, std::int64_t reach, int& budget) const {
    if (sum < 0 || sum > reach) return false;
    if (at == count_) return true;
    const auto [step, most] = terms_[at];
    const std::int64_t rest = reach - step * most;
    for (std::int64_t n = std::min(most, sum / step); n >= 0 && sum - n * step <= rest; --n) {
      if (--budget < 0 || search(at + 1, sum - n * step, rest, budget)) return true;
    }
    return false;
  }

  struct Term {
    std::int64_t step, most;
  };
  std::array<Term, 2 * max_rank + 1> terms_{};  // largest step first
  std::size_t count_ = 0;
  std::int64_t reach_ = 0;
};

std::int64_t address_of(const Array& array) { return reinterpret_cast<std::intptr_t>(ArrayAccess::data(array)); }

bool is_same_view(const Array& a, const Array& b) {
  if (a.dtype() != b.dtype() || a.rank() != b.rank()) return false;
  std::int64_t distance = 0;
  Lattice both;
  std::size_t long_axes = 0;
  for (const Range& range : a.ranges()) {
    if (!b.has(range.dim) || a.stride(range.dim) != b.stride(range.dim)) return false;
    const Range other = b.range(range.dim);
    if (other.begin >= range.end || range.begin >= other.end) return false;
    distance += (other.begin - range.begin) * a.stride(range.dim);
    const std::int64_t most = std::max(range.end, other.end) - std::min(range.begin, other.begin) - 1;
    both.add(std::abs(a.stride(range.dim)), most);
    long_axes += most > 0 ? 1 : 0;
  }
  return address_of(b) - address_of(a) == distance * size_of(a.dtype()) && both.term_count() == long_axes &&
         both.is_nested();
}

}  // namespace

Bytes bytes_of(const Array& array) {
  if (ArrayAccess::feed(array) != nullptr) return {0, -1};
  const int size = size_of(array.dtype());
  Bytes bytes{address_of(array), address_of(array) + size - 1};
  for (std::size_t axis = 0; axis < array.ranges().size(); ++axis) {
    const std::int64_t span = (array.ranges()[axis].size() - 1) * array.strides()[axis] * size;
    (span < 0 ? bytes.lowest : bytes.highest) += span;
  }
  return bytes;
}

Overlap overlap_of(const Array& a, const Array& b) {
  if (a.device() != b.device()) return Overlap::none;
  if (ArrayAccess::spread(a) != nullptr && ArrayAccess::spread(a) == ArrayAccess::spread(b)) {
    // Two views of one array overlap for every rank, or for none.
    const auto meets = [&](const Range& range) {
      return std::max(range.begin, b.range(range.dim).begin) < std::min(range.end, b.range(range.dim).end);
    };
    return std::ranges::all_of(a.ranges(), meets) ? Overlap::same_view : Overlap::none;
  }
  if (ArrayAccess::spread(a) != nullptr || ArrayAccess::spread(b) != nullptr)
    return overlap_of(ArrayAccess::local(a), ArrayAccess::local(b));
  const Bytes in_a = bytes_of(a);
  const Bytes in_b = bytes_of(b);
  if (in_a.highest < in_b.lowest || in_b.highest < in_a.lowest || a.size() == 0 || b.size() == 0) return Overlap::none;
  if (is_same_view(a, b)) return Overlap::same_view;

  // A shared byte is reached by walking up from a's lowest byte and down from b's highest.
  Lattice walks;
  for (const Array* array : {&a, &b}) {
    const int size = size_of(array->dtype());
    for (std::size_t axis = 0; axis < array->ranges().size(); ++axis) {
      walks.add(std::abs(array->strides()[axis]) * size, array->ranges()[axis].size() - 1);
    }
    walks.add(1, size - 1);
  }
  return walks.may_contain(in_b.highest - in_a.lowest) ? Overlap::other : Overlap::none;
}

bool overlaps_itself(const Array& array) {
  if (ArrayAccess::spread(array) != nullptr) return overlaps_itself(ArrayAccess::local(array));
  if (array.size() == 0) return false;
  // Two indices meet if some steps along one dimension are undone by steps, of either sign, along the later ones.
  const auto ranges = array.ranges();
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    if (ranges[axis].size() == 1) continue;
    const std::int64_t step = std::abs(array.strides()[axis]);
    Lattice walks;
    walks.add(step, ranges[axis].size() - 2);
    std::int64_t centre = 0;
    for (std::size_t later = axis + 1; later < ranges.size(); ++later) {
      walks.add(std::abs(array.strides()[later]), 2 * (ranges[later].size() - 1));
      centre += std::abs(array.strides()[later]) * (ranges[later].size() - 1);
    }
    if (walks.may_contain(centre - step)) return true;
  }
  return false;
}

}  // namespace squall::core
