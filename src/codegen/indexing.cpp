#include "codegen/indexing.hpp"

#include <cmath>

#include "graph/edge_rules.hpp"

namespace squall::codegen {

using graph::Edge;
using graph::Interval;
using schedule::Index;
using schedule::Point;
using schedule::Term;

void Indexing::close_scope() {
  declared_ = std::move(outer_.back());
  outer_.pop_back();
}

void Indexing::open_lane(int dim) {
  open_scope();
  declared_.lane_dim = dim;
}

std::string Indexing::index(Index index) {
  return index.term == Index::no_term ? module_.index(index.offset) : term(index.term) + module_.plus(index.offset);
}

std::string Indexing::term_name(int number) const {
  const Term& named = code_.indices.term(number);
  if (!named.is_variable()) return fmt::format("at{}", number);
  return declared_.lane_dim == named.dim ? fmt::format("({} + n)", module_.variable(named.dim))
                                         : module_.variable(named.dim);
}

std::string Indexing::term(int number) {
  std::vector<int> missing;  // a chain of edge rules may be deeper than the call stack
  for (int next = number;
       next != Index::no_term && !code_.indices.term(next).is_variable() && declared_.terms.insert(next).second;
       next = code_.indices.term(next).inner.term) {
    missing.push_back(next);
  }
  for (auto next = missing.rbegin(); next != missing.rend(); ++next) {
    text_.line("const index_t {} = {};", term_name(*next), define_term(code_.indices.term(*next)));
  }
  return term_name(number);
}

std::string Indexing::define_term(const Term& term) {
  const Interval range = term.range;
  const std::string begin = module_.begin(term.dim, range), end = module_.end(term.dim, range);
  if (!term.is_edge_rule()) {
    return fmt::format("clamp_value({}{}, {}, {})", values_[term.source],
                       declared_.lane_dim ? "[n]"
                       : module_.is_gpu   ? ""
                                          : "[0]",
                       begin, end);
  }
  const Interval values = module_.plan.is_generic ? Interval{} : code_.indices.values(term.inner);
  std::string moved = term_name(term.inner.term) + module_.plus(term.inner.offset);
  if (term.edge == Edge::clamp) {
    if (values.begin < range.begin) moved = fmt::format("at_least({}, {})", moved, begin);
    return values.end > range.end ? fmt::format("at_most({}, {} - 1)", moved, end) : moved;
  }
  if (term.edge != Edge::periodic)
    return fmt::format("reflect({}, {}, {}, {})", moved, begin, end, term.edge == Edge::mirror_cell);
  const bool is_near = Interval{range.begin - range.size(), range.end + range.size()}.contains(values);
  return fmt::format("{}({}, {}, {})", is_near ? "wrap_once" : "wrap", moved, begin, end);
}

std::string Indexing::inside(Index at, Interval range) {
  const std::string value = index(at);
  const int dim = code_.indices.term(at.term).dim;
  if (range.size() == 1 && !module_.plan.is_generic) return fmt::format("{} == {}", value, module_.begin(dim, range));
  const Interval values = module_.plan.is_generic ? Interval{} : code_.indices.values(at);
  std::vector<std::string> tests;
  if (values.begin < range.begin) tests.push_back(fmt::format("{} >= {}", value, module_.begin(dim, range)));
  if (values.end > range.end) tests.push_back(fmt::format("{} < {}", value, module_.end(dim, range)));
  return tests.empty() ? "true" : fmt::format("{}", fmt::join(tests, " && "));
}

std::string Indexing::guard(const schedule::Write& write, std::string_view also) {
  std::vector<std::string> tests;
  if (!also.empty()) tests.emplace_back(also);
  for (const auto& [at, range] : write.conditions) tests.push_back(inside(at, range));
  return tests.empty() ? "" : fmt::format("if ({}) ", fmt::join(tests, " && "));
}

std::string Indexing::declare(std::string_view type, std::string_view prefix, const std::string& expression) {
  const auto [entry, is_new] =
      declared_.names.try_emplace(expression, fmt::format("{}{}", prefix, declared_.names.size()));
  if (is_new) text_.line("{} {} = {};", type, entry->second, expression);
  return entry->second;
}

Indexing::Address Indexing::address(int buffer, const Point& at) {
  if (kernel_.is_fed(buffer)) return {fmt::format("fed{}", buffer), at[kernel_.order.front()].offset};
  if (kernel_.has_patch(buffer)) return patch_address(buffer, at);
  if (kernel_.is_turned(buffer)) {
    return {fmt::format("turned{}", buffer),
            at[kernel_.order[0]].offset * kernel_.turned_pitch() + at[kernel_.order[1]].offset};
  }
  return address_in_memory(buffer, at);
}

Indexing::Address Indexing::address_in_memory(int buffer, const Point& at) {
  if (!module_.plan.is_generic) return known_address(buffer, at);
  return module_.plan.buffers[buffer].role == schedule::Buffer::Role::local ? local_address(buffer, at)
                                                                            : generic_address(buffer, at);
}

Indexing::Address Indexing::known_address(int buffer, const Point& at) {
  const schedule::Buffer& memory = module_.plan.buffers[buffer];
  const graph::Layout& layout = memory.layout;
  const bool is_local = memory.role == schedule::Buffer::Role::local;
  std::vector<std::string> parts;
  if (is_local) parts.push_back(start_of_column(memory));
  std::int64_t offset = 0;
  double reach = 0;
  for (const int dim : layout.dims) {
    const std::int64_t stride = is_local ? kernel_.columns->level_stride(memory) : layout.strides[dim];
    const std::int64_t begin = is_local ? kernel_.columns->levels.begin : layout.box[dim].begin;
    if (stride == 0 || (!is_local && layout.box[dim].size() == 1)) continue;
    if (at[dim].term == Index::no_term) {
      offset += (at[dim].offset - begin) * stride;
      continue;
    }
    // A term that lies far from 0 is first brought near it, so that no product is larger than the buffer.
    const Interval values = code_.indices.term(at[dim].term).values;
    const std::int64_t base = std::abs(values.begin) > 64 ? values.begin : 0;
    offset += (at[dim].offset + base - begin) * stride;
    reach += static_cast<double>(values.size() + 64) * std::abs(static_cast<double>(stride));
    const std::string near = base == 0 ? term(at[dim].term) : "(" + index({at[dim].term, -base}) + ")";
    parts.push_back(stride == 1 ? near : fmt::format("{} * {}", near, stride));
  }
  module_.reaches(reach);
  if (parts.empty()) return {module_.buffer(buffer), offset};
  return {
      declare("auto* const", "p", fmt::format("{} + elements({})", module_.buffer(buffer), fmt::join(parts, " + "))),
      offset};
}

/// The pointer is that of index 0, so buffers with the same strides share one offset, whatever their ranges.
Indexing::Address Indexing::generic_address(int buffer, const Point& at) {
  const graph::Layout& layout = module_.plan.buffers[buffer].layout;
  std::vector<std::string> parts;
  std::string rows;
  std::int64_t offset = 0;
  double reach = 0;
  for (const int dim : layout.dims) {
    const Stride stride = module_.stride(buffer, dim);
    const Interval range = layout.box[dim];
    reach += static_cast<double>(std::abs(range.begin) + range.size() + 2 * std::abs(at[dim].offset)) *
             std::abs(static_cast<double>(layout.strides[dim]));
    if (at[dim].term != Index::no_term) {
      parts.push_back(stride.known == 1 ? term(at[dim].term) : fmt::format("{} * {}", term(at[dim].term), stride.text));
    }
    if (stride.known) {
      offset += at[dim].offset * *stride.known;
    } else if (at[dim].offset != 0) {
      rows += fmt::format("{} * {}", module_.plus(at[dim].offset), stride.text);
    }
  }
  module_.reaches(reach);
  if (parts.empty() && rows.empty()) return {module_.buffer(buffer), offset};
  const std::string shared =
      declare("const index_t", "offset", parts.empty() ? "0" : fmt::format("{}", fmt::join(parts, " + ")));
  return {declare("auto* const", "p", fmt::format("{} + elements({}{})", module_.buffer(buffer), shared, rows)),
          offset};
}

Indexing::Address Indexing::local_address(int buffer, const Point& at) {
  const schedule::Columns& columns = kernel_.columns.value();
  const std::string level = index(at[columns.axis]);
  const std::string begin = module_.begin(columns.axis, columns.levels);
  module_.reaches(static_cast<double>(columns.levels.size() + 1) * columns.pitch);
  const schedule::Buffer& local = module_.plan.buffers[buffer];
  const std::string stride = module_.is_gpu || local.is_profile ? std::to_string(columns.level_stride(local)) : "pitch";
  return {declare("auto* const", "p",
                  fmt::format("{} + elements({} + ({} - {}) * {})", module_.buffer(buffer), start_of_column(local),
                              level, begin, stride)),
          0};
}

Indexing::Address Indexing::patch_address(int buffer, const Point& at) {
  const schedule::Columns& columns = kernel_.columns.value();
  const std::string level = index(at[columns.axis]);
  const std::string begin = module_.begin(columns.axis, module_.plan.buffers[buffer].layout.box[columns.axis]);
  const std::string pitch = module_.plan.is_generic ? "pitch" : std::to_string(columns.pitch);
  return {declare("auto* const", "p",
                  fmt::format("patch{} + {} + ({} - {}) * {}", buffer, start_of_column({}), level, begin, pitch)),
          0};
}

std::string Indexing::start_of_column(const schedule::Buffer& local) const {
  const std::string_view lane = declared_.lane_dim ? "lane + n" : "lane";
  const int stride = kernel_.columns.value().column_stride(local);
  return stride == 1 ? std::string(lane) : fmt::format("({}) * {}", lane, stride);
}

}  // namespace squall::codegen
