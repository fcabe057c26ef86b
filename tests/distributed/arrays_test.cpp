#include "distributed/letters.hpp"
#include "distributed/ranks.hpp"
#include "squall/nufft/plan.hpp"

namespace squall::test {
namespace {

using distributed::all_ranks;
using distributed::distribute;
using distributed::gather;
using distributed::local;

const std::vector<Range> box{K.range(0, 5), J.range(-2, 11), I.range(0, 23)};
const Formula noisy = [](Int i, Int j, Int k) { return noise(i, j, k); };

TEST(Decompositions, CutTheLeastSurfaceIntoNearlyEqualBlocks) {
  on_ranks({6}, [&](const Communicator& world, Device) {
    const Decomposition split(world, {J.range(0, 200), I.range(1, 303)});
    EXPECT_EQ(split.parts(J), 2);
    EXPECT_EQ(split.parts(I), 3);
    EXPECT_EQ(split.own_indices(I).range(I),
              (std::array{I.range(1, 102), I.range(102, 203), I.range(203, 303)}.at(world.rank() % 3)));
    EXPECT_EQ(split.own_indices(J).to_vector<Int>().front(), world.rank() / 3 * 100);
    EXPECT_EQ(Decomposition(world, {J.range(0, 200), I.range(0, 300)}, {0, 1}).parts(J), 6);
    EXPECT_EQ(Decomposition(world, {J.range(0, 4), I.range(0, 5)}).parts(I), 3);
  });
}

TEST(Decompositions, ThatMakeNoSenseAreRefusedOnAllRanks) {
  on_ranks({4}, [&](const Communicator& world, Device) {
    const auto refusal = [](const std::function<void()>& make) { return message_of<ArgumentError>(make); };
    EXPECT_THAT(refusal([&] {
                  Decomposition(world, box, {1, 3, 0});
                }),
                HasSubstr("1 by 3 by 0 parts cannot make one block for each of 4"));
    EXPECT_THAT(refusal([&] { Decomposition(world, box, {4}); }), HasSubstr("3 dimensions was given 1 counts"));
    EXPECT_THAT(refusal([&] { Decomposition(world, std::vector<Range>()); }),
                HasSubstr("1 to 3 dimensions, but got 0"));
    EXPECT_THAT(refusal([&] { Decomposition(world, {box[0], box[0]}); }), HasSubstr("k twice"));
    EXPECT_THAT(refusal([&] { Decomposition(world, {I.range(0, world.rank() == 2 ? 9 : 8)}); }),
                HasSubstr("the ranks 0 and 2 differ"));
    EXPECT_THAT(refusal([&] { Decomposition::from_cuts(world, {{I, {0, 5, 4, 8, 9}}}); }), HasSubstr("never fall"));
    EXPECT_THAT(refusal([&] {
                  Decomposition::from_cuts(world, {{I, {0, 5, 9}}});
                }),
                HasSubstr("2 blocks, but there are 4 ranks"));
    EXPECT_THAT(refusal([&] {
                  Decomposition::from_owners(world, {line<int>({0, 4})});
                }),
                HasSubstr("the owner of i 1 is 4"));
  });
}

SQUALL_TEST_ON_EACH_BACKEND(DistributedArrays);

TEST_P(DistributedArrays, AreScatteredAndGathered) {
  on_ranks({6, GetParam()}, [&](const Communicator& world, Device on) {
    const Decomposition split(world, {box[1], box[2]});
    for (const DType dtype : {DType::boolean, DType::i16, DType::f32, DType::c128}) {
      const Array whole = tabulate(dtype, box, [](Int i, Int j, Int k) {
                            return std::round(9 * noise(i, j, k)) * (i % 3 != 0);
                          }).transposed({I, K, J});
      const Array spread = distributed::scatter(world.rank() == 4 ? whole : Array(), split, 4).to(on);
      EXPECT_EQ(ranges_of(spread), ranges_of(whole));
      EXPECT_EQ(local(spread).stride(I), 1);
      const Array back = gather(spread, 1);
      EXPECT_TRUE(world.rank() == 1 ? have_same_bits(back, whole) : testing::AssertionResult(back.size() == 0));
    }
    // Several ranks hold each element of this one.
    EXPECT_TRUE(follows(gather(distribute(tabulate(DType::f64, {box[2]}, noisy, on), split), all_ranks), noisy));
  });
}

TEST_P(DistributedArrays, HaveViewsThatCanBeFilledAndCopied) {
  on_ranks({3, GetParam()}, [&](const Communicator& world, Device on) {
    const Array u = distribute(tabulate(DType::f64, box, noisy, on), Decomposition(world, {box[2]})), v = empty_like(u);
    fill(v, 2);
    copy(v[I.range(3, 9)], u);
    EXPECT_EQ(local(v[I.range(3, 9)]).size(), 65 * (std::array{5, 1, 0}.at(world.rank())));
    EXPECT_TRUE(
        follows(gather(v, all_ranks), [](Int i, Int j, Int k) { return i >= 3 && i < 9 ? noise(i, j, k) : 2; }));
  });
}

TEST(DistributedArray, CanBeTheModelsOwnMemory) {
  on_ranks({2}, [&](const Communicator& world, Device) {
    const Decomposition split = Decomposition::from_cuts(world, {{I, {0, 3, 10}}});
    const Range own = split.own_indices(I).range(I);
    const Array memory = tabulate(DType::f64, {I.range(own.begin - 1, own.end + 1)}, noisy);
    const Array u = distributed::from_local(memory, {I.range(0, 10)}, split);
    EXPECT_EQ(local(u).data<double>(), memory.data<double>() + 1);
    jit([](Field x) { return periodic(x, I)(I + 1); }).into(u, u);
    EXPECT_TRUE(follows(
        memory, [&](Int i, Int, Int) { return noise(i < own.begin || i == own.end ? i : (i + 1) % 10, 0, 0); }));
    EXPECT_THAT(message_of<RangeError>(
                    [&] { distributed::from_local(memory[I.range(own.begin + 1, own.end)], {I.range(0, 10)}, split); }),
                HasSubstr("but its part covers"));
  });
}

TEST(DistributedArray, NeverPassesForAWholeOne) {
  on_ranks({2}, [&](const Communicator& world, Device) {
    const Array whole = tabulate(DType::f64, {I.range(0, 9)}, noisy),
                u = distribute(whole, Decomposition(world, {I.range(0, 9)}));
    for (const std::function<void()>& use : std::vector<std::function<void()>>{
             [&] { u.to_vector<double>(); }, [&] { u.at<double>({0}); }, [&] { copy(whole, u); },
             [&] { u[I.range(0, 1)].item<double>(); }, [&] { nufft::Plan(1, {8}).setpts(u); }}) {
      EXPECT_THAT(message_of<ArgumentError>(use), HasSubstr("is distributed, so no rank has all of its elements"));
    }
  });
}

TEST(DistributedCalls, NameWhatCannotRunAcrossRanks) {
  // One rank refuses what many would.
  for (const int ranks : {1, 3}) {
    on_ranks({ranks}, [&](const Communicator& world, Device) {
      const Decomposition split(world, {box[2]});
      const Array whole = tabulate(DType::f64, box, noisy), u = distribute(whole, split);
      const auto refusal = [](const std::function<void()>& call) { return message_of<ArgumentError>(call); };
      const auto add = jit("add", [](Field a, Field b) { return a + b; });
      EXPECT_THAT(refusal([&] { jit("running", [](Field x) { return scan(I, std::plus<>(), 0, x); })(u); }),
                  HasSubstr("running: cannot scan along i, which is split between the ranks"));
      EXPECT_THAT(refusal([&] { jit([](Field x) { return rename(x, I, Dim("x")); })(u); }),
                  HasSubstr("cannot rename i"));
      EXPECT_THAT(refusal([&] { add.into(whole, u, u); }), HasSubstr("but is not a distributed array"));
      EXPECT_THAT(refusal([&] { add(u, distribute(whole, Decomposition(world, {box[2]}))); }),
                  HasSubstr("different decompositions"));
      EXPECT_THAT(refusal([&] { add.tune(u, u); }), HasSubstr("cannot be tuned"));
      EXPECT_THAT(refusal([&] { gather(u, 3); }), HasSubstr("the root is 3"));
      EXPECT_THAT(refusal([&] { distributed::scatter(Array(), split); }), HasSubstr("rank 0 is not assigned"));
      EXPECT_THAT(message_of<RangeError>([&] { jit([](Field x) { return x(I + 1); }).into(u, u); }),
                  HasSubstr("reads [1, 24), but it covers [0, 23)"));
      const auto twice = jit([](Field x) { return std::pair{x, x}; });
      EXPECT_THAT(refusal([&] { twice.into({u[I.range(0, 12)], u[I.range(11, 23)]}, whole); }), HasSubstr("overlap"));
      const auto lift = jit([](Field x, Field n) { return cast<std::int8_t>(clamp(x, I)(I + 1)) + n; });
      EXPECT_THAT(refusal([&] { lift(u[I.range(0, 12)], 300); }), HasSubstr("does not fit i8"));
      EXPECT_TRUE(follows(local(lift(u, 3)), [](Int, Int, Int) { return 3; }));
      if (ranks > 1) {
        EXPECT_THAT(refusal([&] { add(u[I.range(0, 9 + world.rank())], u); }),
                    HasSubstr("but the ranks 0 and 1 differ"));
      }
      EXPECT_TRUE(follows(local(add(u, whole)), [](Int i, Int j, Int k) { return 2 * noise(i, j, k); }));
    });
  }
}

TEST(Ranks, ShareOutTheNodeWithThoseOfOtherCommunicators) {
  const ScopedVariable rank("OMPI_COMM_WORLD_LOCAL_RANK", "5"), size("OMPI_COMM_WORLD_LOCAL_SIZE", "8");
  on_ranks({1}, [](const Communicator& world, Device) {
    EXPECT_EQ(std::pair(transport_of(world).rank_on_node, transport_of(world).ranks_on_node), std::pair(5, 8));
    EXPECT_EQ(world.device(), gpu_count() > 0 ? Device::gpu(5 % gpu_count()) : Device::cpu());
  });
}

TEST(DistributedCalls, CountAndReleaseTheirScratchMemory) {
  on_ranks({2}, [&](const Communicator& world, Device) {
    const Array u = distribute(tabulate(DType::f64, box, noisy), Decomposition(world, {box[2]}));
    const auto program = jit([](Field x) { return periodic(x, I)(I + 1); });
    (void)program(u);
    EXPECT_GE(program.scratch_bytes(), 2 * 65 * 8);
    if (world.rank() == 0) program.release_scratch();
    EXPECT_EQ(program.scratch_bytes() == 0, world.rank() == 0);
    EXPECT_TRUE(follows(local(program(u)), [](Int i, Int j, Int k) { return noise((i + 1) % 23, j, k); }));
  });
}

}  // namespace
}  // namespace squall::test
