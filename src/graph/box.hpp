#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace squall::graph {

/// Stands for "no bound". Real indices and all their shifts stay far below it.
inline constexpr std::int64_t unbounded = std::int64_t{1} << 61;

inline bool is_finite(std::int64_t bound) { return bound > -unbounded && bound < unbounded; }

/// The indices [begin, end); all indices by default.
struct Interval {
  std::int64_t begin = -unbounded;
  std::int64_t end = unbounded;

  bool empty() const { return end <= begin; }
  std::int64_t size() const { return empty() ? 0 : end - begin; }
  bool finite() const { return is_finite(begin) && is_finite(end); }
  bool contains(std::int64_t index) const { return begin <= index && index < end; }
  bool contains(Interval other) const { return other.empty() || (begin <= other.begin && other.end <= end); }
  Interval shifted(std::int64_t by) const {
    return {is_finite(begin) ? begin + by : begin, is_finite(end) ? end + by : end};
  }
  auto operator<=>(const Interval&) const = default;
};

inline Interval intersect(Interval a, Interval b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

inline Interval hull(Interval a, Interval b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

inline std::size_t mix(std::size_t hash, std::int64_t more) {
  return (hash ^ hash >> 29 ^ static_cast<std::size_t>(more)) * 0x9e3779b97f4a7c15;
}

/// Some of a graph's dimensions, by their numbers in it.
class DimSet {
 public:
  static constexpr int capacity = 64;

  DimSet() = default;
  static DimSet of(int dim) { return DimSet(std::uint64_t{1} << dim); }
  static DimSet all() { return DimSet(~std::uint64_t{0}); }

  bool has(int dim) const { return (bits_ >> dim & 1) != 0; }
  bool includes(DimSet other) const { return (other.bits_ & ~bits_) == 0; }
  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }
  DimSet operator|(DimSet other) const { return DimSet(bits_ | other.bits_); }
  DimSet operator&(DimSet other) const { return DimSet(bits_ & other.bits_); }
  DimSet without(int dim) const { return DimSet(bits_ & ~of(dim).bits_); }
  DimSet without(DimSet other) const { return DimSet(bits_ & ~other.bits_); }
  auto operator<=>(const DimSet&) const = default;

  struct Iterator {
    std::uint64_t rest;
    int operator*() const { return std::countr_zero(rest); }
    void operator++() { rest &= rest - 1; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {bits_}; }
  static Iterator end() { return {0}; }

 private:
  explicit DimSet(std::uint64_t bits) : bits_(bits) {}
  std::uint64_t bits_ = 0;
};

/// The dimension of `dims` that takes the place which `dim` has in `model`. On a mesh, edges take that of vertices.
inline int counterpart(int dim, DimSet elements, DimSet model, DimSet dims) {
  const DimSet added = (dims & elements).without(model);
  return (model & elements).without(dims).has(dim) && !added.empty() ? *added.begin() : dim;
}

/// An interval for every dimension of a graph. Those that a field lacks hold all indices.
using Box = std::vector<Interval>;

inline bool is_empty(const Box& box) { return std::ranges::any_of(box, &Interval::empty); }

inline Box intersect(Box a, const Box& b) {
  for (std::size_t dim = 0; dim < a.size(); ++dim) a[dim] = intersect(a[dim], b[dim]);
  return a;
}

inline Box hull(Box a, const Box& b) {
  for (std::size_t dim = 0; dim < a.size(); ++dim) a[dim] = hull(a[dim], b[dim]);
  return a;
}

/// The number of points, as a double because a product of ranges need not fit 64 bits.
inline double volume(const Box& box, DimSet dims) {
  double points = 1;
  for (const int dim : dims) points *= static_cast<double>(box[dim].size());
  return points;
}

}  // namespace squall::graph
