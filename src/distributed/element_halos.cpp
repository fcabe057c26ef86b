// No rank knows who owns all elements. The rank `number % size` is told who owns that number, and answers who asks.
#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "core/dtypes.hpp"
#include "core/memory.hpp"
#include "core/shape.hpp"
#include "distributed/halos.hpp"
#include "graph/op.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {
namespace {

/// A rank, and an index of its arrays.
struct Home {
  std::int64_t rank, index;
};

void check_ranges(const std::vector<Array>& arrays, const Array& numbers, const Range& own) {
  if (!core::is_assigned(numbers) || numbers.rank() != 1 || !numbers.has(own.dim) ||
      !core::is_integer(numbers.dtype())) {
    throw ArgumentError(fmt::format("the numbers must be an array of integers on {} alone", own.dim.name()));
  }
  const Range all = numbers.range(own.dim);
  if (own.begin < all.begin || own.end > all.end || own.end < own.begin) {
    throw RangeError(fmt::format("the own range is {}, but the numbers cover {}", core::describe(own.begin, own.end),
                                 core::describe(all.begin, all.end)));
  }
  for (std::size_t n = 0; n < arrays.size(); ++n) {
    if (arrays[n].has(own.dim) && arrays[n].range(own.dim) == all) continue;
    throw RangeError(fmt::format("array {} lies on {}, but the numbers on {}", n + 1,
                                 core::describe(arrays[n].ranges()), core::describe(numbers.ranges())));
  }
}

std::vector<std::int64_t> read_numbers(const Array& numbers) {
  return graph::with_type(numbers.dtype(), [&]<class T>(T) {
    std::vector<std::int64_t> values;
    for (const T number : numbers.to_vector<T>()) values.push_back(graph::to_value(number));
    return values;
  });
}

/// Answers each rank's questions in their order. Throws on all ranks if an element has two owners, or none.
std::vector<Letter> answer(Transport& transport, std::vector<Letter> owned, std::vector<Letter> asked, Dim dim) {
  std::string fault;
  std::unordered_map<std::int64_t, Home> homes;
  for (int rank = 0; rank < transport.size; ++rank) {
    while (!owned[rank].is_read()) {
      const std::int64_t number = owned[rank].number();
      const auto [entry, is_new] = homes.try_emplace(number, Home{rank, owned[rank].number()});
      if (!is_new)
        fault = fmt::format("{} {} is owned by rank {}, and again by rank {}", dim.name(), number, entry->second.rank,
                            rank);
    }
  }
  std::vector<Letter> answers(transport.size);
  for (int rank = 0; rank < transport.size && fault.empty(); ++rank) {
    for (const std::int64_t number : asked[rank].words) {
      const auto home = homes.find(number);
      if (home == homes.end()) {
        fault = fmt::format("rank {} has {} {} in its halo, but no rank owns it", rank, dim.name(), number);
        break;
      }
      answers[rank].write(home->second.rank), answers[rank].write(home->second.index);
    }
  }
  Letter report;
  report.write(fault);
  for (Letter& letter : collect(transport, report)) {
    if (const std::string text = letter.text(); !text.empty()) throw ArgumentError(text);
  }
  return trade(transport, std::move(answers));
}

}  // namespace

Halos find_element_halos(Transport& transport, const std::vector<Array>& arrays, const Array& numbers,
                         const Range& own) {
  check_ranges(arrays, numbers, own);
  Letter others;
  for (const Array& array : arrays) {
    for (const Range& range : array.ranges()) others.write(range.dim == own.dim ? Range{own.dim} : range);
  }
  require_agreement(transport, others, "ranges along the dimensions that are not split");

  const Range all = numbers.range(own.dim);
  const std::vector<std::int64_t> global = read_numbers(numbers);
  const auto is_own = [&](std::int64_t index) { return own.begin <= index && index < own.end; };
  const auto keeper_of = [&](std::int64_t index) { return core::modulo(global[index - all.begin], transport.size); };
  std::vector<Letter> owned(transport.size), asked(transport.size);
  for (std::int64_t index = all.begin; index < all.end; ++index) {
    (is_own(index) ? owned : asked)[keeper_of(index)].write(global[index - all.begin]);
    if (is_own(index)) owned[keeper_of(index)].write(index);
  }
  owned = trade(transport, std::move(owned));
  asked = trade(transport, std::move(asked));
  std::vector<Letter> answers = answer(transport, std::move(owned), std::move(asked), own.dim);

  // By rank, maps from its indices to those here. An element that is in the halo again goes into the next map.
  using Copies = std::map<std::int64_t, std::int64_t>;
  std::map<int, std::vector<Copies>> copies;
  for (std::int64_t index = all.begin; index < all.end; ++index) {
    if (is_own(index)) continue;
    Letter& letter = answers[keeper_of(index)];
    const Home home{letter.number(), letter.number()};
    std::vector<Copies>& maps = copies[static_cast<int>(home.rank)];
    const auto free = std::ranges::find_if(maps, [&](const Copies& map) { return !map.contains(home.index); });
    (free != maps.end() ? *free : maps.emplace_back()).emplace(home.index, index);
  }
  Halos halos;
  for (auto& [rank, maps] : copies) {
    for (Copies& map : maps) {
      std::vector<Interval> runs;
      for (const auto& [there, here] : map) runs.push_back({there, there + 1});
      const Indices wanted(std::move(runs));
      const auto index = [kept = std::make_shared<Copies>(std::move(map))](std::int64_t there) {
        return kept->at(there);
      };
      for (int n = 0; n < std::ssize(arrays); ++n) {
        if (arrays[n].size() == 0) continue;
        Selection selection = Selection::of(arrays[n]);
        std::ranges::find(selection.sides, own.dim, &Selection::Side::dim)->indices = wanted;
        halos.wishes.push_back({rank, n, std::move(selection)});
        halos.translations.push_back({{own.dim, index, false}});
      }
    }
  }
  return halos;
}

}  // namespace squall::distributed
