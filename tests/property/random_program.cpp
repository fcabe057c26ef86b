// Each draw is a statement of its own or an element of a braced list, since the order of other operands is unspecified.
#include "property/random_program.hpp"

#include <complex>

#include "graph/op.hpp"
#include "property/random_mesh.hpp"
#include "runtime/environment.hpp"

namespace squall::test {
namespace {

class ProgramMaker {
 public:
  ProgramMaker(std::uint64_t seed, const std::vector<Field>& arguments, const std::vector<Connectivity>& mesh)
      : dice_(seed),
        mesh_(mesh),
        whole_(arguments.front()),
        dims_(whole_.dims()),
        axis_(dice_.pick(dims_)),
        scans_(dice_.one_in(2)),
        moves_regions_(dice_.one_in(4)),
        count_(arguments[2]) {
    for (const Field& argument : arguments) {
      if (graph::is_complex(argument.dtype())) complex_.push_back(argument);
      pool_.push_back(argument.dtype() == DType::f16 ? cast<float>(argument) : real(argument));
    }
    complex_.insert(complex_.begin(), make_complex(whole_, arguments[1]));
  }

  std::vector<Field> make() {
    for (int steps = dice_.between(4, 16); steps > 0; --steps) {
      const Field next = step();
      pool_.push_back(next);
    }
    std::vector<Field> results{pool_.back() + number(pool_[pool_.size() - 2])};
    for (int more = dice_.between(-1, 2); more > 0; --more) results.push_back(any());
    // A result with a first argument's type can be written over it.
    if (dice_.one_in(2)) results.front() = cast(results.front() - number(whole_), whole_.dtype());
    if (dice_.one_in(4)) results.push_back(reduced(dice_.pick(dims_), false));
    if (dice_.one_in(5)) results.push_back(complex_.back());
    return results;
  }

 private:
  static Field number(const Field& x) { return x.dtype() == DType::boolean ? cast<int>(x) : x; }

  /// Favours recent values, which makes programs deep.
  Field any() {
    const int size = static_cast<int>(pool_.size());
    return pool_[dice_.between(dice_.one_in(3) ? 0 : std::max(size - 3, 0), size - 1)];
  }

  Field along(Dim dim) {
    const Field x = number(any());
    return x.has(dim) ? x : x + whole_;
  }

  Field step() {
    if (!mesh_.empty() && dice_.one_in(3)) {
      const std::array operands{along(mesh_.front().from), number(any())};
      return random_gather(dice_, mesh_, operands[0], operands[1]);
    }
    const Dim dim = dice_.pick(dims_);
    switch (dice_.between(-6, scans_ ? 11 : 8)) {
      case -6: return reduced(dim, true);
      case -5: return taken(dim);
      case -4: return iterated(number(any()), dim, 2);
      case -3: return renamed(dim);
      case -2: return narrowed({number(any()), number(any())});
      case -1: return by_complex(dim);
      case 0:
      case 1:
      case 2: return pointwise({any(), any(), any()});
      case 3: return stencil(along(dim), dim, 1);
      case 4:
      case 5: return stencil(extended(dim), dim, dice_.one_in(6) ? 40 : 3);
      case 6: return piecewise(dim);
      case 7: return dice_.one_in(2) ? along(dim) * cast<float>(index(dim)) : restricted(dim);
      case 8: return dice_.one_in(2) ? store(any()) : recompute(any());
      default: return scanned(dice_.one_in(5) ? dim : axis_);
    }
  }

  Field pointwise(const std::array<Field, 3>& operands) {
    const Field a = number(operands[0]), b = number(operands[1]), c = operands[2];
    switch (dice_.between(0, 15)) {
      case 0: return a - b;
      case 1: return a * b + c;
      case 2: return a / (b + 0.3);
      case 3: return min(a, b) - max(b, c);
      case 4: return where(a > b, c, -a);
      case 5: return sqrt(abs(a)) * 0.7;
      case 6: return fma(a, b, c);
      case 7: return floor(a * 3) + ceil(b) - trunc(a * 5) + round(b * 2.5);
      case 8: return cast(a * 100, dice_.pick<DType>({DType::i32, DType::i64, DType::f32, DType::f64, DType::boolean}));
      case 9: return ((a <= b) & (c != 0)) ^ !(a == b);
      case 10: return a % b + floor_divide(b, c + 2);
      case 11: return (cast<int>(a * 1e9) ^ ~cast<int>(b * 50)) * 77 + pow(cast<int>(a * 4), cast<int>(b * 9));
      case 12: return copysign(a, where(isnan(b), 1, b)) + sign(b) + isfinite(a / b);
      case 13: return a + c;
      default: return 0.5 * a + b * 0.25;
    }
  }

