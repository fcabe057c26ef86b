// A benchmark of one's own. Try --help, and `time-diffusion compare OLD_BUILD NEW_BUILD`.
#include <cmath>
#include <squall/bench/suite.hpp>
#include <squall/squall.hpp>

using namespace squall;

const Dim I{"i"}, J{"j"};

Field diffused(Field u) {
  u = periodic(periodic(u, I), J);
  return u + 0.1 * (u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1) - 4 * u);
}

bench::Work diffusion(int size, Device device) {
  const Array u = empty(DType::f32, {J.range(0, size), I.range(0, size)}, device), next = empty_like(u);
  jit([] { return cast<float>(2 + sin(0.3 * index(I)) * cos(0.7 * index(J))); }).into(u);
  const auto step = jit("diffuse", diffused);
  const auto total = jit([](Field x) { return sum(cast<double>(x)); });
  return {.run = [=] { step.into(next, u); },
          .inputs = {u},
          .outputs = {next},
          .check = [=] { return std::abs(total(next).item<double>() / total(u).item<double>() - 1) < 1e-6; }};
}

int main(int argc, char** argv) {
  bench::Suite suite;
  suite.add("diffuse/small", [](Device device) { return diffusion(64, device); });
  suite.add("diffuse/large", [](Device device) { return diffusion(2048, device); });
  return suite.main(argc, argv);
}
