// Finds the columns that a solver failed in.
#include "core/fork.hpp"
#include "squall/column/solvers.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/reduce.hpp"
#include "squall/program/jit.hpp"

namespace squall::column {

Field is_singular(const State& solution, Dim dim) {
  Field found = false;
  for (const auto& [name, field] : solution) {
    const Field is_bad = ~isfinite(field);
    found = found | (field.has(dim) ? any(is_bad, dim) : is_bad);
  }
  return found;
}

std::vector<std::vector<Range>> find_singular(const std::map<std::string, Array>& solution, Dim dim) {
  if (solution.empty()) return {};
  const auto& program = core::made_once([] {
    return jit("find_singular", {"solution", "dim"}, [](const State& x, Dim along) { return is_singular(x, along); });
  });
  const Array marks = program(solution, dim);
  const std::vector<bool> is_marked = marks.to_vector<bool>();
  std::vector<std::vector<Range>> columns;
  for (std::int64_t position = 0; position < std::ssize(is_marked); ++position) {
    if (!is_marked[position]) continue;
    std::vector<Range>& column = columns.emplace_back();
    std::int64_t stride = marks.size();
    for (const Range& range : marks.ranges()) {
      stride /= range.size();
      const std::int64_t index = range.begin + position / stride % range.size();
      column.push_back(range.dim.range(index, index + 1));
    }
  }
  return columns;
}

}  // namespace squall::column
