// Uses the interface from C99.
#include <stdio.h>
#include <string.h>

#include "squall/foreign/squall.h"

squall_programs test_programs;

static int failures = 0;

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(int holds, const char* text, int line) {
  if (holds) return;
  printf("line %d: %s is false. %s\n", line, text, squall_message());
  ++failures;
}

static void computes_inside_a_halo(void) {
  double u[6][9], out[5][7];
  for (int j = 0; j < 6; ++j) {
    for (int i = 0; i < 9; ++i) u[j][i] = i * i + 17 * j * j * j + i * j;
  }
  const squall_argument input = {
      .dtype = SQUALL_F64, .data = u, .rank = 2, .dims = "j i", .lower = {-1, -1}, .extent = {6, 9}};
  const squall_argument output = {.dtype = SQUALL_F64, .data = out, .rank = 2, .dims = "j i", .extent = {5, 7}};
  CHECK(squall_call("slope", &output, 1, &input, 1, SQUALL_CPU, NULL) == SQUALL_OK);
  CHECK(squall_wait(SQUALL_CPU, NULL) == SQUALL_OK);
  for (int j = 0; j < 5; ++j) {
    for (int i = 0; i < 7; ++i) CHECK(out[j][i] == u[j + 1][i + 2] - 2 * u[j][i + 1]);
  }

  CHECK(squall_call("slope", &input, 1, &input, 1, SQUALL_CPU, NULL) == SQUALL_RANGE_ERROR);
  CHECK(strstr(squall_message(), "slope: argument 'u' is too small") != NULL);
}

static void updates_a_member_in_place(void) {
  struct {
    int number;
    float mass, speed;
  } drops[3] = {{7, 1, 10}, {8, 2, 20}, {9, 3, 30}};
  float dt = 0.5F;
  squall_argument given[3] = {
      {.kind = SQUALL_NUMBER, .dtype = SQUALL_F32, .data = &dt},
      {.dtype = SQUALL_F32, .data = &drops[0].mass, .rank = 1, .dims = "i", .extent = {3}, .stride = {sizeof *drops}}};
  given[2] = given[1];
  given[2].data = &drops[0].speed;
  CHECK(squall_call("axpy", &given[2], 1, given, 3, SQUALL_CPU, NULL) == SQUALL_OK);
  dt = 2;
  CHECK(squall_call("axpy", &given[2], 1, given, 3, SQUALL_CPU, NULL) == SQUALL_OK);
  for (int n = 0; n < 3; ++n)
    CHECK(drops[n].number == 7 + n && drops[n].mass == n + 1 && drops[n].speed == 12.5 * (n + 1));
}

static void gathers(void) {
  const int32_t ends[3][2] = {{0, 2}, {1, -1}, {2, 1}};
  const double p[3] = {1, 10, 100}, weight = 2;
  double sums[3];
  const squall_argument table = {.dtype = SQUALL_I32, .data = ends, .rank = 2, .dims = "edge end", .extent = {3, 2}};
  const squall_argument output = {.dtype = SQUALL_F64, .data = sums, .rank = 1, .dims = "edge", .extent = {3}};
  squall_argument given[3] = {{.dtype = SQUALL_F64, .data = p, .rank = 1, .dims = "vertex", .extent = {3}},
                              {.kind = SQUALL_NUMBER, .dtype = SQUALL_F64, .data = &weight}};
  CHECK(squall_make_connectivity(&given[2], &table, "edge", "vertex", -1) == SQUALL_OK);
  CHECK(squall_call("around", &output, 1, given, 3, SQUALL_CPU, NULL) == SQUALL_OK);
  CHECK(sums[0] == 202 && sums[1] == 20 && sums[2] == 220);
  squall_free_connectivity(&given[2]);
}

int main(void) {
  CHECK(squall_call("slope", NULL, 0, NULL, 0, SQUALL_CPU, NULL) == SQUALL_ARGUMENT_ERROR);
  CHECK(strstr(squall_message(), "call squall_load first") != NULL);
  CHECK(squall_load(test_programs) == SQUALL_OK && squall_message()[0] == '\0');
  computes_inside_a_halo();
  updates_a_member_in_place();
  gathers();
  return failures != 0;
}
