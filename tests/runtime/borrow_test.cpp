#include "support/support.hpp"

namespace squall::test {
namespace {

/// Keeps a GPU busy for about a tenth of a second.
void add_slowly(const Array& to, const Array& from) {
  static const auto program =
      jit([](Field x) { return iterate([](Field y) { return y + 1; }, x, [](Field y) { return y < 0; }, 1 << 23); });
  program.into(to, from);
}

TEST(Borrowing, DropsAnOwnerLaterOnGpu) {
  SQUALL_NEEDS_GPU();
  const Array result = line<float>({0, 0}, "gpu");
  for (const bool is_later : {false, true}) {
    auto owner = std::make_shared<Array>(line<float>({1, 2}, "gpu"));
    const std::weak_ptr<Array> watched = owner;
    Array borrowed = asarray(owner->data<float>(), {I.range(0, 2)},
                             {.device = "gpu", .owner = owner, .drops_owner_later = is_later});
    add_slowly(result, borrowed);
    owner.reset();
    borrowed = {};
    EXPECT_EQ(watched.expired(), !is_later);
    EXPECT_THAT(values_of(result), ElementsAre((1 << 23) + 1, (1 << 23) + 2));
    while (!watched.expired()) current_stream("gpu").synchronize();
  }
}

TEST(Borrowing, OrdersStreamsAndKeepsTheirOwnersOnGpu) {
  SQUALL_NEEDS_GPU();
  auto first = std::make_shared<Stream>("gpu");
  const Stream second("gpu");
  const std::weak_ptr<Stream> watched = first;
  Array values = line<float>({1, 2}, "gpu");
  const Array alias = asarray(values.data<float>(), {I.range(0, 2)}, {.device = "gpu"});
  {
    const StreamScope scope(Stream::borrow(first->handle(), "gpu", first));
    add_slowly(values, values);
  }
  second.wait_for(*first);
  first.reset();
  const StreamScope scope(second);
  EXPECT_THAT(values_of(alias), ElementsAre((1 << 23) + 1, (1 << 23) + 2));
  EXPECT_FALSE(watched.expired());
  values = {};
  EXPECT_TRUE(watched.expired());
}

TEST(Borrowing, LendsItsLayoutToEmptyLike) {
  std::vector<float> values(100);
  const Array like = empty_like(asarray(values.data(), {J.range(-1, 2), I.range(0, 5)}, {.strides = {2, 20}}));
  EXPECT_THAT(ranges_of(like), ElementsAre(J.range(-1, 2), I.range(0, 5)));
  EXPECT_EQ(std::pair(like.stride(J), like.stride(I)), std::pair(Int{1}, Int{3}));
  EXPECT_THROW(empty_like(Array()), ArgumentError);
}

}  // namespace
}  // namespace squall::test
