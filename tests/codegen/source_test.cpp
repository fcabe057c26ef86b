#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Source);

TEST_P(Source, NamesNeverBecomeCode) {
  const Dim odd{"x\"); #error */ \\\n"}, keyword{"int"}, digits{"3"};
  const auto program =
      jit("a */ b\n#error é", {"}; int main() {", "?"}, [&](Field u, Field c) { return c * u(odd + 1) + 0 * u; });
  const Array u =
      asarray(std::vector<float>{1, 2, 3}, {keyword.range(0, 1), digits.range(0, 1), odd.range(0, 3)}).to(device);
  EXPECT_THAT(values_of(program(u, 2)), ElementsAre(4, 6));
  EXPECT_THAT(program.source(u, 2), testing::Not(testing::AnyOf(HasSubstr("#error"), HasSubstr("main()"))));
}

TEST(SourceText, CarriesTheUsersNames) {
  const auto program = jit("damp", {"wind"}, [](Field u) { return u * 0.25; });
  EXPECT_THAT(program.source(line<float>({1})),
              testing::AllOf(HasSubstr("squall_damp_kernel0"), HasSubstr("in0_wind"), HasSubstr("0.25f")));
}

TEST(SourceText, NewDimensionsFollowTheOperandsAndNotTheOrderInWhichTheyWereMade) {
  const Array table = jit([] {
    const Field right = index(I)[I.range(0, 3)];
    return 10 * index(J)[J.range(0, 2)] + right;
  })();
  EXPECT_THAT(values_of(table), ElementsAre(0, 1, 2, 10, 11, 12));
}

TEST(SourceText, DoesNotDependOnTheOrderInWhichOperandsWereMade) {
  const auto source_of = [](bool left_first) {
    return jit([=](Field u, Field c) {
             Field left, right;
             if (left_first) left = u(I + 1) * (c + 1);
             right = sqrt(u) - (c * 3);
             if (!left_first) left = u(I + 1) * (c + 1);
             return left + right;
           })
        .source(line<float>({1, 2}), 1.0);
  };
  EXPECT_EQ(source_of(true), source_of(false));
}

}  // namespace
}  // namespace squall::test
