#include "distributed/ranks.hpp"

#include "distributed/letters.hpp"

namespace squall::test {
namespace {

using distributed::Exchange;

/// The device, whether MPI reaches it, and whether the ranks share a node.
class Exchanges : public testing::TestWithParam<World> {
  void SetUp() override {
    if (GetParam().backend == Backend::gpu) SQUALL_NEEDS_GPU();
  }
};

const std::vector<World> worlds{{3}, {.size = 3, .is_one_node = false}, {3, Backend::gpu}, {3, Backend::gpu, {}, true}};
const std::array names{"one_node", "several_nodes", "gpu", "gpu_aware"};
INSTANTIATE_TEST_SUITE_P(On, Exchanges, testing::ValuesIn(worlds), [](const auto& run) { return names.at(run.index); });

TEST_P(Exchanges, FillTheHalosOfBlocksInAnyArrangement) {
  on_ranks(GetParam(), [&](const Communicator& world, Device on) {
    // One block lies across the top, and so is its own neighbour.
    const std::vector own = std::array{
        std::vector{J.range(0, 4), I.range(0, 13)}, std::vector{J.range(4, 9), I.range(0, 1)},
        std::vector{
            J.range(4, 9),
            I.range(1, 13)}}.at(world.rank());
    const auto make = [&](DType dtype, Int halo, bool is_turned) {
      std::vector ranges{K.range(0, 3), J.range(own[0].begin - halo, own[0].end + halo),
                         I.range(own[1].begin - halo, own[1].end + halo)};
      if (is_turned) std::ranges::reverse(ranges);
      return empty(dtype, ranges, on).transposed({K, J, I});
    };
    const std::vector first{make(DType::f64, 3, false), make(DType::i8, 1, false), make(DType::c128, 2, true)};
    const std::vector second{make(DType::f64, 3, true), make(DType::i8, 1, false), make(DType::c128, 2, false)};
    Exchange exchange(world, first, own, {I.range(0, 13)});
    EXPECT_EQ(exchange.messages(), 2);
    for (int step = 0; step < 4; ++step) {
      const std::vector<Array>& fields = step % 2 == 0 ? first : second;
      std::vector<Array> wanted;
      for (const Array& field : fields) {
        const Array whole = tabulate(field.dtype(), {K.range(0, 3), J.range(0, 9), I.range(0, 13)},
                                     [&](Int i, Int j, Int k) { return std::round(99 * noise(i, j, k, step)); });
        fill(field, -1);
        copy(field[own[0]][own[1]], whole);
        wanted.push_back(empty(field.dtype(), ranges_of(field)));
        jit([](Field x) { return pad(periodic(x, I), J, -1); }).into(wanted.back(), whole);
      }
      exchange.start(fields);
      exchange.wait();
      for (std::size_t n = 0; n < fields.size(); ++n) EXPECT_TRUE(have_same_bits(fields[n], wanted[n]));
    }
  });
}

TEST_P(Exchanges, SendWhatTheArraysHeldAtTheStart) {
  on_ranks(GetParam(), [&](const Communicator& world, Device on) {
    // Large enough for both ways of packing. Only the last rank has a halo, so the others run ahead.
    const Range own = J.range(world.rank(), world.rank() + 1);
    const Array u = empty(DType::f32, {world.rank() == 2 ? J.range(0, 3) : own, I.range(0, 40'001)}, on);
    Exchange exchange(world, {u}, {own});
    for (int step = 0; step < 9; ++step) {
      fill(u[own], 10 * step + world.rank());
      exchange.start();
      fill(u[own], 10 * step + 2);
      exchange.wait();
      // By then the receiver has mapped what it can.
      if (step == 0) transport_of(world).all_to_all(std::vector<Int>(3));
      if (world.rank() == 2) {
        EXPECT_TRUE(follows(u, [&](Int, Int j, Int) { return 10 * step + j; }));
      }
    }
    if (world.rank() < 2 && !on.is_gpu()) {
      EXPECT_EQ(log_of(world).sent.back().second < 1000, GetParam().is_one_node);
    }
  });
}

TEST_P(Exchanges, FillTheHalosOfElementsInAnyOrder) {
  on_ranks(GetParam(), [&](const Communicator& world, Device on) {
    // Own elements come between others, of which one is there twice and one is a copy of an own one.
    const Int rank = world.rank(), next = (rank + 1) % 3, last = (rank + 2) % 3;
    const std::vector<Int> numbers{next + 30, last, rank + 30, rank, rank + (Int{3} << 40), next + (Int{3} << 40),
                                   last,      rank, next};
    const Formula value = [&](Int i, Int, Int k) { return noise(numbers.at(i), 0, k); };
    const Range all = I.range(0, 9), own = I.range(2, 5);
    const std::vector fields{empty(DType::f64, {K.range(0, 5), all}, on), empty(DType::f32, {all, K.range(0, 5)}, on)};
    for (const Array& field : fields)
      fill(field, 0), copy(field[own], tabulate(field.dtype(), ranges_of(field), value));
    Exchange exchange = Exchange::of_elements(world, fields, line(numbers), own);
    exchange.start(), exchange.wait();
    for (const Array& field : fields) EXPECT_TRUE(follows(field, value));
  });
}

TEST(Exchange, NamesWhatIsWrongOnAllRanks) {
  on_ranks({2}, [&](const Communicator& world, Device) {
    const Int rank = world.rank();
    const Array u = random_array(DType::f64, {I.range(0, 3)}, 0);
    const auto refusal = [](const std::function<void()>& call) { return message_of<Error>(call); };
    EXPECT_THAT(refusal([&] { Exchange(world, {u}, {I.range(rank, rank + 2)}); }),
                HasSubstr("the own ranges of the ranks 0 and 1 overlap"));
    EXPECT_THAT(refusal([&] { Exchange(world, {u}, {J.range(0, 1)}); }), HasSubstr("needs the dimension j"));
    EXPECT_THAT(refusal([&] { Exchange(world, std::vector(1 + rank, u), {I.range(0, 1)}); }),
                HasSubstr("same number of arrays"));
    EXPECT_THAT(refusal([&] {
                  Exchange::of_elements(world, {u}, line<Int>({rank, 1 - rank, 7}), I.range(0, 1));
                }),
                HasSubstr("i 7 in its halo, but no rank owns it"));
    EXPECT_THAT(refusal([&] {
                  Exchange::of_elements(world, {u}, line<Int>({4, 4, 4}), I.range(0, 1));
                }),
                HasSubstr("i 4 is owned by rank 0, and again by rank 1"));
    Exchange exchange(world, {u}, {I.range(rank, rank + 1)});
    EXPECT_THAT(refusal([&] { exchange.wait(); }), HasSubstr("without start"));
    EXPECT_THAT(refusal([&] { exchange.start({u[I.range(0, 2)]}); }),
                HasSubstr("but it was made for f64 on (i: [0, 3))"));
    exchange.start();
    EXPECT_THAT(refusal([&] { exchange.start(); }), HasSubstr("started again"));
  });
}

TEST(MovingOnGpu, ARankStillGetsWhatOthersLendIt) {
  SQUALL_NEEDS_GPU();
  on_ranks({2, Backend::gpu}, [&](const Communicator& world, Device on) {
    const Array u =
        distributed::distribute(random_array(DType::f64, {I.range(0, 9)}, 0), Decomposition(world, {I.range(0, 9)}));
    const auto program = jit([](Field x, Field n) { return periodic(x * n, I)(I + 1); });
    for (int step = 0; step < 6; ++step) {
      const Array moved = step >= 3 && world.rank() == 0 ? u.to(on) : u;
      EXPECT_TRUE(follows(distributed::local(program(moved, step)),
                          [&](Int i, Int, Int) { return step * noise((i + 1) % 9, 0, 0); }));
    }
  });
}

}  // namespace
}  // namespace squall::test
