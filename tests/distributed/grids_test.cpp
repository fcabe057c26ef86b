#include "distributed/ranks.hpp"

namespace squall::test {
namespace {

using distributed::all_ranks;
using distributed::distribute;
using distributed::gather;
using distributed::local;

SQUALL_TEST_ON_EACH_BACKEND(Blocks);

const std::vector<Range> cuboid{K.range(0, 5), J.range(0, 11), I.range(0, 23)};

Int wrapped(Int index, Int size) { return (index % size + size) % size; }

TEST_P(Blocks, ReadCornersAndApplyEdgeRulesOnlyAtTheTrueBoundary) {
  const auto program = jit([](Field u) {
    u = periodic(clamp(pad(u, K, -7), J), I);
    return u(I + 2)(J - 1)(K + 1) + 3 * u(I - 1)(J + 1) + where(J == 0, 100, 0) + index(I);
  });
  const auto wanted = [](Int i, Int j, Int k) {
    const auto u = [](Int x, Int y, Int z) { return z > 4 ? -7 : noise(wrapped(x, 23), std::clamp<Int>(y, 0, 10), z); };
    return u(i + 2, j - 1, k + 1) + 3 * u(i - 1, j + 1, k) + (j == 0 ? 100 : 0) + static_cast<double>(i);
  };
  on_ranks({GetParam() == Backend::cpu ? 2 : 12, GetParam()}, [&](const Communicator& world, Device on) {
    const Decomposition split(world, cuboid, world.size() == 2 ? std::vector{1, 1, 2} : std::vector{2, 2, 3});
    const Array u = distribute(random_array(DType::f64, cuboid, 0, on), split);
    EXPECT_TRUE(follows(local(program(u)), wanted));
    program.into(u, u);
    EXPECT_TRUE(follows(gather(u, all_ranks), wanted));
  });
}

TEST_P(Blocks, SumByTheSameTreeAsOneRank) {
  const auto program = jit([](Field u) {
    return std::tuple{sum(u * u), sum(periodic(u, I)(I + 1) * u, I), u - max(u, I)};
  });
  const Array whole = tabulate(DType::f32, {J.range(0, 3), I.range(-37, 1001)},
                               [](Int i, Int j, Int) { return std::exp(20 * noise(i, j, 0)); });
  use_backend(Backend::interpreter);
  const auto [squares, products, drops] = jit([&](Field u) { return program(u); })(whole);
  on_ranks({GetParam() == Backend::cpu ? 2 : 7, GetParam()},
           [&, wanted = std::array{squares, products, drops}](const Communicator& world, Device on) {
             const auto [a, b, c] = program(distribute(whole.to(on), Decomposition(world, {whole.range(I)})));
             EXPECT_FALSE(distributed::is_distributed(a) || distributed::is_distributed(b));
             EXPECT_TRUE(have_same_bits(a, wanted[0]));
             EXPECT_TRUE(have_same_bits(b, wanted[1]));
             EXPECT_TRUE(have_same_bits(gather(c, all_ranks), wanted[2]));
           });
}

TEST_P(Blocks, LookUpOtherRanksAtNarrowIndices) {
  const auto program = jit([](Field u) { return take(u, I, cast<int>(u * 40) - 8) + take(u, I, 4); });
  const auto wanted = [](Int i, Int, Int) {
    return noise(std::clamp(static_cast<int>(noise(i, 0, 0) * 40) - 8, 3, 22), 0, 0) + noise(4, 0, 0);
  };
  on_ranks({2, GetParam()}, [&](const Communicator& world, Device on) {
    const Array u =
        distribute(random_array(DType::f64, {I.range(3, 23)}, 0, on), Decomposition(world, {I.range(3, 23)}));
    EXPECT_TRUE(follows(local(program(u)), wanted));
  });
}

TEST_P(Blocks, CarryMoreFieldsThanOneLaunchHasAddressesFor) {
  if (GetParam() == Backend::cpu) GTEST_SKIP() << "the interpreter packs in the same way";
  const auto program = jit([](const std::vector<Field>& fields) {
    Field total = 0;
    for (const Field& field : fields) total = total + periodic(field, I)(I + 1);
    return total;
  });
  on_ranks({2, GetParam()}, [&](const Communicator& world, Device on) {
    const Decomposition split(world, {I.range(0, 9)});
    std::vector<Array> fields;
    fields.reserve(70);
    for (int n = 0; n < 70; ++n)
      fields.push_back(distribute(tabulate(
                                      DType::i16, {I.range(0, 9)}, [&](Int i, Int, Int) { return i + n; }, on),
                                  split));
    EXPECT_TRUE(follows(local(program(fields)), [](Int i, Int, Int) { return 70 * ((i + 1) % 9) + 69 * 35; }));
  });
}

TEST(Halos, TakeOneMessageToEachNeighbourForAllFieldsAndStages) {
  const auto program = jit([](Field a, Field b, Field c) {
    for (int stage = 0; stage < 3; ++stage) a = a + periodic(a * b, I)(I + 1) - periodic(a, I)(I - 1);
    return a * c;
  });
  on_ranks({.size = 4, .is_one_node = false}, [&](const Communicator& world, Device) {
    const std::vector ranges{J.range(0, 100), I.range(0, 4000)};
    const Decomposition split(world, {ranges[1]});
    const Array a = distribute(random_array(DType::f64, ranges, 1), split),
                b = distribute(random_array(DType::f32, ranges, 2), split);
    const Array out = program(a, b, a);
    EXPECT_THAT(program.explain_into(out, a, b, a).stored.front().reason, HasSubstr("receives 2 messages"));
    Log& log = log_of(world) = {};
    program.into(out, a, b, a);
    EXPECT_EQ(log.collectives, 0);
    std::map<int, int> bytes(log.sent.begin(), log.sent.end());
    ASSERT_EQ(log.sent.size(), 2);
    // Three columns of a, and of b those that its shift to the right reaches. The rest is a label.
    EXPECT_NEAR(bytes.at((world.rank() + 3) % 4), 100 * (3 * 8 + 3 * 4), 150);
    EXPECT_NEAR(bytes.at((world.rank() + 1) % 4), 100 * (3 * 8 + 1 * 4), 150);
  });
}

TEST(Halos, AreNotSentForAProgramThatReadsNone) {
  on_ranks({3}, [&](const Communicator& world, Device) {
    const Array u = distribute(random_array(DType::f64, cuboid, 0), Decomposition(world, {cuboid[2]}));
    const auto program = jit([](Field x) { return scan(K, std::plus<>(), 0, clamp(x, J)(J + 1)); });
    const Array out = program(u);
    log_of(world) = {};
    (void)program(u);
    EXPECT_THAT(log_of(world).sent, testing::IsEmpty());
    EXPECT_TRUE(follows(local(out[K.range(1, 2)][J.range(0, 10)]),
                        [](Int i, Int j, Int) { return noise(i, j + 1, 0) + noise(i, j + 1, 1); }));
  });
}

TEST(Halos, AreOnTheirWayWhileTheInteriorIsComputed) {
  on_ranks({2}, [&](const Communicator& world, Device) {
    const Decomposition split(world, {I.range(0, 20)});
    const Array u = distribute(random_array(DType::f64, {I.range(0, 20)}, 0), split), out = empty_like(u);
    const auto program = jit([](Field x) { return periodic(x, I)(I + 2); });
    program.into(out, u);
    fill(out, -1);
    std::vector<double> during;
    log_of(world) = {.on_wait = [&] {
      EXPECT_EQ(log_of(world).sent.size(), 1);
      during = local(out).to_vector<double>();
    }};
    program.into(out, u);
    ASSERT_EQ(during.size(), 10);
    for (Int n = 0; n < 10; ++n) EXPECT_EQ(during[n], n < 8 ? noise(10 * world.rank() + n + 2, 0, 0) : -1);
  });
}

TEST(Halos, ReachPastRanksWithLittleOrNothing) {
  on_ranks({7}, [&](const Communicator& world, Device) {
    const Array u = distribute(random_array(DType::f64, {I.range(0, 5)}, 0), Decomposition(world, {I.range(0, 5)}));
    EXPECT_EQ(local(u).size(), world.rank() < 5 ? 1 : 0);
    const Array wide = jit([](Field x) { return periodic(x, I)(I + 13)[I.range(-4, 9)]; })(u);
    EXPECT_TRUE(follows(gather(wide, all_ranks), [](Int i, Int, Int) { return noise(wrapped(i + 13, 5), 0, 0); }));
  });
}

TEST(Halos, SeeANumberAsItWasBeforeTheCall) {
  on_ranks({2}, [&](const Communicator& world, Device) {
    const Array u = distribute(random_array(DType::f64, {I.range(0, 9)}, 0), Decomposition(world, {I.range(0, 9)}));
    const Array time = asarray(std::vector{5.0}, {});
    jit([](Field x, Field t) { return std::pair{clamp(x, I)(I + 1) + t, t + 1}; }).into({u, time}, u, time);
    EXPECT_EQ(time.item<double>(), 6);
    EXPECT_TRUE(follows(local(u), [](Int i, Int, Int) { return noise(std::min<Int>(i + 1, 8), 0, 0) + 5; }));
  });
}

TEST(Halos, RunNoLoopOnTheValuesBetweenTwoRims) {
  // Where the two ends of a block meet in a rim, the difference is not 2, and the loop would take all its steps.
  const auto program = jit([](Field x) {
    const Field rise = x(I + 1) - x(I - 1);
    return iterate([](Field n) { return n + 1; }, 0 * rise, [&](Field n) { return (rise == 2) & (n >= 3); },
                   2'000'000'000);
  });
  on_ranks({3}, [&](const Communicator& world, Device) {
    const Array u = distribute(tabulate(DType::f64, {I.range(0, 60)}, [](Int i, Int, Int) { return i; }),
                               Decomposition(world, {I.range(0, 60)}));
    EXPECT_TRUE(follows(local(program(u)), [](Int, Int, Int) { return 3; }));
  });
}

TEST(Halos, FollowARegionThatMovesFromCallToCall) {
  on_ranks({3}, [&](const Communicator& world, Device) {
    const Array u = distribute(random_array(DType::f64, {I.range(0, 90)}, 0), Decomposition(world, {I.range(0, 90)}));
    const auto program = jit([](Field x, Field n) { return where(I < n, x(I + 1), x); });
    for (Int turn = 0; turn < 150; ++turn) {
      const Int n = 1 + turn % 80;
      ASSERT_TRUE(follows(local(program(u, n)[I.range(0, 90)]),
                          [&](Int i, Int, Int) { return noise(i < n ? i + 1 : i, 0, 0); }));
    }
  });
}

TEST(EqualBlocks, ShareTheirKernels) {
  std::array<std::string, 4> sources;
  on_ranks({4}, [&](const Communicator& world, Device) {
    const Array u =
        distributed::empty(DType::f32, {J.range(0, 40), I.range(0, 64)}, Decomposition(world, {J.range(0, 40)}));
    sources.at(world.rank()) = jit([](Field x) { return clamp(x, J)(J + 1) - clamp(x, J)(J - 1); }).source(u);
  });
  EXPECT_EQ(sources[1], sources[2]);
  EXPECT_NE(sources[0], sources[1]);
}

}  // namespace
}  // namespace squall::test
