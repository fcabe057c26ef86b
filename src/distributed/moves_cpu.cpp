#include <cstring>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "distributed/moves.hpp"
#include "runtime/cpu.hpp"

namespace squall::distributed {
namespace {

/// Less is moved sooner than threads wake.
constexpr std::int64_t bytes_per_thread = 256 << 10;
/// The moves take turns, because the two ends of a row share their pages and often a line of the cache.
constexpr std::int64_t bytes_per_turn = 4 << 10;
/// The ends of rows lie in different pages, where the CPU does not fetch ahead by itself.
constexpr std::int64_t steps_ahead = 16;

template <int Bytes>
void copy_fixed(char* to, const char* from, std::int64_t) {
  std::memcpy(to, from, Bytes);
}

void copy_any(char* to, const char* from, std::int64_t bytes) { std::memcpy(to, from, bytes); }

#ifdef __SSE2__
void copy_past_cache(char* to, const char* from, std::int64_t bytes) {
  if ((std::bit_cast<std::int64_t>(to) | bytes) % sizeof(__m128i) != 0) return copy_any(to, from, bytes);
  for (std::int64_t done = 0; done < bytes; done += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
}
void finish_copies_past_cache() { _mm_sfence(); }
#else
void copy_past_cache(char* to, const char* from, std::int64_t bytes) { copy_any(to, from, bytes); }
void finish_copies_past_cache() {}
#endif

/// Copies `bytes` at each step of the first loop. The outermost loop is the last.
template <auto Copy>
void walk(std::span<const MoveLoop> loops, const Offsets* list, std::int64_t bytes, const char* from, char* to) {
  if (loops.empty()) return Copy(to, from, bytes);
  const auto each = [&, loop = loops.back()](const auto& visit) {
    if (loop.listed < 0) {
      for (std::int64_t n = 0; n < loop.count; ++n) {
        const std::int64_t ahead = std::min<std::int64_t>(n + steps_ahead, loop.count - 1);
        __builtin_prefetch(from + ahead * loop.step.from);
        if (Copy != copy_past_cache) __builtin_prefetch(to + ahead * loop.step.to, 1);
        visit(from + n * loop.step.from, to + n * loop.step.to);
      }
    } else {
      for (const Offsets& at : std::span(list + loop.listed, loop.count)) visit(from + at.from, to + at.to);
    }
  };
  if (loops.size() == 1) return each([=](const char* in, char* out) { Copy(out, in, bytes); });
  each([&](const char* in, char* out) { walk<Copy>(loops.first(loops.size() - 1), list, bytes, in, out); });
}

/// Rows of a halo's width are too short for a call to memcpy.
auto walk_for(std::int64_t bytes, bool skips_cache) {
  if (skips_cache && bytes % 16 == 0) return walk<copy_past_cache>;
  switch (bytes) {
    case 1: return walk<copy_fixed<1>>;
    case 2: return walk<copy_fixed<2>>;
    case 4: return walk<copy_fixed<4>>;
    case 8: return walk<copy_fixed<8>>;
    case 12: return walk<copy_fixed<12>>;
    case 16: return walk<copy_fixed<16>>;
    case 24: return walk<copy_fixed<24>>;
    case 32: return walk<copy_fixed<32>>;
    default: return walk<copy_any>;
  }
}

/// Runs one of `shares` equal shares of the outermost loop.
void run_share(Move move, const Offsets* list, std::span<const std::int64_t> bases, int share, int shares,
               bool skips_cache) {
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
  walk_for(bytes, skips_cache)(loops, list, bytes, from, to);
}

}  // namespace

void Moves::run_on_cpu(std::span<const std::int64_t> bases, int uncached_base) const {
  const int threads =
      static_cast<int>(std::clamp<std::int64_t>(bytes_ / bytes_per_thread, 1, runtime::cpu::thread_count()));
  const int turns =
      static_cast<int>(std::clamp<std::int64_t>(bytes_ / threads / std::ssize(moves_) / bytes_per_turn, 1, 1024));
  const auto run_all = [&](std::int64_t thread, int) {
    for (int turn = 0; turn < turns; ++turn) {
      for (const Move& move : moves_)
        run_share(move, list_.data(), bases, static_cast<int>(thread) * turns + turn, threads * turns,
                  move.to == uncached_base);
    }
    finish_copies_past_cache();
  };
  threads == 1 ? run_all(0, 0) : runtime::cpu::share_out(threads, threads, run_all);
}

}  // namespace squall::distributed
