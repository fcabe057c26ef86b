// Each draw is a statement of its own or an element of a braced list, since the order of other operands is unspecified.
#include "property/random_program.hpp"

namespace squall::test {
namespace {

class ProgramMaker {
 public:
  ProgramMaker(std::uint64_t seed, const std::vector<Field>& arguments)
      : dice_(seed),
        whole_(arguments.front()),
        dims_(whole_.dims()),
        axis_(dice_.pick(dims_)),
        scans_(dice_.one_in(2)),
        pool_(arguments) {}

  std::vector<Field> make() {
    for (int steps = dice_.between(4, 16); steps > 0; --steps) {
      const Field next = step();
      pool_.push_back(next);
    }
    std::vector<Field> results{pool_.back() + number(pool_[pool_.size() - 2])};
    for (int more = dice_.between(-1, 2); more > 0; --more) results.push_back(any());
    // A result with a first argument's type can be written over it.
    if (dice_.one_in(2)) results.front() = cast(results.front() - number(whole_), whole_.dtype());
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
    const Dim dim = dice_.pick(dims_);
    switch (dice_.between(0, scans_ ? 11 : 8)) {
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
    return x[dim.range(first(x, dim) + 1, last(x, dim) + dice_.between(0, 1))];
  }

  Field piecewise(Dim dim) {
    const Field x = along(dim), y = any();
    const Dim other = dice_.pick(dims_);
    switch (dice_.between(0, 4)) {
      case 0: return where(dim == first(x, dim), x * 2, x(dim - 1)) + x;
      case 1: return where(dim != last(x, dim), x(dim + 1) - x, -1);
      case 2: return where(dim < first(x, dim) + floor_divide(size(x, dim), 2), x, y);
      case 3: return where((dim <= first(x, dim)) | (dim >= last(x, dim)), 0, x(dim - 1) + x(dim + 1));
      default: return where((dim > first(x, dim) + 1) & !(other == first(whole_, other)), x, y);
    }
  }

  Field scanned(Dim dim) {
    const Sweep sweep = dice_.one_in(2) ? downward(dim) : dim;
    const Field x = along(dim), y = number(any()), start = any();
    switch (dice_.between(0, 3)) {
      case 0:
        return scan(
            sweep, [](Field sum, Field a) { return 0.5 * sum + a; }, start.has(dim) ? Field(1) : start, x);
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
  Field whole_;
  std::vector<Dim> dims_;
  Dim axis_;
  bool scans_;
  std::vector<Field> pool_;
};

}  // namespace

std::vector<Field> random_program(std::uint64_t seed, const std::vector<Field>& arguments) {
  return ProgramMaker(seed, arguments).make();
}

schedule::Choices random_choices(Dice& dice) {
  schedule::Choices choices;
  if (dice.one_in(3)) return choices;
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
  return choices;
}

}  // namespace squall::test
