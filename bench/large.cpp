#include "large.hpp"

#include <random>

#include "workload.hpp"

namespace squall::bench {

std::vector<Field> large_program(std::vector<Field> fields, int nodes) {
  const std::vector<Field> inputs = fields;
  std::minstd_rand random(1);
  const auto pick = [&](const std::vector<Field>& from) { return from[random() % from.size()]; };
  constexpr double nodes_per_step = 4.7;
  for (int step = 0; step < nodes / nodes_per_step; ++step) {
    Field& x = fields[step % fields.size()];
    const Field a = pick(fields), b = pick(fields), input = pick(inputs);
    if (step % 101 == 100) {
      x = (x + periodic(a, I)(I + 1) + clamp(a, J)(J - 1)) / 3;
    } else if (step % 3 == 0) {
      x = where(a > b, x, input) * 0.5 + abs(a) / (2 + abs(b));
    } else {
      x = step % 3 == 1 ? (x + a * input) * 0.5 : min(x - 0.25 * b, input) + 0.125;
    }
  }
  return fields;
}

Field deep_chain(Field x, int depth) {
  for (int level = 0; level < depth; level += 4) x = abs(x * 1.75 - 1) + 0.01;
  return x;
}

}  // namespace squall::bench
