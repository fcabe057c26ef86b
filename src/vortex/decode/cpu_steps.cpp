// Each Op on up to a block of rows, which stays in the first-level cache. The loops are compiled once for each width of
// vector, and so are written for the compiler to vectorise.
#include <algorithm>
#include <array>

#include "runtime/cpu.hpp"
#include "vortex/decode/cpu.hpp"
#include "vortex/hooks.hpp"
#include "vortex/kernels/lanes.hpp"
#include "vortex/types.hpp"

namespace squall::vortex::cpu {
namespace {

template <class T>
struct alignas(64) Block {
  /// Runs are stored a whole cache line at a time.
  T values[block_rows + 64 / sizeof(T)];
  operator T*() { return values; }
};

/// Narrow types would multiply as signed integers.
template <class T>
using Wide = std::conditional_t<(sizeof(T) < 4), std::uint32_t, T>;

template <class T>
void unpack_block(const std::byte* __restrict packed, int width, T* __restrict out) {
  constexpr int bits = 8 * sizeof(T), lanes = block_rows / bits;
  const auto mask = static_cast<T>(low_bits(width));
  for (int row = 0; row < bits; ++row) {
    const int shift = row * width % bits;
    const std::byte* low = packed + row * width / bits * lane_row_bytes;
    T* own = out + position_of_row(row);
    if (shift + width <= bits) {  // NOLINT(bugprone-branch-clone): it does not look inside OpenMP loops
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) own[lane] = load<T>(low, lane) >> shift & mask;
    } else {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane)
        own[lane] = (load<T>(low, lane) >> shift | load<T>(low, lanes + lane) << (bits - shift)) & mask;
    }
  }
}

/// The rows from `first` of a step whose values are of type T.
template <class T>
class Rows {
 public:
  Rows(RunStep run, const Step& step, std::int64_t first, int count, T* out)
      : run_(run), step_(step), first_(first), position_(first + step.offset), count_(count), out_(out) {}

  void compute() const {
    switch (step_.op) {
      case Op::plain: return plain();
      case Op::unpack: return by_blocks([&](std::int64_t block, T* out) { unpack(block, out); });
      case Op::delta: return by_blocks([&](std::int64_t block, T* out) { delta(block, out); });
      case Op::sequence: return sequence();
      case Op::adjust: return adjust();
      case Op::convert: return convert();
      case Op::multiply_add: return multiply_add();
      case Op::choose: return choose();
      case Op::take: return take();
      case Op::patch: return patch();
      case Op::runs: return runs();
      default: break;
    }
    if constexpr (sizeof(T) == 1) {
      if (step_.op == Op::bitmap) bitmap();
      if (step_.op == Op::pack_bits) pack_bits();
      if (step_.op == Op::between) between();
      if (step_.op == Op::check_codes) check_codes();
    } else if constexpr (sizeof(T) == 2) {
      take_small();
    } else if constexpr (sizeof(T) == 4) {
      alp<float>();
    } else {
      if (step_.op == Op::alp) alp<double>();
      if (step_.op == Op::rle_index) rle_index();
      if (step_.op == Op::quotient) each([&](int n) { return (first_ + n) / step_.first; });
      if (step_.op == Op::untranspose) untranspose();
    }
  }

 private:
  /// Formulas capture by value, since a store of bytes could change whatever they reached through `this`.
  template <class Formula>
  void each(const Formula formula) const {
    T* const out = out_;
    const int count = count_;
#pragma omp simd
    for (int n = 0; n < count; ++n) out[n] = static_cast<T>(formula(n));  // NOLINT(bugprone-signed-char-misuse)
  }

  template <class U>
  U* input(std::size_t n, U* into) const {
    run_(step_.inputs[n], first_, count_, into);
    return into;
  }

  template <class Work>
  void with_input(std::size_t n, const Work& work) const {
    with_unsigned(step_.inputs[n].width, [&]<class U>(U) {
      Block<U> block;
      work(static_cast<const U*>(input<U>(n, block)));
    });
  }

  const Buffer& table() const { return step_.table->buffer; }

  void plain() const {
    const auto stride = static_cast<std::int64_t>(step_.first);
    const std::byte* start = table().data + (position_ * stride + step_.second) * sizeof(T);
    if (stride == 1) return void(std::memcpy(out_, start, count_ * sizeof(T)));
    each([=](int n) { return load<T>(start, n * stride); });
  }

  void bitmap() const {
    const std::byte* start = table().data + position_ / 8;
    const int skip = static_cast<int>(position_ % 8), bytes = (skip + count_ + 7) / 8;
    std::uint64_t spread[block_rows / 8 + 1];
    for (int n = 0; n < bytes; ++n) {
      const std::uint64_t bits = load<std::uint8_t>(start, n) * 0x0101010101010101U & 0x8040201008040201U;
      spread[n] = (bits + 0x7f7f7f7f7f7f7f7fU) >> 7 & 0x0101010101010101U;
    }
    std::memcpy(out_, reinterpret_cast<std::byte*>(spread) + skip, count_);
  }

