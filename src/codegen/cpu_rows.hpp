#pragma once

#include "codegen/expressions.hpp"

namespace squall::codegen {

/// Writes the loop over one row of a CPU kernel, from `begin` to `end` of its fastest dimension. The row runs as
/// vectors wherever it needs no edge handling along that dimension, and point by point elsewhere.
class RowWriter {
 public:
  using Unroll = decltype(&schedule::unroll);

  RowWriter(Module& module, Text& text, const schedule::Kernel& kernel)
      : module_(module), text_(text), kernel_(kernel), fastest_(kernel.order.empty() ? -1 : kernel.order.front()) {}

  void write_row(const schedule::Phase& phase, Unroll unroll);
  /// The same for one point, which is the only one of its row if `is_alone`.
  void write_point(const schedule::Phase& phase, Unroll unroll, bool is_alone);

 private:
  /// What is printed so far of one vector's code.
  struct Printed {
    std::set<std::pair<int, schedule::Point>> prefetched;
    /// The terms whose lanes are in memory.
    std::set<int> placed;
  };

  std::vector<schedule::Code> find_stretches(const schedule::Phase& phase, Unroll unroll) const;
  void write_stretch(const schedule::Code& code, bool may_repeat);
  bool keeps(const schedule::Code& code) const;
  std::string write_code(const schedule::Code& code, int lanes, bool is_alone = false);
  void write_kept(Expressions& expressions, const schedule::Code& code, Printed& printed);
  void write_value(Expressions& expressions, const schedule::Code& code, int value, int lanes, Printed& printed);
  int gathered_dim(const Expressions& expressions, const schedule::Code& code, int value) const;
  std::string places_of(const Expressions& expressions, const schedule::Term& term, int dim);
  std::optional<Stride> lane_stride(const Expressions& expressions, int buffer, const schedule::Point& at);
  void write_gather(Expressions& expressions, const schedule::Code& code, int value, int dim, Printed& printed);
  void prefetch(int number, const std::string& address, const Stride& stride, bool to_write);
  void prefetch_access(Expressions& expressions, int buffer, const schedule::Point& at, const Stride& stride,
                       bool to_write);

  Module& module_;
  Text& text_;
  const schedule::Kernel& kernel_;
  int fastest_;
  // Of the row that is being written.
  bool is_start_ = false, is_downward_ = false;
};

}  // namespace squall::codegen
