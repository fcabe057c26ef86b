#include "codegen/module.hpp"

#include <cmath>
#include <utility>

#include "schedule/memory.hpp"
#include "schedule/shapes.hpp"

namespace squall::codegen {
namespace {

using schedule::Buffer;

/// What is safe of a user's name: a few lower-case letters and digits, a letter first. Callers always add a prefix or
/// suffix with a number, so the result is unique and never a keyword.
std::string harmless(std::string_view name, std::string_view fallback) {
  std::string kept;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z') kept += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9' && !kept.empty())) kept += c;
  }
  return kept.empty() ? std::string(fallback) : kept.substr(0, 32);
}

/// People look for it in a profiler, so its words stay apart.
std::string harmless_words(std::string_view name) {
  std::string kept;
  for (const char c : name.substr(0, 64)) {
    const bool is_plain = (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (is_plain || (!kept.empty() && kept.back() != '_')) kept += is_plain ? c : '_';
  }
  if (kept.ends_with('_')) kept.pop_back();
  return kept.empty() ? "program" : kept;
}

}  // namespace

void Text::add_line(std::string_view line) {
  text_.append(2 * static_cast<std::size_t>(depth_), ' ').append(line) += '\n';
}

void Text::append_lines(std::string_view lines) {
  for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1))
    add_line(lines.substr(0, end));
}

void Text::close(int braces, std::string_view after) {
  for (; braces > 0; --braces) {
    --depth_;
    line("}}{}", after);
  }
}

Module::Module(std::string_view program_name, const graph::Problem& for_problem, const schedule::Plan& for_plan,
               bool for_gpu)
    : problem(for_problem), plan(for_plan), is_gpu(for_gpu), program_(harmless_words(program_name)) {}

std::string Module::variable(int dim) const {
  return fmt::format("{}_{}", harmless(problem.graph.dims[dim].name(), "dim"), dim);
}

std::string Module::buffer(int number) const {
  const Buffer& buffer = plan.buffers[number];
  switch (buffer.role) {
    case Buffer::Role::argument: {
      const std::string name = harmless(problem.graph.parameters[number].name, "");
      return fmt::format("in{}{}{}", number, name.empty() ? "" : "_", name);
    }
    case Buffer::Role::output: return fmt::format("out{}", number - problem.arguments.size());
    case Buffer::Role::scratch: return fmt::format("scratch{}", number);
    default: return fmt::format("slot{}", buffer.place);
  }
}

std::string Module::number(graph::NodeId id) {
  needs_.numbers.insert(id);
  return fmt::format("number{}", id);
}

std::string Module::index(std::int64_t value) {
  reaches(4 * std::abs(static_cast<double>(value)));  // room for the sums and periods made of it
  return fmt::format("{}", value);
}

std::string Module::plus(std::int64_t value) {
  return value == 0 ? "" : fmt::format(" {} {}", value < 0 ? '-' : '+', index(std::abs(value)));
}

std::string Module::add_size(std::string_view kind, std::int64_t value) {
  return needs_.sizes.emplace_back(fmt::format("{}_at{}", kind, needs_.sizes.size()), value).first;
}

std::string Module::size(std::string_view kind, std::int64_t value) {
  const std::string digits = index(value);
  return plan.is_generic ? add_size(kind, value) : digits;
}

std::string Module::plus_size(std::string_view kind, std::int64_t value) {
  return plan.is_generic ? " + " + size(kind, value) : plus(value);
}

std::string Module::bound(int dim, graph::Interval range, bool is_end) {
  std::string& name = needs_.bounds[{dim, range, is_end}];
  if (name.empty() || plan.is_wary) name = is_end ? size("end", range.end) : size("begin", range.begin);
  return name;
}

Stride Module::stride(int buffer, int dim) {
  const graph::Layout& layout = plan.buffers[buffer].layout;
  const std::int64_t value = layout.strides[dim];
  // The parts of complex numbers are two apart.
  const bool is_unit = (value == 1 || value == 2) && fastest_first(plan, layout).front() == dim;
  if (!plan.is_generic || is_unit) return {value, std::to_string(value)};
  std::vector<std::int64_t> key = layout.strides;
  key.insert(key.end(), {dim, plan.shares_strides ? 0 : buffer});
  // Padding makes the strides of scratch buffers equal for some shapes only, unless their sizes are.
  if (plan.buffers[buffer].role == Buffer::Role::scratch) {
    for (const int other : layout.dims) key.push_back(layout.box[other].size());
  }
  std::string& name = needs_.strides[key];
  if (name.empty()) name = size("stride", value);
  return {std::nullopt, name};
}