  void pack_bits() const {
    const auto pack = [](std::uint64_t booleans) {
      constexpr std::uint64_t low = 0x7f7f7f7f7f7f7f7fU;
      return ((((booleans & low) + low) | booleans) >> 7 & 0x0101010101010101U) * 0x0102040810204080U >> 56;
    };
    for (int n = 0; n < count_; ++n) {
      const std::int64_t start = 8 * (first_ + n), left = table().count - start;
      std::uint64_t booleans = left >= 8 ? load<std::uint64_t>(table().data + start) : 0;
      if (left > 0 && left < 8) std::memcpy(&booleans, table().data + start, left);
      out_[n] = static_cast<T>(pack(booleans));
    }
  }

  template <class Decode>
  void by_blocks(const Decode& decode) const {
    for (int done = 0; done < count_;) {
      const int skip = static_cast<int>((position_ + done) % block_rows),
                part = std::min(block_rows - skip, count_ - done);
      Block<T> block;
      decode((position_ + done) / block_rows, part == block_rows ? out_ : block.values);
      if (part < block_rows) std::memcpy(out_ + done, block + skip, part * sizeof(T));
      done += part;
    }
  }

  void unpack(std::int64_t block, T* out) const {
    const int width = static_cast<int>(step_.first);
    unpack_block(table().data + block * width * lane_row_bytes, width, out);
  }

