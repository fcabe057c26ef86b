#include "squall/io/plot.hpp"

#include "io/picture.hpp"
#include "runtime/files.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

TEST(Plot, ShowsGreaterValuesLighterWithAxesGrowingUpAndMissingValuesGrey) {
  const Array field =
      asarray(std::vector<double>{0, 1, 2, std::nan("")}, {K.range(0, 1), J.range(0, 2), I.range(0, 2)});
  const Picture plain(field, {.title = "θ\n", .units = "K"});
  EXPECT_LT(lightness(plain.at(25, 75)), lightness(plain.at(75, 75)));
  EXPECT_LT(lightness(plain.at(75, 75)), lightness(plain.at(25, 25)));
  EXPECT_EQ(plain.at(75, 25), (Pixel{200, 200, 200}));

  const Picture north_first(field, {.coordinates = {asarray(std::vector<float>{45, -45}, {J.range(0, 2)})}});
  EXPECT_EQ(north_first.at(25, 25), plain.at(25, 75));
}

TEST(Plot, HasAColourBarThatSpansTheLimits) {
  const Picture ends(asarray(std::vector<int>{0, 10}, {J.range(0, 1), I.range(0, 2)}), {});
  const Picture middle(asarray(std::vector<int>{5, 5}, {J.range(0, 1), I.range(0, 2)}), {.limits = {{0, 10}}});
  for (const Int x : {25, 75}) {
    EXPECT_NE(middle.at(x, 50), ends.at(x, 50));
    EXPECT_GT(std::ranges::count(middle.pixels, ends.at(x, 50)), 10);
  }
}

TEST(Plot, DrawsConstantMissingAndExtremeFieldsAndRefusesOtherRanks) {
  for (const double value : {0.0, std::nan(""), HUGE_VAL, 1.7e308, 5e-324}) {
    EXPECT_GT(Picture(asarray(std::vector{value, -value}, {J.range(0, 2), I.range(0, 1)}), {}).width, 300);
  }
  EXPECT_THAT(message_of<ArgumentError>([] {
                Picture(line<int>({1, 2}), {});
              }),
              HasSubstr("a plot needs a field with two dimensions"));
}

}  // namespace
}  // namespace squall::test
