// A team of threads in one warp gives one result. In each step its threads reduce a tile each, and then combine those
// by shuffles. A team is one thread unless the axis is fastest in memory, so that a warp always reads neighbours.
#include "codegen/cuda.hpp"
#include "codegen/expressions.hpp"
#include "core/shape.hpp"

namespace squall::codegen {
namespace {

/// Integers give the same result in any order, so a thread that has many of a feed's keeps them to itself until the
/// end.
bool is_kept(const schedule::Kernel& kernel, const graph::Node& reduction) {
  return !kernel.fed.empty() && !graph::is_real(reduction.dtype);
}

/// Leaves the tree over a step of reals in the first thread's carry.
void write_fed_step(Module& module, Text& text, const schedule::Kernel& kernel) {
  const std::vector<schedule::Store>& stores = kernel.phases.front().stores;
  std::string after_run, after_all;
  for (std::size_t n = 0; n < stores.size(); ++n) {
    const graph::Node& node = module.problem.graph.nodes[stores[n].node];
    if (is_kept(kernel, node)) {
      after_run += fmt::format("own{0} = combine{0}(own{0}, carry{0});\n", n);
      continue;
    }
    text.line("{} runs{}[feed_rows / 32 / feed_run];", name_of(node.dtype), n);
    after_run += fmt::format("append(runs{0}, carry{0});\n", n);
    after_all += fmt::format("carry{0} = reduce_runs(runs{0}, combine{0});\n", n);
  }
  write_cuda_stretch(module, text, kernel, after_run);
  text.append_lines(after_all);
}

}  // namespace

std::int64_t write_cuda_fold(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Fold& fold) {
  const schedule::Phase& phase = kernel.phases.front();
  const graph::Interval range = kernel.box[fold.axis];
  const std::string x = module.variable(fold.axis);
  const bool has_teams = kernel.order.front() == fold.axis;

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

  text.line("const index_t team = {}, step = team * {};",
            !kernel.fed.empty() ? "32"
            : has_teams         ? module.size("team", kernel.block[fold.axis])
                                : "1",
            fold.step / kernel.block[fold.axis]);
  text.line("const index_t span = {};", module.size("span", fold.span));
  text.line("const index_t start = place{} * span{};", fold.axis, module.plus_size("origin", kernel.origin[fold.axis]));
  text.line("const index_t begin = at_least(start, {});",
            module.size("first", core::round_down(range.begin, fold.step)));
  text.line("const index_t end = at_most(start + span, {});", module.end(fold.axis, range));
  const auto each_store = [&](auto write) {
    for (std::size_t n = 0; n < phase.stores.size(); ++n) write(n, module.problem.graph.nodes[phase.stores[n].node]);
  };
  each_store([&](std::size_t n, const graph::Node& node) {
    text.line("const auto combine{} = {};", n, combiner(node));
    if (!is_kept(kernel, node))
      return text.line("Tree<{1}, {2}> tree{0}; {1} carry{0};", n, name_of(node.dtype), fold.depth);
    text.line("{1} own{0} = {2}, carry{0};", n, name_of(node.dtype),
              literal(graph::identity_of(node.op, node.dtype), node.dtype));
  });
  declare_cuda_readers(text, kernel);
  text.line("#pragma unroll 1");
  text.open("for (index_t first = begin; first < end; first += step)");
  if (kernel.fed.empty()) {
    text.line("const index_t {} = first + member * {};", x, kernel.tile[fold.axis]);
    write_cuda_tile(module, text, kernel);
  } else {
    write_fed_step(module, text, kernel);
  }
  each_store([&](std::size_t n, const graph::Node& node) {
    if (has_teams && kernel.fed.empty()) text.line("carry{0} = reduce_team(carry{0}, team, combine{0});", n);
    if (!is_kept(kernel, node)) text.line("tree{0}.push(carry{0}, first >> (31 - __clz(step)), combine{0});", n);
  });
  text.close();

  each_store([&](std::size_t n, const graph::Node& node) {
    if (is_kept(kernel, node)) text.line("carry{0} = reduce_team(own{0}, team, combine{0});", n);
  });
  text.line("if (member != 0) return;");
  each_store([&](std::size_t n, const graph::Node& node) {
    if (!is_kept(kernel, node)) text.line("carry{0} = tree{0}.total(combine{0});", n);
  });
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