  void delta(std::int64_t block, T* out) const {
    constexpr int bits = 8 * sizeof(T), lanes = block_rows / bits;
    Block<T> sums;
    run_(step_.inputs[0], block * block_rows, block_rows, sums);
    const T* previous = table().template as<T>() + block * lanes;
    for (int row = 0; row < bits; ++row) {
      T* own = sums + position_of_row(row);
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) own[lane] += previous[lane];
      previous = own;
    }
    for (int j = 0; j < block_rows; ++j) out[untransposed(j)] = sums[j];
  }

  void untranspose() const {
    each([position = position_](int n) {
      return ((position + n) & -block_rows) + untransposed(static_cast<int>((position + n) % block_rows));
    });
  }

  void sequence() const {
    const auto base = static_cast<Wide<T>>(step_.first + first_ * step_.second),
               stride = static_cast<Wide<T>>(step_.second);
    if (stride == 0) return each([=](int) { return base; });
    each([=](int n) { return base + static_cast<Wide<T>>(n) * stride; });
  }

  void adjust() const {
    const T* a = input(0, out_);
    const auto reference = static_cast<T>(step_.first);
    if (step_.second == 0) return each([=](int n) { return a[n] + reference; });
    each([=](int n) { return (a[n] >> 1 ^ static_cast<T>(0 - (a[n] & 1))) + reference; });
  }

  void convert() const {
    with_input(0, [&]<class U>(const U* a) {
      if (step_.first == 0) return each([=](int n) { return a[n]; });
      each([=](int n) { return static_cast<std::make_signed_t<U>>(a[n]); });
    });
  }

  template <class Real>
  void alp() const {
    const T* a = input(0, out_);
    const Real up = std::bit_cast<Real>(static_cast<T>(step_.first)),
               down = std::bit_cast<Real>(static_cast<T>(step_.second));
    each([=](int n) {
      return std::bit_cast<T>(static_cast<Real>(static_cast<std::make_signed_t<T>>(a[n])) * up * down);
    });
  }

  void multiply_add() const {
    Block<T> block;
    const T *a = input(0, out_), *b = input<T>(1, block);
    const auto factor = static_cast<Wide<T>>(step_.first);
    if (!std::has_single_bit(factor)) return each([=](int n) { return a[n] * factor + b[n]; });
    each([=, shift = std::countr_zero(factor)](int n) { return (Wide<T>{a[n]} << shift) + b[n]; });
  }

  void between() const {
    with_input(0, [&]<class U>(const U* a) {
      const auto low = static_cast<U>(step_.first), span = static_cast<U>(step_.second - step_.first);
      each([=](int n) { return static_cast<U>(a[n] - low) <= span; });
    });
  }

  void choose() const {
    Block<std::uint8_t> conditions;
    Block<T> block;
    const std::uint8_t* a = input<std::uint8_t>(0, conditions);
    const T *b = input(1, out_), *c = input<T>(2, block);
    each([=](int n) {
      const T yes = b[n], no = c[n];
      return a[n] != 0 ? yes : no;
    });
  }

  template <class U>
  U highest(const U* codes) const {
    U found = 0;
    for (int n = 0, count = count_; n < count; ++n) found = std::max(found, codes[n]);
    return found;
  }

  void take() const {
    with_input(0, [&]<class U>(const U* codes) {
      const T* values = table().template as<T>();
      const std::uint64_t limit = step_.first;
      T* const out = out_;
      const int count = count_;
      if (highest(codes) < limit) {
#pragma GCC unroll 8
        for (int n = 0; n < count; ++n) out[n] = values[codes[n]];
        return;
      }
      if (step_.second != 0) throw_fault(Fault::code);
      for (int n = 0; n < count; ++n) out[n] = codes[n] < limit ? values[codes[n]] : 0;
    });
  }

  void take_small() const {
    const auto entries = std::bit_cast<std::array<T, 8>>(std::array{step_.first, step_.second});
    with_input(0, [&]<class U>(const U* codes) {
      each([=](int n) {
        const auto pick = [code = static_cast<T>(codes[n])](int bit, T no, T yes) {
          return (code & bit) != 0 ? yes : no;
        };
        return pick(4, pick(2, pick(1, entries[0], entries[1]), pick(1, entries[2], entries[3])),
                    pick(2, pick(1, entries[4], entries[5]), pick(1, entries[6], entries[7])));
      });
    });
  }

  void check_codes() const {
    const T* valid = input(0, out_);
    with_input(1, [&]<class U>(const U* codes) {
      if (highest(codes) < step_.first) return;
      for (int n = 0; n < count_; ++n) {
        if (valid[n] != 0 && codes[n] >= step_.first) throw_fault(Fault::code);
      }
    });
  }

  /// Calls `work` with the places, and the number of those below `start`.
  template <class Work>
  void with_places(std::uint64_t start, const Work& work) const {
    const Buffer& buffer = step_.places->buffer;
    with_unsigned(buffer.width, [&]<class U>(U) {
      const std::span<const U> places(buffer.as<U>(), buffer.count);
      work(places, std::lower_bound(places.begin(), places.end(), start) - places.begin());
    });
  }

  void patch() const {
    T* const out = input(0, out_);
    const std::uint64_t start = position_, end = start + count_;
    const T* values = table().template as<T>();
    with_places(start, [=](const auto places, std::size_t k) {
      for (; k < places.size() && places[k] < end; ++k) out[places[k] - start] = values[k];
    });
  }

  void runs() const {
    Block<T> block;
    const std::uint64_t start = position_, count = count_;
    const T* values = table().template as<T>();
    with_places(start + 1, [=, out = block.values](const auto ends, std::size_t k) {
      constexpr std::uint64_t line = 64 / sizeof(T);
      for (std::uint64_t row = 0; row < count; ++k) {
        const std::uint64_t end = std::min<std::uint64_t>(ends[k] - start, count);
        const T value = values[k];
        do {
#pragma omp simd
          for (std::uint64_t n = 0; n < line; ++n) out[row + n] = value;
        } while ((row += line) < end);
        row = end;
      }
    });
    std::memcpy(out_, block, count_ * sizeof(T));
  }

  void rle_index() const {
    const Buffer& places = step_.places->buffer;
    const auto start_of = [&](std::int64_t block) {
      return with_unsigned(places.width, [&]<class U>(U) {
        return block < places.count ? std::uint64_t{places.as<U>()[block]} - places.as<U>()[0] : step_.first;
      });
    };
    const std::int64_t block = position_ / block_rows;
    const std::uint64_t own = start_of(block), next = start_of(block + 1);
    const std::uint64_t own_mask = next - own == 1 ? 0 : low_bits(64);
    const std::uint64_t next_mask = start_of(block + 2) - next == 1 ? 0 : low_bits(64);
    const int boundary = block_rows - static_cast<int>(position_ % block_rows);
    with_input(0, [&]<class U>(const U* a) {
      each([=](int n) {
        const std::uint64_t index = a[n];
        return n < boundary ? own + (index & own_mask) : next + (index & next_mask);
      });
    });
  }

  RunStep run_;
  const Step& step_;
  std::int64_t first_, position_;
  int count_;
  T* out_;
};

[[gnu::always_inline]] inline void run_with(RunStep run, const Step& step, std::int64_t first, int count, void* out) {
  with_unsigned(step.width, [&]<class T>(T) { Rows<T>(run, step, first, count, static_cast<T*>(out)).compute(); });
}

[[gnu::flatten]] void run_baseline(const Step& step, std::int64_t first, int count, void* out) {
  run_with(run_baseline, step, first, count, out);
}

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2,bmi2")]] void run_avx2(const Step& step, std::int64_t first, int count, void* out) {
  run_with(run_avx2, step, first, count, out);
}

[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,bmi2")]] void run_avx512(const Step& step,
                                                                                         std::int64_t first, int count,
                                                                                         void* out) {
  run_with(run_avx512, step, first, count, out);
}
#endif

}  // namespace

RunStep step_runner() {
#ifdef __x86_64__
  const int bytes = std::min(runtime::cpu::properties().vector_bytes, hooks().vector_bytes.load());
  if (bytes >= 64) return run_avx512;
  if (bytes >= 32) return run_avx2;
#endif
  return run_baseline;
}

}  // namespace squall::vortex::cpu