std::int64_t Module::declare_digits(Text& text, std::string_view number,
                                    const std::vector<std::pair<std::string, std::int64_t>>& digits) {
  std::int64_t product = 1;
  std::string rest(number);
  for (const auto& digit : digits) {
    const auto& [name, base] = digit;
    product *= base;
    if (&digit == &digits.back() || (base == 1 && !plan.is_generic)) {
      text.line("const index_t {} = {};", name, &digit == &digits.back() && (base > 1 || plan.is_generic) ? rest : "0");
      continue;
    }
    const std::string divisor = size("count", base);
    std::string quotient = fmt::format("{} / {}", rest, divisor);
    if (plan.is_generic && is_gpu) {
      // Granlund and Montgomery's division by an invariant integer, which only kernels with 32-bit indices use.
      const auto small = static_cast<std::uint64_t>(std::min<std::int64_t>(base, INT32_MAX));
      const auto shift = static_cast<std::int64_t>(std::bit_width(small - 1));
      const auto factor = static_cast<std::int64_t>((((std::uint64_t{1} << shift) - small) << 32) / small + 1);
      const std::array parts{rest, divisor, add_size("factor", factor), add_size("shift", shift)};
      quotient = fmt::format("divide({})", fmt::join(parts, ", "));
    }
    text.line("const natural_t above_{0} = {1}; const index_t {0} = {2} - above_{0} * {3};", name, quotient, rest,
              divisor);
    rest = "above_" + name;
  }
  return product;
}

Module::Signature Module::finish_kernel(const schedule::Kernel& kernel, std::int64_t work) {
  std::set<int> buffers;
  for (const schedule::Phase& phase : kernel.phases) {
    for (const int number : schedule::global_buffers(plan, phase)) buffers.insert(number);
  }
  if (kernel.columns && kernel.columns->scratch_buffer >= 0) buffers.insert(kernel.columns->scratch_buffer);
  Entry entry{.name = fmt::format("squall_{}_kernel{}", program_, entries_.size()), .work = work};
  Signature signature{entry.name, {}};
  for (const int number : buffers) {
    const graph::Layout& layout = plan.buffers[number].layout;
    std::uint64_t bias = 0;  // may wrap, as the kernel's own sum then does
    for (const int dim : plan.is_generic ? layout.dims : graph::DimSet()) {
      bias -= static_cast<std::uint64_t>(layout.box[dim].begin) * layout.strides[dim] * size_of(layout.dtype);
    }
    entry.pointers.push_back({number, static_cast<std::int64_t>(bias)});
    const bool is_read =
        std::ranges::any_of(kernel.phases, [&](const auto& phase) { return phase.reads.contains(number); });
    signature.parameters.push_back({fmt::format("{}{}*", is_read ? "const " : "", stored_type(layout.dtype)),
                                    plan.buffers[number].is_aliased ? "" : " __restrict__", buffer(number)});
  }
  const Needs needs = std::exchange(needs_, {});
  for (const graph::NodeId id : needs.numbers) {
    entry.numbers.push_back(id);
    signature.parameters.push_back(
        {std::string(name_of(problem.graph.nodes[id].dtype)), " const", fmt::format("number{}", id)});
  }
  for (const auto& [name, value] : needs.sizes) {
    entry.sizes.push_back(value);
    signature.parameters.push_back({"index_t", " const", name});
  }
  entries_.push_back(std::move(entry));
  return signature;
}

Source Module::finish(const std::string& prelude, const Text& kernels, std::vector<std::size_t> starts) {
  for (std::size_t& start : starts) start += prelude.size();
  return {prelude + kernels.str(), std::move(entries_), std::move(starts)};
}

std::string_view stored_type(DType dtype) { return dtype == DType::boolean ? "truth" : name_of(dtype); }

}  // namespace squall::codegen
