// What every encoding of fixed-width values comes down to: a tree of steps that gives a value for each row.
// It is plain data, which the CPU interprets a block at a time, and which becomes one kernel on a GPU.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "vortex/decode/buffer.hpp"

namespace squall::vortex {

/// Values are unsigned, and arithmetic wraps. a, b and c are the inputs in the same row, and p is row + offset.
enum class Op : std::uint8_t {
  plain,         // table[p * first + second]
  bitmap,        // bit p of the table
  pack_bits,     // the table's booleans from 8 * row on, as bits
  unpack,        // value p of FastLanes blocks of `first` bits
  sequence,      // first + row * second
  quotient,      // row / first
  untranspose,   // p, with its place in its block untransposed
  adjust,        // a, without its zigzag if `second`, plus first
  convert,       // a in another width, signed if `first`
  alp,           // the bits of float(a) * first * second, whose bits those are
  multiply_add,  // a * first + b
  between,       // a - first <= second - first
  choose,        // a ? b : c
  take,          // table[a] for a below `first`; else 0, and a fault if `second`
  take_small,    // the same for eight 16-bit values in first and second
  check_codes,   // a; a fault if it is set and b is not below `first`
  patch,         // table[k] where places[k] == p, else a. Places ascend, and are below `first`.
  runs,          // table[k] for the first k with places[k] > p. Places ascend, and reach `first`.
  rle_index,     // a, counted from where places says that the block of p starts among `first` values
  delta,         // the sum along its lane of the a's up to p, from the table's bases. No delta is below it.
};

struct Side;
using SidePointer = std::shared_ptr<Side>;

struct Step {
  Op op;
  /// In bytes: 1, 2, 4 or 8.
  int width;
  /// How many it can give. Inputs can give as many or more.
  std::int64_t rows;
  std::vector<Step> inputs{};
  std::uint64_t first = 0, second = 0;
  std::int64_t offset = 0;
  SidePointer table{}, places{};
};

/// Row r of a step, from `begin` up to `end`, goes to element `place + (r - begin) * stride` of an output.
struct Job {
  Step step;
  std::int64_t begin = 0, end = 0, place = 0, stride = 1;
  /// Tells errors where in the file it is from.
  int origin = 0;
};

inline Job whole(Step step) {
  const std::int64_t rows = step.rows;
  return {std::move(step), 0, rows};
}

/// Values that steps read at places of their own choice. If they are themselves encoded, the buffer has no memory
/// until a decoder has run the jobs.
struct Side {
  Buffer buffer;
  std::vector<Job> jobs{};
};

inline SidePointer side_of(Buffer buffer) { return std::make_shared<Side>(Side{std::move(buffer)}); }

/// Moves the steps, which a braced list would copy.
template <class... Steps>
std::vector<Step> inputs_of(Steps... steps) {
  std::vector<Step> inputs;
  inputs.reserve(sizeof...(steps));
  (inputs.push_back(std::move(steps)), ...);
  return inputs;
}

namespace steps {

inline Step constant(std::uint64_t value, int width, std::int64_t rows) {
  return {Op::sequence, width, rows, {}, value};
}

/// Word `word` of rows of `words` each, from row `skip` on.
inline Step plain(SidePointer side, std::int64_t skip = 0, std::int64_t words = 1, std::int64_t word = 0) {
  const Buffer& buffer = side->buffer;
  return {Op::plain,
          buffer.width,
          buffer.count / words - skip,
          {},
          static_cast<std::uint64_t>(words),
          static_cast<std::uint64_t>(word),
          skip,
          std::move(side)};
}
inline Step plain(const Buffer& buffer) { return plain(side_of(buffer)); }

inline Step unary(Op op, int width, Step a, std::uint64_t first = 0, std::uint64_t second = 0) {
  const std::int64_t rows = a.rows;
  return {op, width, rows, inputs_of(std::move(a)), first, second};
}

inline Step convert(Step a, int width, bool is_signed) {
  return a.width == width ? std::move(a) : unary(Op::convert, width, std::move(a), is_signed ? 1 : 0);
}

inline Step between(Step a, std::uint64_t low, std::uint64_t high) {
  return unary(Op::between, 1, std::move(a), low, high);
}

inline Step multiply_add(Step a, std::uint64_t factor, Step b) {
  const int width = a.width;
  const std::int64_t rows = std::min(a.rows, b.rows);
  return {Op::multiply_add, width, rows, inputs_of(std::move(a), std::move(b)), factor};
}

inline Step choose(Step a, Step b, Step c) {
  const int width = b.width;
  const std::int64_t rows = std::min({a.rows, b.rows, c.rows});
  return {Op::choose, width, rows, inputs_of(std::move(a), std::move(b), std::move(c))};
}

inline Step both(Step a, Step b) {
  Step no = constant(0, 1, a.rows);
  return choose(std::move(a), std::move(b), std::move(no));
}
inline Step either(Step a, Step b) {
  Step yes = constant(1, 1, a.rows);
  return choose(std::move(a), std::move(yes), std::move(b));
}
inline Step negation(Step a) { return between(std::move(a), 0, 0); }

/// The word that extends a signed 64-bit value.
inline Step sign_word(Step a) {
  const std::int64_t rows = a.rows;
  return choose(between(std::move(a), std::uint64_t{1} << 63, ~std::uint64_t{0}), constant(~std::uint64_t{0}, 8, rows),
                constant(0, 8, rows));
}

/// Codes outside the table give 0.
inline Step take(SidePointer table, Step codes) {
  Step step = unary(Op::take, table->buffer.width, std::move(codes), table->buffer.count);
  step.table = std::move(table);
  return step;
}

inline Step quotient(std::int64_t rows, std::int64_t divisor) {
  return {Op::quotient, 8, rows, {}, static_cast<std::uint64_t>(std::max<std::int64_t>(divisor, 1))};
}

}  // namespace steps
}  // namespace squall::vortex
