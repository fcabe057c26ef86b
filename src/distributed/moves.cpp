// Turns selections into loops. moves_cpu.cpp and moves_gpu.cpp run them.
#include "distributed/moves.hpp"

#include "core/dtypes.hpp"

namespace squall::distributed {
namespace {

/// With more runs than this, a dimension goes by a list of its indices, and not by a box for each run.
constexpr std::size_t most_boxes = 4;

/// One way through a dimension.
struct Stretch {
  Offsets start;
  MoveLoop loop;
};

std::vector<Stretch> stretches_of(const Indices& indices, const Place::Side& from, const Place::Side& to, int size,
                                  std::vector<Offsets>& list) {
  const Offsets step{from.stride * size, to.stride * size};
  const auto offsets_of = [&](std::int64_t index) {
    return Offsets{from.position(index) * step.from, to.position(index) * step.to};
  };
  if (indices.runs().size() > most_boxes || !from.keeps_runs || !to.keeps_runs) {
    const std::int64_t first = std::ssize(list);
    indices.for_each([&](std::int64_t index) { list.push_back(offsets_of(index)); });
    return {{{}, {indices.size(), {}, first}}};
  }
  std::vector<Stretch> stretches;
  for (const Interval run : indices.runs()) stretches.push_back({offsets_of(run.begin), {run.size(), step, -1}});
  return stretches;
}

bool continues(const MoveLoop& outer, const MoveLoop& inner) {
  return outer.listed < 0 && inner.listed < 0 && outer.step.from == inner.step.from * inner.count &&
         outer.step.to == inner.step.to * inner.count;
}

void add_outer_loop(Move& move, const MoveLoop& loop) {
  if (loop.count == 1 && loop.listed < 0) return;
  move.units *= loop.count;
  if (move.loop_count > 0 && continues(loop, move.loops[move.loop_count - 1])) {
    move.loops[move.loop_count - 1].count *= loop.count;
  } else {
    move.loops[move.loop_count++] = loop;
  }
}

}  // namespace

void Moves::add(const Selection& selection, const Place& from, const Place& to) {
  if (selection.size() == 0) return;
  // A complex element is aligned only as its parts are.
  const int size = size_of(from.dtype), unit = size_of(core::part_of(from.dtype));
  std::vector<Move> boxes{{from.start.base, to.start.base, unit, 0, {from.start.offset, to.start.offset}, 1, 0, {}}};
  add_outer_loop(boxes.front(), {size / unit, {unit, unit}, -1});
  for (auto side = selection.sides.rbegin(); side != selection.sides.rend(); ++side) {
    std::vector<Move> grown;
    for (const Stretch& stretch : stretches_of(side->indices, from.side(side->dim), to.side(side->dim), size, list_)) {
      for (Move move : boxes) {
        move.start = {move.start.from + stretch.start.from, move.start.to + stretch.start.to};
        add_outer_loop(move, stretch.loop);
        grown.push_back(move);
      }
    }
    boxes = std::move(grown);
  }
  moves_.insert(moves_.end(), boxes.begin(), boxes.end());
  bytes_ += selection.size() * size;
}

void Moves::run(std::span<const std::int64_t> bases, int uncached_base) {
  if (!moves_.empty()) device_.is_gpu() ? run_on_gpu(bases) : run_on_cpu(bases, uncached_base);
}

}  // namespace squall::distributed
