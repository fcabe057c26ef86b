// Makes many strided copies in one launch. A block finds its move by bisection, and a thread finds the offsets of each
// of its units from the unit's number. Neighbouring threads have neighbouring units, so a message is read or written in
// whole lines, which matters most where it lies in the host's memory.
using namespace squall::distributed;

template <class Count>
Offsets offsets_of(const Move& move, const Offsets* list, Count number) {
  Offsets at = move.start;
  for (int n = 0; n < move.loop_count; ++n) {
    const MoveLoop& loop = move.loops[n];
    const Count count = static_cast<Count>(loop.count), rest = number / count;
    const long long index = number - rest * count;
    const Offsets more =
        loop.listed < 0 ? Offsets{index * loop.step.from, index * loop.step.to} : list[loop.listed + index];
    at = {at.from + more.from, at.to + more.to};
    number = rest;
  }
  return at;
}

/// All loads come before the first store, since one from the host takes microseconds.
template <class Unit>
void move_units(const Move& move, const Offsets* list, const char* from, char* to) {
  const long long first = (blockIdx.x - move.first_block) * (Move::threads * Move::units_per_thread) + threadIdx.x;
  Unit values[Move::units_per_thread];
  long long places[Move::units_per_thread];
#pragma unroll
  for (int n = 0; n < Move::units_per_thread; ++n) {
    const long long number = first + n * Move::threads;
    if (number >= move.units) continue;
    const Offsets at = move.units >> 32 == 0 ? offsets_of<unsigned>(move, list, number)
                                             : offsets_of<unsigned long long>(move, list, number);
    values[n] = *reinterpret_cast<const Unit*>(from + at.from);
    places[n] = at.to;
  }
#pragma unroll
  for (int n = 0; n < Move::units_per_thread; ++n) {
    if (first + n * Move::threads < move.units) *reinterpret_cast<Unit*>(to + places[n]) = values[n];
  }
}

extern "C" __global__ void __launch_bounds__(Move::threads)
    squall_move(const Move* __restrict__ moves, int count, const Offsets* __restrict__ list,
                const __grid_constant__ MoveBases bases) {
  int low = 0;
  for (int high = count; high - low > 1;) {
    const int middle = (low + high) / 2;
    (moves[middle].first_block <= blockIdx.x ? low : high) = middle;
  }
  const Move& move = moves[low];
  const char* from = bases.at[move.from];
  char* to = bases.at[move.to];
  switch (move.unit) {
    case 1: return move_units<unsigned char>(move, list, from, to);
    case 2: return move_units<unsigned short>(move, list, from, to);
    case 4: return move_units<unsigned>(move, list, from, to);
    default: return move_units<unsigned long long>(move, list, from, to);
  }
}
