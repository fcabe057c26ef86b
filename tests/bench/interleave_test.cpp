// Whole comparisons on a simulated machine, whose clock and noise are seeded.
#include "bench/interleave.hpp"

#include <random>

#include "bench/judge.hpp"
#include "squall/bench/suite.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

using bench::Record;
using bench::Status;
using bench::Verdict;

struct World {
  explicit World(unsigned seed) : random(seed) {}

  std::mt19937 random;
  std::normal_distribution<double> normal;
  double seconds = 0;
  /// How much times scatter from sample to sample and from process to process, and how often a neighbour stalls one.
  double scatter = 0.03, placement = 0.02, stalls = 0.3;
  /// The whole machine slows by this share a second.
  double drift = 0.02;
  std::string turns;
};

struct SimulatedCase {
  std::string name;
  double ms = 1;
  Status status = Status::verified;
  std::int64_t least_bytes = 0;
  std::string parameters{};
  int batch = 1;
  /// How much longer every fifth call takes.
  double hiccup_ms = 0;
};

class SimulatedSide : public bench::Side {
 public:
  SimulatedSide(World& world, char letter, std::vector<SimulatedCase> cases)
      : world_(world), letter_(letter), cases_(std::move(cases)) {}

  bench::Run describe(double) override {
    bench::Run run{.machine = {.device = device, .peak_gb_per_s = 100}};
    for (const SimulatedCase& own : cases_) run.cases.emplace_back().name = own.name;
    return run;
  }
  void restart() override { ++restarts; }
  Record prepare(std::size_t number, bool) override {
    own_ = cases_[number];
    if (own_.status == Status::skipped) throw bench::Skip("not here");
    if (own_.status == Status::failed) throw Error("it broke");
    own_.ms *= std::exp(world_.placement * world_.normal(world_.random));
    world_.seconds += 0.1;
    return {{.status = own_.status, .least_bytes = own_.least_bytes}, own_.parameters, {}, {bench::Fingerprint()}};
  }
  std::string output(std::size_t) override { return ""; }
  bench::Result warm_up() override { return {.batch = own_.batch}; }
  std::vector<double> take_turn(const bench::Pace& pace) override {
    if (turns_left-- == 0) throw Error("it crashed");
    batch = pace.batch;
    world_.turns += letter_;
    world_.seconds += 0.04;
    std::vector<double> samples(5);
    for (double& sample : samples) {
      sample = own_.ms * (1 + world_.drift * world_.seconds) * std::exp(world_.scatter * world_.normal(world_.random));
      if (std::bernoulli_distribution(world_.stalls)(world_.random)) sample += 4;
    }
    samples[0] += own_.hiccup_ms;
    return samples;
  }
  void release() override {}

  std::string device = "simulated";
  int restarts = 0, batch = 0, turns_left = -1;

 private:
  World& world_;
  char letter_;
  std::vector<SimulatedCase> cases_;
  SimulatedCase own_;
};

bench::Outcome compare(World& world, bench::Side& base, bench::Side& head, bench::Options options = {},
                       const std::string& filter = "") {
  return interleave(base, head, {.filter = filter, .options = options, .now = [&] { return world.seconds; }});
}

bench::Outcome compare(World& world, const std::vector<SimulatedCase>& before, const std::vector<SimulatedCase>& after,
                       bench::Options options = {}) {
  SimulatedSide base(world, 'a', before), head(world, 'b', after);
  return compare(world, base, head, options);
}

std::vector<SimulatedCase> many(int count) {
  std::vector<SimulatedCase> cases(count);
  for (int n = 0; n < count; ++n) cases[n].name = std::to_string(n);
  return cases;
}

bool is_change(const bench::Comparison& own) {
  return own.verdict == Verdict::faster || own.verdict == Verdict::slower;
}

TEST(BenchInterleave, ABuildIsRarelyCalledDifferentFromItselfHoweverManyCasesItHas) {
  // The threshold is so low that only the interval protects. Uncorrected, two in three comparisons would be wrong.
  int false_verdicts = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    World world(seed);
    const auto outcome = compare(world, many(20), many(20), {.seconds = 3, .threshold = 1e-4, .confidence = 0.95});
    false_verdicts += std::ranges::any_of(outcome.cases, is_change) ? 1 : 0;
  }
  EXPECT_LE(false_verdicts, 6);
}

