#include "codegen/module.hpp"

#include <cmath>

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

}  // namespace

void Text::add_line(std::string_view line) {
  text_.append(2 * static_cast<std::size_t>(depth_), ' ').append(line) += '\n';
}

void Text::close(int braces, std::string_view after) {
  for (; braces > 0; --braces) {
    --depth_;
    line("}}{}", after);
  }
}

Module::Module(std::string_view program_name, const graph::Problem& for_problem, const schedule::Plan& for_plan)
    : problem(for_problem), plan(for_plan), program_(harmless(program_name, "program")) {}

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
    case Buffer::Role::output: return fmt::format("out{}", buffer.place);
    case Buffer::Role::scratch: return fmt::format("scratch{}", number);
    default: return fmt::format("slot{}", buffer.place);
  }
}

std::string Module::pointer_type(const schedule::Kernel& kernel, int buffer) const {
  const bool is_read =
      std::ranges::any_of(kernel.phases, [&](const auto& phase) { return phase.reads.contains(buffer); });
  return fmt::format("{}{}*{}", is_read ? "const " : "", stored_type(plan.buffers[buffer].layout.dtype),
                     plan.buffers[buffer].is_aliased ? "" : " __restrict__");
}

std::string Module::number(graph::NodeId id) {
  numbers_.insert(id);
  return fmt::format("number{}", id);
}

std::string Module::index(std::int64_t value) {
  reaches(4 * std::abs(static_cast<double>(value)));  // room for the sums and periods made of it
  return fmt::format("{}", value);
}

std::string Module::plus(std::int64_t value) {
  return value == 0 ? "" : fmt::format(" {} {}", value < 0 ? '-' : '+', index(std::abs(value)));
}

const Entry& Module::finish_kernel(const schedule::Kernel& kernel, std::int64_t work) {
  std::set<int> buffers;
  for (const schedule::Phase& phase : kernel.phases) {
    for (const int buffer : schedule::global_buffers(plan, phase)) buffers.insert(buffer);
  }
  if (kernel.columns && kernel.columns->scratch_buffer >= 0) buffers.insert(kernel.columns->scratch_buffer);
  entries_.push_back({fmt::format("squall_{}_kernel{}", program_, entries_.size()),
                      {buffers.begin(), buffers.end()},
                      {numbers_.begin(), numbers_.end()},
                      work});
  numbers_.clear();
  return entries_.back();
}

std::string_view stored_type(DType dtype) { return dtype == DType::boolean ? "byte" : name_of(dtype); }

std::string digit(std::string_view value, std::int64_t divisor, std::int64_t count, bool is_last) {
  if (count == 1) return "0";
  return fmt::format("{}{}{}", value, divisor == 1 ? "" : fmt::format(" / {}", divisor),
                     is_last ? "" : fmt::format(" % {}", count));
}

}  // namespace squall::codegen
