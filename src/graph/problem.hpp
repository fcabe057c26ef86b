#pragma once

#include "core/feed.hpp"
#include "core/overlap.hpp"
#include "graph/demand.hpp"

namespace squall::graph {

/// Where the elements of an array lie, in terms of a graph's dimensions.
struct Layout {
  DType dtype = DType::f64;
  DimSet dims{};
  Box box{};
  /// In elements, from the element at the start of every range.
  std::vector<std::int64_t> strides{};
  /// That element's address modulo `widest_access`.
  int misalignment = 0;

  static constexpr int widest_access = 16;
};

/// One call of a program, with everything known but addresses and the values of numbers: the input of every back end.
struct Problem {
  BoundGraph graph;
  Demand demand;
  /// Numbers have a layout without dimensions.
  std::vector<Layout> arguments;
  std::vector<Layout> outputs;
  /// By output, then by argument.
  std::vector<std::vector<core::Overlap>> overlaps;
  /// The arguments that are feeds.
  std::map<int, core::FeedReader> feeds{};
};

}  // namespace squall::graph