TEST(BenchInterleave, IntervalsHoldAsOftenAsTheySayThoughSamplingStopsWhenTight) {
  for (const double placement : {0.02, 0.035}) {
    int misses = 0;
    for (unsigned seed = 0; seed < 400; ++seed) {
      World world(seed);
      world.placement = placement;
      const bench::Comparison own = compare(world, many(1), many(1), {.seconds = 15, .confidence = 0.95}).cases[0];
      misses += own.low > 1 || own.high < 1 ? 1 : 0;
    }
    EXPECT_LE(misses, 20) << placement;
  }
}

TEST(BenchInterleave, FindsASlowdownOfSomeCalls) {
  World world(7);
  world.stalls = 0.02;
  const bench::Comparison own = compare(world, {{"a"}}, {{.name = "a", .hiccup_ms = 10}}).cases[0];
  EXPECT_TRUE(own.fails);
  EXPECT_NEAR(own.ratio, 2.8, 0.3);
  EXPECT_THAT(own.notes, ElementsAre(HasSubstr("the ratio is of means")));
}

TEST(BenchInterleave, TimeIsNotUpWhileEveryRoundIsSlower) {
  World world(8);
  world.placement = 0.1;
  std::vector<SimulatedCase> slower = many(20);
  for (SimulatedCase& own : slower) own.ms = 2;
  for (const auto& own : compare(world, many(20), slower, {.seconds = 0}).cases) EXPECT_TRUE(own.fails) << own.name;
}

TEST(BenchInterleave, FindsPlantedChangesAndFailsOnlyForASlowdown) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    World world(seed);
    const auto outcome = compare(world, {{"a"}, {"b"}, {"c"}}, {{"c", 0.9}, {"a", 1.1}, {"b"}});
    EXPECT_THAT(outcome.cases, ElementsAre(testing::Field(&bench::Comparison::verdict, Verdict::faster),
                                           testing::Field(&bench::Comparison::verdict, Verdict::slower),
                                           testing::Field(&bench::Comparison::verdict, Verdict::same)));
    EXPECT_NEAR(outcome.cases[1].ratio, 1.1, 0.045);
    EXPECT_TRUE(outcome.cases[1].fails && !outcome.cases[0].fails);
    EXPECT_EQ(exit_status(outcome, false), 1);
  }
  World world(0);
  EXPECT_EQ(exit_status(compare(world, {{"a"}}, {{"a", 1.1}}, {.threshold = 0.2}), false), 0);
}

TEST(BenchInterleave, StopsWhenTightOrWhenTimeIsUp) {
  World quiet(1), loud(1);
  quiet.scatter = quiet.placement = quiet.drift = 0.001, quiet.stalls = 0;
  SimulatedSide base(quiet, 'a', many(1)), head(quiet, 'b', many(1));
  EXPECT_EQ(compare(quiet, base, head).cases[0].verdict, Verdict::same);
  EXPECT_EQ(base.restarts, 5);
  EXPECT_EQ(head.restarts, 5);
  for (std::size_t n = 0; n < quiet.turns.size(); n += 4)
    EXPECT_THAT(quiet.turns.substr(n, 4), testing::AnyOf("abba", "baab"));
  EXPECT_THAT(quiet.turns, testing::AllOf(HasSubstr("abba"), HasSubstr("baab")));

  loud.placement = 0.4;
  const auto outcome = compare(loud, many(1), many(1), {.seconds = 8});
  EXPECT_EQ(outcome.cases[0].verdict, Verdict::too_noisy);
  EXPECT_NEAR(loud.seconds, 8.3, 0.31);
  EXPECT_EQ(exit_status(outcome, false), 0);
}

TEST(BenchInterleave, BothSidesUseOneBatch) {
  World world(2);
  SimulatedSide base(world, 'a', {{.name = "a", .batch = 4}}), head(world, 'b', {{.name = "a", .batch = 16}});
  EXPECT_EQ(compare(world, base, head).cases[0].base.batch, 16);
  EXPECT_EQ(base.batch, 16);
  EXPECT_EQ(head.batch, 16);
}

