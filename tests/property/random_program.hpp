#pragma once

#include <functional>
#include <random>

#include "support/support.hpp"

namespace squall::test {

/// Draws that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T>
  T pick(const std::vector<T>& items) {
    return items[between(0, static_cast<int>(items.size()) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

/// Traces the program that `seed` stands for. It has no library functions, so every device must give the same bits.
/// The first argument is real and has all dimensions, and the next two are a real number and an integer.
/// Some programs have range errors. `mesh` is empty, or from `random_mesh`.
std::vector<Field> random_program(std::uint64_t seed, const std::vector<Field>& arguments,
                                  const std::vector<Connectivity>& mesh);

schedule::Choices random_choices(Dice& dice);

/// Tries programs that belong to `seed` until `compare` returns true. It returns false for one that cannot run.
void compare_a_valid_program(int seed, const std::function<bool(std::uint64_t)>& compare);

/// How many programs to try, which SQUALL_TEST_SEEDS sets.
int seed_count();

}  // namespace squall::test
