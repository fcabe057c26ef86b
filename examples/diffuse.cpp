#include <iostream>
#include <squall/squall.hpp>
using namespace squall;

const Dim I{"i"}, J{"j"};

Field laplacian(Field u) { return u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1) - 4 * u; }

int main() {
  auto diffuse = jit([](Field u, Field c) { return u + c * laplacian(periodic(clamp(u, J), I)); });

  Array u = empty(DType::f32, {J.range(0, 512), I.range(0, 512)}, best_device());
  fill(u, 0);
  fill(u[J.range(0, 1)][I.range(0, 1)], 1);
  for (int step = 0; step < 2; ++step) u = diffuse(u, 0.125);  // compiled at the first call

  std::cout << u.to("cpu").at<float>({0, 511}) << '\n' << diffuse.explain(u, 0.125);
}
