// Calls the Fortran example's hdiff through the installed C header.
#include <squall/foreign/squall.h>
#include <stdio.h>

squall_programs dynamics;

int main(void) {
  double u[5][5], next = 0, c = 0.03125;
  for (int j = 0; j < 5; ++j) {
    for (int i = -2; i <= 2; ++i) u[j][i + 2] = i * i * i * i;
  }
  squall_argument output = {.dtype = SQUALL_F64, .data = &next, .rank = 2, .dims = "j i", .extent = {1, 1}};
  squall_argument arguments[] = {
      {.dtype = SQUALL_F64, .data = u, .rank = 2, .dims = "j i", .lower = {-2, -2}, .extent = {5, 5}},
      {.kind = SQUALL_NUMBER, .dtype = SQUALL_F64, .data = &c}};
  if (squall_load(dynamics) || squall_call("hdiff", &output, 1, arguments, 2, SQUALL_CPU, NULL)) puts(squall_message());
  // The fluxes on the two sides are 12 and -12.
  return next != 24 * c;
}
