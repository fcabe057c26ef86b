#include <set>

#include "core/overlap.hpp"
#include "property/random_program.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

template <class T>
concept HasCommaOperator = requires(T a, T b) {
  (void)(a, b);
};
static_assert(!HasCommaOperator<Range>, "a[r1, r2] must not compile");

TEST(Array, ViewsKeepTheirIndicesAndShareElements) {
  const Array a = tabulate(DType::f64, {J.range(-1, 3), I.range(-2, 5)}, [](Int i, Int j, Int) { return 10 * j + i; });
  const Array view = a[I.range(0, 3)][J.range(1, 3)];
  EXPECT_THAT(values_of(view), ElementsAre(10, 11, 12, 20, 21, 22));
  EXPECT_THAT(values_of(view.transposed({I, J})), ElementsAre(10, 20, 11, 21, 12, 22));
  view.at<double>({2, 1}) = -7;
  EXPECT_EQ(a.at<double>({2, 1}), -7);
}

TEST(Array, BorrowsMemoryWithAnyStrides) {
  std::vector<float> memory{0, 1, 2, 3, 4, 5};
  const Array a = asarray(memory.data() + 4, {J.range(0, 2), I.range(0, 3)}, {.strides = {0, -2}});
  EXPECT_THAT(values_of(a), ElementsAre(4, 2, 0, 4, 2, 0));
}

TEST(Array, KeepsItsOwnerAlive) {
  auto owner = std::make_shared<std::vector<int>>(3, 7);
  const std::weak_ptr watcher = owner;
  Array a = asarray(owner->data(), {I.range(0, 3)}, {.owner = owner});
  owner.reset();
  EXPECT_THAT(values_of(a), ElementsAre(7, 7, 7));
  a = Array();
  EXPECT_TRUE(watcher.expired());
}

TEST(Array, AlignedRowsPutIndexZeroOnALine) {
  const Array a = empty(DType::f32, {J.range(0, 3), I.range(-2, 37)}, {}, Padding::aligned_rows);
  EXPECT_EQ(a.range(I), I.range(-2, 37));
  for (const Int j : {0, 1, 2}) EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&a.at<float>({j, 0})) % 128, 0);
}

TEST(Device, ParsesNames) {
  EXPECT_EQ(Device("cpu"), Device::cpu());
  EXPECT_EQ(Device("gpu"), Device::gpu(0));
  EXPECT_EQ(Device("cuda:3").name(), "gpu:3");
  for (const char* name : {"", "tpu", "gpu:", "gpu:-1", "gpu:1x", "cpu:0"})
    EXPECT_THROW(Device{name}, ArgumentError) << name;
}

std::multiset<const int*> elements_of(const Array& a) {
  std::multiset<const int*> elements;
  for (Int j = 0; j < a.range(J).end; ++j) {
    for (Int i = 0; i < a.range(I).end; ++i) elements.insert(&a.at<int>({j, i}));
  }
  return elements;
}

TEST(Overlap, AgreesWithListingTheElements) {
  std::vector<int> memory(200);
  Dice dice(5);
  const auto random_view = [&] {
    int* const start = memory.data() + dice.between(90, 110);
    const std::vector ranges{J.range(0, dice.between(1, 4)), I.range(0, dice.between(1, 5))};
    return asarray(start, ranges, {.strides = {dice.between(-12, 12), dice.between(-5, 5)}});
  };
  for (int trial = 0; trial < 3000; ++trial) {
    const Array a = random_view(), b = random_view();
    const auto in_a = elements_of(a), in_b = elements_of(b);
    const bool shares = std::ranges::any_of(in_a, [&](const int* element) { return in_b.contains(element); });
    ASSERT_EQ(core::overlap_of(a, b) != core::Overlap::none, shares) << trial;
    ASSERT_EQ(core::overlaps_itself(a), std::ranges::adjacent_find(in_a) != in_a.end()) << trial;
  }
}

TEST(Overlap, TellsHalosAndShiftedViewsApart) {
  const Array a = empty(DType::f32, {K.range(0, 80), J.range(0, 100), I.range(-2, 102)});
  EXPECT_EQ(core::overlap_of(a[I.range(-2, 0)], a[I.range(100, 102)]), core::Overlap::none);
  EXPECT_EQ(core::overlap_of(a, a[I.range(0, 100)].transposed({I, J, K})), core::Overlap::same_view);
  EXPECT_EQ(core::overlap_of(a, asarray(a.data<float>(), {I.range(0, 9)})), core::Overlap::other);
}

}  // namespace
}  // namespace squall::test
