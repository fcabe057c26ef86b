#include <cstring>

#include "distributed/moves.hpp"
#include "runtime/cpu.hpp"

namespace squall::distributed {
namespace {

/// Less is moved sooner than threads wake.
constexpr std::int64_t bytes_per_thread = 256 << 10;

/// Moves `Bytes` at each step of the first loop, or `bytes` if that is 0. The outermost loop is the last.
template <int Bytes>
void walk(std::span<const MoveLoop> loops, const Offsets* list, std::int64_t bytes, const char* from, char* to) {
  const auto [count, step, listed] = loops.back();
  const auto each = [&, count = count, step = step, listed = listed](const auto& visit) {
    if (listed < 0) {
      for (std::int64_t n = 0; n < count; ++n) visit(from + n * step.from, to + n * step.to);
    } else {
      for (const Offsets& at : std::span(list + listed, count)) visit(from + at.from, to + at.to);
    }
  };
  if (loops.size() == 1)
    return each([=](const char* in, char* out) { std::memcpy(out, in, Bytes > 0 ? Bytes : bytes); });
  each([&](const char* in, char* out) { walk<Bytes>(loops.first(loops.size() - 1), list, bytes, in, out); });
}

/// Rows of a halo's width are too short for a call to memcpy.
auto walk_for(std::int64_t bytes) {
  switch (bytes) {
    case 1: return walk<1>;
    case 2: return walk<2>;
    case 4: return walk<4>;
    case 8: return walk<8>;
    case 12: return walk<12>;
    case 16: return walk<16>;
    case 24: return walk<24>;
    case 32: return walk<32>;
    default: return walk<0>;
  }
}

/// Runs one of `shares` equal shares of the outermost loop.
void run_share(Move move, const Offsets* list, std::span<const std::int64_t> bases, int share, int shares) {
  if (move.loop_count == 0) move.loops[move.loop_count++] = {1, {}, -1};
  MoveLoop& outer = move.loops[move.loop_count - 1];
  const std::int64_t first = outer.count * share / shares;
  outer.count = outer.count * (share + 1) / shares - first;
  if (outer.listed >= 0) outer.listed += first;
  const char* from = std::bit_cast<const char*>(bases[move.from]) + move.start.from + first * outer.step.from;
  char* to = std::bit_cast<char*>(bases[move.to]) + move.start.to + first * outer.step.to;

  std::span<const MoveLoop> loops(move.loops, move.loop_count);
  std::int64_t bytes = move.unit;
  if (loops.front().step.from == bytes && loops.front().step.to == bytes) {
    bytes *= loops.front().count;
    loops = loops.subspan(1);
  }
  if (loops.empty()) {
    std::memcpy(to, from, bytes);
  } else {
    walk_for(bytes)(loops, list, bytes, from, to);
  }
}

}  // namespace

void Moves::run_on_cpu(std::span<const std::int64_t> bases) const {
  const int shares =
      static_cast<int>(std::clamp<std::int64_t>(bytes_ / bytes_per_thread, 1, runtime::cpu::thread_count()));
  const auto run_all = [&](std::int64_t share, int) {
    for (const Move& move : moves_) run_share(move, list_.data(), bases, static_cast<int>(share), shares);
  };
  shares == 1 ? run_all(0, 0) : runtime::cpu::share_out(shares, shares, run_all);
}

}  // namespace squall::distributed