  Field narrowed(const std::array<Field, 2>& operands) {
    using enum DType;
    const std::vector integers{i8, i16, i32, i64, u8, u16, u32, u64};
    const std::array dtypes{dice_.pick(integers), dice_.pick(integers)};
    const Field a = cast(cast<double>(operands[0]) * dice_.pick<double>({40, 3e4, 1e19}), dtypes[0]);
    const Field b = cast(cast<Int>(operands[1] * 9), dtypes[dice_.between(0, 1)]), c = cast(b, dtypes[0]);
    switch (dice_.between(0, 5)) {
      case 0: return (a << c) ^ (a >> c) ^ (~a >> 3);
      case 1: return a * b - abs(b) + sign(a);
      case 2: return floor_divide(a, c) + a % c + pow(c, a & 7);
      case 3: return where(a < b, min(a, c), max(a, -c)) + (a == count_ - 3);
      case 4: return cast<float>(cast(operands[0] * dice_.pick<double>({1e-6, 1, 3e4}), f16));
      default: return cast<float>(a) + cast<double>(cast(b, f16));
    }
  }

  Field by_complex(Dim dim) {
    const std::array parts{number(any()), number(any()), dice_.pick(complex_)};
    Field z = make_complex(parts[0], parts[1]);
    switch (dice_.between(0, 4)) {
      case 0: z = z * conj(parts[2]) + std::complex(0.5, -2.0); break;
      case 1: z = parts[2] / z; break;
      case 2: z = periodic(z + whole_, dim)(dim + 2) - where(z == parts[2], 1, parts[2]); break;
      case 3: z = sum(z * whole_, dim) + prod(make_complex(1, whole_ / 8), dim); break;
      default:
        z = scan(
            dim, [](Field c, Field x) { return c * std::complex(0.0, 0.5) + x; }, 0, z + whole_);
    }
    complex_.push_back(z);
    return real(z) - imag(z);
  }

  /// `keeps_dims` spreads the result over the field again.
  Field reduced(Dim dim, bool keeps_dims) {
    const Field x = along(dim);
    const Dims dims = dice_.one_in(3) ? Dims(x.dims()) : Dims(dim);
    const auto result = [&] {
      switch (dice_.between(0, 6)) {
        case 0: return min(x, dims);
        case 1: return max(x, dims) + sum(x, dims);
        case 2: return prod(1 + x * 0.01, dims);
        case 3: return squall::any(x > 1, dims) ^ all(x > -1, dims);
        case 4: return sum(x, dims, dice_.pick<DType>({DType::f64, DType::f32, DType::i8, DType::u32}));
        default: return sum(x * whole_, dims);
      }
    }();
    return keeps_dims && !dice_.one_in(4) ? result + x : result;
  }

  /// An index near the range of `x`, which depends on `data`.
  static Field index_from(const Field& data, const Field& x, Dim dim) {
    return cast<Int>(cast<std::int8_t>(data * 9)) + first(x, dim) + 4;
  }

  Field taken(Dim dim) {
    const Field x = along(dim), y = number(any());
    const Dim other = dice_.pick(dims_);
    switch (dice_.between(0, 4)) {
      case 0: return take(x, dim, dice_.one_in(2) ? first(x, dim) + count_ : last(x, dim) + 1);
      case 1: return take(x, dim, index_from(y, x, dim));
      case 2:
        return take(periodic(x, dim)(dim + 1) * x, dim,
                    cast<int>(index(dim) + cast<int>(y)))[dim.range(first(x, dim), last(x, dim))];
      case 3: return take(x, dim, cast(y * 5, dice_.pick<DType>({DType::u8, DType::i16, DType::u64})));
      default:
        if (other == dim) return take(x, dim, 2);
        return take(x + whole_, {dim, other}, {index_from(y, x, dim), index_from(x, whole_, other)});
    }
  }