TEST(BenchInterleave, WhatCannotBeTrustedIsNeverCompared) {
  struct Pair {
    SimulatedCase base, head;
    std::string reason;
    int status;
  };
  const SimulatedCase good{"x"}, wrong{"x", 1, Status::wrong}, impossible{"x", 1, Status::verified, 1'000'000'000};
  for (const auto& [base, head, reason, status] : std::vector<Pair>{
           {wrong, good, "base wrong", 0},
           {good, wrong, "head wrong", 1},
           {impossible, good, "base impossible", 0},
           {good, impossible, "but the peak is 100", 1},
           {{"x", 1, Status::skipped}, good, "base skipped: not here", 0},
           {good, {"x", 1, Status::failed}, "head failed: it broke", 1},
           {{"y"}, good, "base skipped: it has no such case", 0},
           {good, {.name = "x", .parameters = "n = 2"}, "the workloads differ: the parameters are ''", 2}}) {
    World world(3);
    const auto outcome = compare(world, {base, {"other"}}, {head, {"other"}});
    EXPECT_EQ(outcome.cases[0].verdict, Verdict::not_compared) << reason;
    EXPECT_EQ(outcome.cases[0].ratio, 0);
    EXPECT_THAT(outcome.cases[0].reason, HasSubstr(reason));
    EXPECT_EQ(outcome.cases[1].verdict, Verdict::same);
    EXPECT_EQ(exit_status(outcome, false), status) << reason;
  }
  World world(3);
  EXPECT_EQ(exit_status(compare(world, {wrong}, {good}), false), 2);
}

TEST(BenchInterleave, ACrashInALaterRoundFailsItsCaseAlone) {
  World world(4);
  SimulatedSide base(world, 'a', many(2)), head(world, 'b', many(2));
  head.turns_left = 9;
  const auto outcome = compare(world, base, head);
  EXPECT_EQ(outcome.cases[0].reason, "head failed: it crashed");
  EXPECT_TRUE(outcome.cases[0].fails);
  EXPECT_EQ(outcome.cases[1].verdict, Verdict::same);
}

TEST(BenchInterleave, RefusesOtherDevicesAndBadOptions) {
  World world(5);
  SimulatedSide base(world, 'a', many(1)), head(world, 'b', many(1));
  EXPECT_THAT(message_of<ArgumentError>([&] { compare(world, base, head, {}, "z"); }), HasSubstr("no case has 'z'"));
  EXPECT_THAT(message_of<ArgumentError>([&] { compare(world, base, head, {.threshold = 5}); }),
              HasSubstr("0.05 for 5%, not 5"));
  EXPECT_THAT(message_of<ArgumentError>([&] { compare(world, base, head, {.confidence = 99}); }),
              HasSubstr("confidence"));
  EXPECT_THAT(message_of<ArgumentError>([&] { compare(world, base, head, {.seconds = NAN}); }), HasSubstr("seconds"));
  head.device = "another";
  EXPECT_THAT(message_of<ArgumentError>([&] { compare(world, base, head); }),
              HasSubstr("ran on simulated, and the head on another"));
  EXPECT_EQ(world.turns, "");
}

TEST(BenchSampling, GoesOnUntilTheIntervalIsTightOrTimeIsUp) {
  const auto seconds_for = [](double scatter) {
    World world(6);
    const auto take = [&] {
      world.seconds += 1.0 / 128;
      return std::vector{std::exp(scatter * world.normal(world.random))};
    };
    (void)bench::sample_until_tight(take, bench::resolve({}, false, false), [&] { return world.seconds; });
    return world.seconds;
  };
  EXPECT_NEAR(seconds_for(0.001), 0.2, 0.01);
  EXPECT_THAT(seconds_for(0.02), testing::AllOf(testing::Gt(0.3), testing::Lt(1.9)));
  EXPECT_EQ(seconds_for(0.5), 2);
}

TEST(BenchSampling, BatchesTinyCalls) {
  EXPECT_EQ(bench::batch_for(0.18, false), 1);
  EXPECT_EQ(bench::batch_for(0.006, false), 32);
  EXPECT_EQ(bench::batch_for(0.006, true), 8);
  EXPECT_EQ(bench::batch_for(0, false), 256);
}

}  // namespace
}  // namespace squall::test
