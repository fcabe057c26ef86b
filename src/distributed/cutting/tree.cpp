#include "distributed/cutting/tree.hpp"

#include <cstring>
#include <utility>

#include "squall/graph/structure.hpp"

namespace squall::distributed {
namespace {

using graph::Op;

/// The level at which the values on the two sides of an index meet.
int height(std::int64_t index, Interval range) {
  constexpr int above_all = 65;
  return index == range.begin || index == range.end ? above_all : std::countr_zero(static_cast<std::uint64_t>(index));
}

/// The highest index strictly inside a run of two or more.
std::int64_t summit(Interval run) {
  if (run.begin < 0 && run.end > 0) return 0;
  const std::int64_t last = run.end - 1;
  return last & -static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(run.begin ^ last)));
}

void add_subtrees(Interval run, Interval range, std::vector<Interval>& blocks) {
  if (run.size() == 1 || height(summit(run), range) < std::min(height(run.begin, range), height(run.end, range)))
    return blocks.push_back(run);
  add_subtrees({run.begin, summit(run)}, range, blocks);
  add_subtrees({summit(run), run.end}, range, blocks);
}

bool is_ordered(const Tree& tree) {
  return graph::is_real(tree.dtype) && (tree.op == Op::add || tree.op == Op::multiply);
}

/// left = left op right
void combine(const Tree& tree, std::byte* left, const std::byte* right) {
  graph::with_type(tree.dtype, [&]<class T>(T) {
    for (std::int64_t offset = 0; offset < tree.block_bytes(); offset += sizeof(T)) {
      T a{}, b{};
      std::memcpy(static_cast<void*>(&a), left + offset, sizeof a);
      std::memcpy(static_cast<void*>(&b), right + offset, sizeof b);
      if constexpr (std::is_floating_point_v<T>) {
        if (tree.op == Op::add) {
          a += b;
          std::memcpy(left + offset, &a, sizeof a);
          continue;
        }
      }
      const graph::Value result =
          evaluate(tree.op, tree.dtype, tree.dtype, std::array{graph::to_value(a), graph::to_value(b)});
      std::memcpy(left + offset, &result, sizeof a);
    }
  });
}

struct Block {
  Interval run;
  std::byte* values;
};

/// Reduces `run` into the first of the blocks that it consists of, and takes them from the front of `blocks`.
std::byte* reduce_run(const Tree& tree, Interval run, std::span<const Block>& blocks) {
  if (blocks.front().run == run) return detail::take_front(blocks).values;
  std::byte* left = reduce_run(tree, {run.begin, summit(run)}, blocks);
  combine(tree, left, reduce_run(tree, {summit(run), run.end}, blocks));
  return left;
}

/// The blocks of the parts [first, end), from those of the parts before `middle` and from there on.
std::vector<std::byte> merge(const Axis& axis, std::span<const Tree> trees, std::array<int, 3> parts,
                             std::array<std::byte*, 2> halves) {
  std::vector<std::byte> merged;
  for (const Tree& tree : trees) {
    std::vector<Block> blocks;
    for (const int half : {0, 1}) {
      for (const Interval run : tree.blocks(axis, parts[half], parts[half + 1]))
        blocks.push_back({run, std::exchange(halves[half], halves[half] + tree.block_bytes())});
    }
    if (!is_ordered(tree) && blocks.size() == 2) combine(tree, blocks[0].values, blocks[1].values);
    std::span<const Block> left = blocks;
    for (const Interval run : tree.blocks(axis, parts[0], parts[2])) {
      const std::byte* values = is_ordered(tree) ? reduce_run(tree, run, left) : blocks.front().values;
      merged.insert(merged.end(), values, values + tree.block_bytes());
    }
  }
  return merged;
}

std::int64_t bytes_of(const Axis& axis, std::span<const Tree> trees, int first, int end) {
  std::int64_t bytes = 0;
  for (const Tree& tree : trees) bytes += std::ssize(tree.blocks(axis, first, end)) * tree.block_bytes();
  return bytes;
}

}  // namespace

std::vector<Interval> Tree::blocks(const Axis& axis, int first, int end) const {
  Interval run{0, 0};
  for (int part = first; part < end; ++part) {
    const Indices& owned = axis.parts[part];
    run = hull(run, range.contains(owned.hull()) ? owned.hull() : (owned & range).hull());
  }
  if (run.empty()) return {};
  if (!is_ordered(*this)) return {run};
  std::vector<Interval> subtrees;
  add_subtrees(run, range, subtrees);
  return subtrees;
}

void finish_trees(Transport& transport, const Axis& axis, std::span<const Tree> trees, std::vector<std::byte>& values) {
  const int own = axis.part, count = axis.part_count();
  const auto message = [&](int part, std::vector<std::byte>& bytes) {
    std::vector<Transport::Message> messages;
    add_message(messages, transport.rank + (part - own) * axis.rank_step, bytes.data(), std::ssize(bytes));
    return messages;
  };
  int distance = 1;
  for (; distance < count && own % (2 * distance) == 0; distance *= 2) {
    const int middle = own + distance, end = std::min(middle + distance, count);
    if (middle >= count) continue;
    std::vector<std::byte> others(bytes_of(axis, trees, middle, end));
    transport.post(message(middle, others), {})->wait();
    values = merge(axis, trees, {own, middle, end}, {values.data(), others.data()});
  }
  if (own != 0) {
    transport.post({}, message(own - distance, values))->wait();
    values.resize(bytes_of(axis, trees, 0, count));
    transport.post(message(own - distance, values), {})->wait();
  }
  std::vector<Transport::Message> onward;
  for (distance /= 2; distance > 0; distance /= 2) {
    if (own + distance < count) std::ranges::copy(message(own + distance, values), std::back_inserter(onward));
  }
  if (!onward.empty()) transport.post({}, onward)->wait();
}

}  // namespace squall::distributed
