// A team of threads in one warp gives one result. In each step its threads reduce a tile each, and then combine those
// by shuffles. A team is one thread unless the axis is fastest in memory, so that a warp always reads neighbours.
#include "codegen/cuda.hpp"
#include "codegen/expressions.hpp"
#include "core/shape.hpp"

namespace squall::codegen {
namespace {

/// Leaves the tree over the steps from `begin` to `end` in the carry of the team's first thread.
void write_steps(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Fold& fold) {
  const std::vector<schedule::Store>& stores = kernel.phases.front().stores;
  const bool has_teams = kernel.order.front() == fold.axis;
  text.line("const index_t team = {}, step = team * {};",
            has_teams ? module.size("team", kernel.block[fold.axis]) : "1", kernel.tile[fold.axis]);
  for (std::size_t n = 0; n < stores.size(); ++n)
    text.line("Tree<{}, {}> tree{};", name_of(module.problem.graph.nodes[stores[n].node].dtype), fold.depth, n);
  text.line("#pragma unroll 1");
  text.open("for (index_t first = begin; first < end; first += step)");
  text.line("const index_t {} = first + member * {};", module.variable(fold.axis), kernel.tile[fold.axis]);
  write_cuda_tile(module, text, kernel);
  for (std::size_t n = 0; n < stores.size(); ++n) {
    if (has_teams) text.line("carry{0} = reduce_team(carry{0}, team, combine{0});", n);
    text.line("tree{0}.push(carry{0}, first >> (31 - __clz(step)), combine{0});", n);
  }
  text.close();
  text.line("if (member != 0) return;");
  for (std::size_t n = 0; n < stores.size(); ++n) text.line("carry{0} = tree{0}.total(combine{0});", n);
}

}  // namespace

std::int64_t write_cuda_fold(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Fold& fold) {
  const schedule::Phase& phase = kernel.phases.front();
  const graph::Interval range = kernel.box[fold.axis];
  const std::string x = module.variable(fold.axis);

  std::vector<std::pair<std::string, std::int64_t>> digits{{"member", kernel.block[fold.axis]}};
  std::int64_t threads = digits.front().second;
  for (const int dim : kernel.order) {
    digits.emplace_back(fmt::format("place{}", dim), dim == fold.axis ? fold.results.size() : kernel.box[dim].size());
    threads *= digits.back().second;
  }
  text.line("const natural_t thread = natural_t(blockIdx.x) * {} + threadIdx.x;", kernel.threads);
  text.line("if (thread >= {}) return;", module.size("threads", threads));
  module.declare_digits(text, "thread", digits);
  for (const int dim : kernel.order) {
    if (dim != fold.axis)
      text.line("const index_t {} = place{}{};", module.variable(dim), dim,
                module.plus_size("origin", kernel.box[dim].begin));
  }

  text.line("const index_t span = {};", module.size("span", fold.span));
  text.line("const index_t start = place{} * span{};", fold.axis, module.plus_size("origin", kernel.origin[fold.axis]));
  text.line("const index_t begin = at_least(start, {});",
            module.size("first", core::round_down(range.begin, fold.step)));
  text.line("const index_t end = at_most(start + span, {});", module.end(fold.axis, range));
  for (std::size_t n = 0; n < phase.stores.size(); ++n) {
    const graph::Node& node = module.problem.graph.nodes[phase.stores[n].node];
    text.line("const auto combine{0} = {1}; {2} carry{0};", n, combiner(node), name_of(node.dtype));
  }
  kernel.fed.empty() ? write_steps(module, text, kernel, fold) : write_cuda_fed_steps(module, text, kernel);

  text.line("const index_t {} = place{}{};", x, fold.axis, module.plus_size("origin", fold.results.begin));
  const schedule::Code code = unroll_results(module.problem, module.plan, kernel, phase, single_point(kernel, phase));
  Expressions expressions(module, text, kernel, code);
  for (int value = 0; value < std::ssize(code.instructions); ++value) expressions.compute(value);
  for (const schedule::Write& write : code.writes) {
    const std::string element = expressions.indexing.address(write.buffer, write.at).element();
    text.line("{}{} = {};", expressions.indexing.guard(write), element, expressions.name(write.value));
  }
  return core::divide_up(threads, kernel.threads);
}

}  // namespace squall::codegen