  /// Loops of a length that depends on the data, with look-ups and `depth` - 1 more loops inside.
  Field iterated(const Field& start, Dim dim, int depth) {
    const Field table = along(dim), y = number(any());
    const std::uint64_t seed = dice_.between(0, 1 << 20);
    const int kind = dice_.between(0, depth > 1 ? 3 : 2);
    const Field steps = dice_.pick<Field>({5, count_, cast<int>(y * 3) % 6});
    using State = std::pair<Field, Field>;
    const auto body = [&](const State& state) {
      const Field x = state.first, count = state.second;
      if (kind == 0) return State{0.5 * x + y, count + 1};
      if (kind == 1) return State{count * 0.25, x - y};
      if (kind == 2) return State{x * 0.5 + take(table, dim, index_from(x, table, dim)), count + (x > y)};
      return State{repeatably(seed, [&] { return iterated(x * 0.75, dim, depth - 1); }), count + 1};
    };
    const auto [x, count] = iterate(
        body, State{start, 0}, [&](const State& state) { return abs(state.first - y) < 0.3; }, steps);
    return x + count;
  }

  /// A body is traced several times, and has to draw the same each time.
  Field repeatably(std::uint64_t seed, const std::function<Field()>& draw) {
    const Dice outer = std::exchange(dice_, Dice(seed));
    const Field result = draw();
    dice_ = outer;
    return result;
  }

  Field renamed(Dim dim) {
    const Dim spare{"spare"}, other = dice_.pick(dims_);
    const Field x = along(dim), y = along(dim);
    const Field moved = rename(x, dim, spare);
    switch (dice_.between(0, 2)) {
      case 0: return rename(clamp(moved, spare)(spare + 1) * 2, spare, dim) - y;
      case 1: return sum(moved[spare.range(first(x, dim), first(x, dim) + min(size(x, dim), 5))] * y, spare);
      default:
        if (other == dim || !x.has(other)) return take(moved, spare, index_from(y, x, dim));
        return clamp(clamp(rename(rename(moved, other, dim), spare, other), dim), other) + whole_;
    }
  }

  Field stencil(const Field& x, Dim dim, int reach) {
    const std::array offsets{dice_.between(-reach, reach), dice_.between(-reach, reach)};
    return x(dim + offsets[0]) * 0.5 - x(dim + offsets[1]);
  }

  Field extended(Dim dim) {
    const Field x = along(dim);
    switch (dice_.between(0, 4)) {
      case 0: return periodic(x, dim);
      case 1: return clamp(x, dim);
      case 2: {
        const Field value = any();
        return pad(x, dim, value.has(dim) ? Field(3) : value);
      }
      default: {
        const About about = dice_.one_in(2) ? About::cell : About::face;
        return mirror(x, dim, about, dice_.one_in(2) ? Parity::even : Parity::odd);
      }
    }
  }

  Field restricted(Dim dim) {
    const Field x = along(dim);
    return x[dim.range(first(x, dim) + (moves_regions_ ? count_ - 1 : 1), last(x, dim) + dice_.between(0, 1))];
  }

  Field piecewise(Dim dim) {
    const Field x = along(dim), y = any();
    const Dim other = dice_.pick(dims_);
    switch (dice_.between(0, 4)) {
      case 0: return where(dim == first(x, dim), x * 2, x(dim - 1)) + x;
      case 1: return where(dim != last(x, dim), x(dim + 1) - x, -1);
      case 2: return where(dim < first(x, dim) + (moves_regions_ ? count_ : floor_divide(size(x, dim), 2)), x, y);
      case 3: return where((dim <= first(x, dim)) | (dim >= last(x, dim)), 0, x(dim - 1) + x(dim + 1));
      default: return where((dim > first(x, dim) + 1) & !(other == first(whole_, other)), x, y);
    }
  }

