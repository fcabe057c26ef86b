// Runs the block of docs/fortran.md, which extract.cmake puts in a file.
#include "foreign/arguments.hpp"

namespace squall::test {
namespace {
Field hdiff(Field u, Field c) { return u + c * (u(I + 1) - u(I - 1)); }
}  // namespace

#include "fortran_1.inc"

TEST(FortranPage, NamesPrograms) {
  ASSERT_EQ(squall_load(dynamics), SQUALL_OK) << squall_message();
  const Array u = line<double>({1, 4, 9}), inside = u[I.range(1, 2)];
  const double c = 0.5;
  double total = 0;
  ASSERT_EQ(call_by_name("hdiff", {view_of(inside, "i")}, {view_of(u, "i"), scalar_at(&c, SQUALL_F64)}), SQUALL_OK);
  ASSERT_EQ(call_by_name("total", {scalar_at(&total, SQUALL_F64, SQUALL_ARRAY)}, {view_of(u, "i")}), SQUALL_OK);
  EXPECT_EQ(total, 1 + 8 + 9);
}

}  // namespace squall::test
