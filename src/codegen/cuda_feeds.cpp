// A warp reads a stretch of each feed into its registers, and then computes it a run at a time. A run is a tile.
#include "codegen/cuda.hpp"
#include "codegen/expressions.hpp"
#include "codegen/prelude.hpp"
#include "core/shape.hpp"
#include "schedule/unroll.hpp"

namespace squall::codegen {
namespace {

using core::FeedReader;
using schedule::Code;
using schedule::Kernel;

/// Beside this much arithmetic in a thread, a loop costs nothing, and saves most of the compile time.
constexpr int costly_runs = 1500;

void write_runs(Module& module, Text& text, const Kernel& kernel, const Code& code, bool is_interior,
                std::string_view after_run) {
  const int dim = kernel.order.front(), runs = module.plan.feed_rows / 32 / kernel.tile[dim];
  const bool may_end = !is_interior && !kernel.fold;
  text.line("#pragma unroll{}", is_interior && code.cost() * runs <= costly_runs ? "" : " 1");
  text.open("for (int run = 0; run < {}; ++run)", runs);
  text.line("const index_t {} = first + (run * 32 + int(threadIdx.x % 32)) * feed_run;", module.variable(dim));
  if (may_end) text.line("if ({} >= {}) break;", module.variable(dim), module.end(dim, kernel.box[dim]));
  write_cuda_code(module, text, kernel, code);
  text.append_lines(after_run);
  for (const int feed : kernel.fed) text.line("drop_run(fed{});", feed);
  text.close();
}

void declare_readers(Text& text, const Kernel& kernel) {
  for (const int feed : kernel.fed) text.line("Feed{0} feed{0};", feed);
}

/// Reads the warp's rows from `first` of each feed, and computes their tiles, with the lines `after_run` after each.
void write_stretch(Module& module, Text& text, const Kernel& kernel, std::string_view after_run) {
  for (const int feed : kernel.fed) {
    text.line("{} fed{}[{}];", stored_type(module.plan.buffers[feed].layout.dtype), feed, module.plan.feed_rows / 32);
    text.line("feed{0}.read({1}, first, fed{0});", feed, module.buffer(feed));
  }
  const schedule::Phase& phase = kernel.phases.front();
  const int dim = kernel.order.front(), last_run = module.plan.feed_rows - kernel.tile[dim];
  const Code interior = unroll_interior(module.problem, module.plan, kernel, phase);
  const graph::Interval valid = interior.indices.term(dim).values, range = kernel.box[dim];
  if (!module.plan.is_generic && valid.begin <= core::round_down(range.begin, module.plan.feed_rows) &&
      valid.end > core::round_down(range.end - 1, module.plan.feed_rows) + last_run)
    return write_runs(module, text, kernel, interior, true, after_run);
  const std::array ends{module.size("inner", valid.begin), module.size("inner", valid.end - last_run)};
  text.open("if (first >= {} && first < {})", ends[0], ends[1]);
  write_runs(module, text, kernel, interior, true, after_run);
  text.close();
  text.open("else");
  write_runs(module, text, kernel, unroll(module.problem, module.plan, kernel, phase, any_tile(kernel, phase)), false,
             after_run);
  text.close();
}

}  // namespace

std::string write_cuda_readers(const graph::Problem& problem, const schedule::Plan& plan) {
  std::map<int, const FeedReader*> readers;
  for (const Kernel& kernel : plan.kernels) {
    for (const int feed : kernel.fed) readers[feed] = &problem.feeds.at(feed);
  }
  if (readers.empty()) return "";
  std::string text = fmt::format("constexpr int feed_rows = {}, feed_run = {}, feed_warps = {};\n{}", plan.feed_rows,
                                 plan.feed_run, plan.feed_warps, prelude::feeds);
  std::set<std::string_view> libraries;
  for (const auto& [feed, reader] : readers) {
    if (libraries.insert(reader->library).second) text += reader->library;
    text += fmt::format("using Feed{} = {};\n", feed, reader->type);
  }
  return text;
}

std::int64_t write_cuda_fed_points(Module& module, Text& text, const Kernel& kernel) {
  const int dim = kernel.order.front();
  text.line("const index_t first = (index_t(blockIdx.x) * feed_warps + int(threadIdx.x / 32)) * {}{};",
            module.plan.feed_rows, module.plus_size("origin", kernel.origin[dim]));
  text.line("if (first >= {}) return;", module.end(dim, kernel.box[dim]));
  declare_readers(text, kernel);
  write_stretch(module, text, kernel, "");
  return kernel.blocks_along(dim);
}

/// Integers give the same result in any order, so each thread adds up its own. For reals, a lane keeps the tree over
/// one step, of which there are at most 32.
void write_cuda_fed_steps(Module& module, Text& text, const Kernel& kernel) {
  const std::vector<schedule::Store>& stores = kernel.phases.front().stores;
  std::string before_step, after_run, after_step;
  for (std::size_t n = 0; n < stores.size(); ++n) {
    const graph::Node& node = module.problem.graph.nodes[stores[n].node];
    text.line("{} own{} = {};", name_of(node.dtype), n, literal(graph::identity_of(node.op, node.dtype), node.dtype));
    if (!graph::is_real(node.dtype)) {
      after_run += fmt::format("own{0} = combine{0}(own{0}, carry{0});\n", n);
      continue;
    }
    before_step += fmt::format("{} runs{}[feed_rows / 32 / feed_run];\n", name_of(node.dtype), n);
    after_run += fmt::format("append(runs{0}, carry{0});\n", n);
    after_step += fmt::format(
        "carry{0} = reduce_runs(runs{0}, combine{0});\nif (member == natural_t(first) / feed_rows % 32) own{0} = "
        "carry{0};\n",
        n);
  }
  declare_readers(text, kernel);
  text.line("#pragma unroll 1");
  text.open("for (index_t first = begin; first < end; first += feed_rows)");
  text.append_lines(before_step);
  write_stretch(module, text, kernel, after_run);
  text.append_lines(after_step);
  text.close();
  for (std::size_t n = 0; n < stores.size(); ++n) text.line("carry{0} = reduce_team(own{0}, 32, combine{0});", n);
  text.line("if (member != 0) return;");
}

}  // namespace squall::codegen
