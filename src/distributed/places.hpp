// Which elements move, and where they lie.
#pragma once

#include <functional>
#include <vector>

#include "distributed/indices.hpp"
#include "squall/core/array.hpp"

namespace squall::distributed {

/// The product of a set of indices on each dimension.
struct Selection {
  struct Side {
    Dim dim;
    Indices indices;
  };
  /// In a message, the last is the fastest.
  std::vector<Side> sides;

  /// All of an array, in the order of its memory.
  static Selection of(const Array& array);
  std::int64_t size() const;
};

/// As a base of pointers.
std::int64_t address_of(const Array& array);

/// One of the addresses that a call has when it runs, plus some bytes.
struct Pointer {
  int base = 0;
  std::int64_t offset = 0;
};

/// Memory, as the indices of a selection find it.
struct Place {
  struct Side {
    Dim dim;
    /// In elements.
    std::int64_t stride;
    /// How many strides an index lies from the start.
    std::function<std::int64_t(std::int64_t)> position;
    /// Whether selected indices that follow each other always have positions that do.
    bool keeps_runs = true;
  };
  Pointer start;
  DType dtype = DType::f64;
  std::vector<Side> sides{};

  /// An array whose address is `base`, by its own indices.
  static Place of(const Array& array, int base);
  /// Memory that has just the selected elements.
  static Place packed(const Selection& selection, DType dtype, Pointer start);

  const Side& side(Dim dim) const { return *std::ranges::find(sides, dim, &Side::dim); }
  /// Makes `dim` take indices that `numbering` turns into those that it took so far.
  void renumber(Dim dim, const std::function<std::int64_t(std::int64_t)>& numbering, bool keeps_runs = true);
};

}  // namespace squall::distributed
