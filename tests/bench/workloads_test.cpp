#include <nlohmann/json.hpp>

#include "mesh/cases.hpp"
#include "support/support.hpp"
#include "workload.hpp"

namespace squall::test {
namespace {

using bench::Storage;

SQUALL_TEST_ON_EACH_BACKEND(Workloads);

void expect_all_agree(Device device, Storage storage, DType dtype) {
  for (const bench::Workload& workload : bench::workloads()) {
    const bench::Case test{workload.name, &workload, {43, 11, 23, storage}, dtype};
    const bench::Arrays inputs = make_inputs(test);
    const bench::Placed placed(test, inputs, device);
    workload.make_runner().run(placed.outputs, placed.inputs);
    EXPECT_TRUE(bench::agrees(placed.outputs, compute_reference(test, inputs), workload.is_exact)) << workload.name;
  }
}

TEST_P(Workloads, AgreeWithPlainLoopsInF32) { expect_all_agree(device, Storage::aligned, DType::f32); }

TEST_P(Workloads, AgreeWithPlainLoopsInF64WithLevelsFastest) {
  expect_all_agree(device, Storage::levels_fastest, DType::f64);
}

TEST_P(Workloads, OnMeshesAgreeWithPlainLoops) {
  for (bench::MeshCase test : bench::mesh_cases()) {
    if ((test.dtype == DType::f64) != test.has_levels_fastest || !test.choices.empty()) continue;
    test.size = test.program == bench::MeshCase::Program::nabla ? 13 : 3;
    test.levels = 10;
    const bench::MeshWork work(test, device);
    EXPECT_FALSE(work.agrees(work.output)) << test.name;
    work.make_runner().run({work.output}, work.placed);
    EXPECT_TRUE(work.agrees(work.output)) << test.name;
  }
}

TEST(BenchmarkCheck, NoticesOneWrongOrUnwrittenPoint) {
  const bench::Case test{"hdiff", &bench::workloads().front(), {7, 5, 3, Storage::dense}, DType::f64};
  const bench::Arrays inputs = make_inputs(test);
  const bench::Arrays reference = compute_reference(test, inputs), results = compute_reference(test, inputs);
  EXPECT_TRUE(bench::agrees(results, reference));
  results[0].at<double>({2, 4, 6}) += 1e-10;
  EXPECT_FALSE(bench::agrees(results, reference));
  results[0].at<double>({2, 4, 6}) = std::nan("");
  EXPECT_FALSE(bench::agrees(results, reference));
}

TEST(Command, InfoReportsWhatTheLibrarySees) {
  const auto [succeeded, output] = run_tool("squall", {"info", "--json"});
  ASSERT_TRUE(succeeded) << output;
  const auto report = nlohmann::json::parse(output);
  EXPECT_EQ(report["version"], version());
  EXPECT_EQ(report["gpus"].size(), gpu_count());
  EXPECT_EQ(report.contains("why_no_gpu"), gpu_count() == 0);
}

TEST(Command, BenchListsTheCasesThatMatch) {
  EXPECT_EQ(run_tool("squall", {"bench", "vadv/", "--list"}).output, "stencil/vadv/f32\nstencil/vadv/f64\n");
}

TEST(Command, BenchRefusesAnUnknownCaseOrDevice) {
  const Outcome unknown = run_tool("squall", {"bench", "nonesuch"});
  EXPECT_FALSE(unknown.succeeded);
  EXPECT_THAT(unknown.output, HasSubstr("no case has 'nonesuch' in its name"));
  EXPECT_THAT(run_tool("squall", {"bench", "--device", "gpu:99"}).output, HasSubstr("cannot use gpu:99"));
}

}  // namespace
}  // namespace squall::test