  Field scanned(Dim dim) {
    const Sweep sweep = dice_.one_in(2) ? downward(dim) : dim;
    const Field x = along(dim), y = number(any()), start = any();
    switch (dice_.between(-2, 3)) {
      case -2: {
        const std::uint64_t seed = dice_.between(0, 1 << 20);
        const Dim other = dice_.pick(dims_);
        const auto body = [&](Field carry, Field a) {
          return repeatably(seed, [&] { return iterated(carry * 0.5 + a, other, 2); });
        };
        return scan(sweep, body, 0, x);
      }
      case -1: {
        const Field running = scan(dim, std::plus<>(), 0, x);
        return scan(
            sweep, [&](Field carry, Field a) { return a + take(running, dim, index_from(carry, x, dim)) / 8; }, 0, x);
      }
      case 0:
        return scan(
            sweep, [](Field sum, Field a) { return 0.5 * sum + a; }, take(start, dim, first(x, dim)), x);
      case 1: return column::solve_tridiagonal(y * 0.25, abs(x) + 3, x * 0.5, x + y, dim);
      case 2: {
        using Carry = std::tuple<Field, Field, Field>;
        const auto body = [&](const Carry& carry, Field a, Field b) {
          const auto& [most, count, rose] = carry;
          return Carry{where(dim == first(x, dim), a, max(most, a)), count + rose, a + b > most};
        };
        const auto [most, count, rose] = scan(sweep, body, Carry{0, 0, false}, x, y);
        pool_.push_back(rose);
        return most * count;
      }
      default: {
        const auto swap = [](const std::array<Field, 2>& carry, Field a) { return std::array{carry[1], a - carry[0]}; };
        const auto [behind, ahead] = scan(sweep, swap, std::array{0, 2}, x);
        return clamp(behind, dim)(dim + dice_.between(-2, 2)) + ahead * x;
      }
    }
  }

  Dice dice_;
  std::vector<Connectivity> mesh_;
  Field whole_;
  std::vector<Dim> dims_;
  Dim axis_;
  bool scans_;
  bool moves_regions_;
  Field count_;
  std::vector<Field> pool_, complex_;
};

}  // namespace

std::vector<Field> random_program(std::uint64_t seed, const std::vector<Field>& arguments,
                                  const std::vector<Connectivity>& mesh) {
  return ProgramMaker(seed, arguments, mesh).make();
}

schedule::Choices random_choices(Dice& dice) {
  schedule::Choices choices;
  if (dice.one_in(2)) choices.generic = !dice.one_in(3);
  if (dice.one_in(3)) return choices;
  if (dice.one_in(2)) choices.fold_steps = dice.pick<int>({2, 4});
  if (dice.one_in(4)) choices.max_work = dice.between(10, 60);
  choices.share_strides = !dice.one_in(4);
  choices.wary = dice.one_in(4);
  if (dice.one_in(2)) choices.tile = {dice.pick<int>({1, 2, 4}), dice.between(1, 3), dice.between(1, 2)};
  if (dice.one_in(2)) choices.block = {dice.pick<int>({3, 8, 32}), dice.between(1, 5), dice.between(1, 3)};
  if (dice.one_in(2)) choices.max_redundancy = dice.pick<double>({0, 2, 20});
  if (dice.one_in(2)) choices.columns = dice.pick<int>({8, 16, 32, 64});
  if (dice.one_in(2)) choices.sweep_chunk = dice.between(1, 5);
  if (dice.one_in(2)) choices.map_words = dice.between(1, 40);
  choices.staged = dice.one_in(2);
  choices.keep_inputs = dice.one_in(2);
  choices.locals_in_scratch = dice.one_in(5);
  choices.stream_stores = dice.one_in(2);
  choices.warps = dice.between(1, 5);
  choices.sweep_depth = dice.between(1, 3);
  choices.lanes = dice.pick<int>({1, 2, 4, 8, 16, 16});
  if (dice.one_in(2)) choices.march = dice.between(1, 7);
  choices.heavy = dice.one_in(2);
  choices.profiles = dice.one_in(2);
  choices.levels_adjacent = dice.one_in(2);
  choices.slot_cost = dice.pick<int>({1, 6, 40});
  choices.split_cost = dice.between(0, 2);
  choices.sweeps_abreast = dice.between(1, 4);
  choices.reload_cost = dice.pick<int>({0, 3, 50});
  if (dice.one_in(2)) choices.map_chunk = dice.between(1, 3);
  return choices;
}

void compare_a_valid_program(int seed, const std::function<bool(std::uint64_t)>& compare) {
  for (std::uint64_t attempt = 0; attempt < 20; ++attempt) {
    if (compare(std::uint64_t{100} * seed + attempt)) return;
  }
  FAIL() << "twenty programs in a row had range errors";
}

int seed_count() { return std::stoi(runtime::environment("SQUALL_TEST_SEEDS").value_or("48")); }

}  // namespace squall::test
