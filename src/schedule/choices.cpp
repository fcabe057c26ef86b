#include "schedule/choices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "squall/core/error.hpp"

namespace squall::schedule {
namespace {

void for_each_choice(auto& choices, auto visit) {
  visit("tile", choices.tile);
  visit("block", choices.block);
  visit("max_redundancy", choices.max_redundancy);
  visit("staged", choices.staged);
  visit("keep_inputs", choices.keep_inputs);
  visit("locals_in_scratch", choices.locals_in_scratch);
  visit("stream_stores", choices.stream_stores);
  visit("columns", choices.columns);
  visit("warps", choices.warps);
  visit("sweep_chunk", choices.sweep_chunk);
  visit("sweep_depth", choices.sweep_depth);
  visit("map_words", choices.map_words);
  visit("heavy", choices.heavy);
  visit("profiles", choices.profiles);
  visit("levels_adjacent", choices.levels_adjacent);
  visit("slot_cost", choices.slot_cost);
  visit("split_cost", choices.split_cost);
  visit("sweeps_abreast", choices.sweeps_abreast);
  visit("reload_cost", choices.reload_cost);
  visit("map_chunk", choices.map_chunk);
  visit("lanes", choices.lanes);
  visit("fold_steps", choices.fold_steps);
  visit("max_work", choices.max_work);
  visit("march", choices.march);
  visit("registers", choices.registers);
  visit("read_feeds", choices.read_feeds);
  visit("long_feeds", choices.long_feeds);
  visit("generic", choices.generic);
  visit("wary", choices.wary);
  visit("share_strides", choices.share_strides);
}

std::vector<int> values_of(const std::vector<int>& choice) { return choice; }
std::vector<int> values_of(const auto& choice) {
  return choice ? std::vector{static_cast<int>(*choice)} : std::vector<int>();
}

void assign(std::vector<int>& choice, const std::vector<int>& values) { choice = values; }
template <class T>
void assign(std::optional<T>& choice, const std::vector<int>& values) {
  choice = static_cast<T>(values.front());
}

std::vector<std::string> each_of(std::string_view name, std::initializer_list<std::string_view> values) {
  std::vector<std::string> group;
  for (const std::string_view value : values) group.push_back(fmt::format("{}={}", name, value));
  return group;
}

}  // namespace

std::string describe(const Choices& choices) {
  std::vector<std::string> words;
  for_each_choice(choices, [&](std::string_view name, const auto& choice) {
    if (const std::vector<int> values = values_of(choice); !values.empty())
      words.push_back(fmt::format("{}={}", name, fmt::join(values, ",")));
  });
  return fmt::format("{}", fmt::join(words, " "));
}

Choices parse_choices(const std::string& text, Choices base) {
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    std::istringstream list(word.substr(word.find('=') + 1));
    std::vector<int> values;
    for (int value = 0; list >> value; list.ignore()) values.push_back(value);
    bool is_known = false;
    for_each_choice(base, [&](std::string_view name, auto& choice) {
      if (values.empty() || name != word.substr(0, word.find('='))) return;
      assign(choice, values);
      is_known = true;
    });
    if (!is_known) throw ArgumentError(fmt::format("unknown choice '{}'", word));
  }
  return base;
}

std::vector<std::vector<std::string>> choices_worth_trying(const Plan& plan, bool is_gpu) {
  std::vector<std::vector<std::string>> groups{each_of("max_redundancy", {"2", "6", "24"})};
  const auto has = [&](auto is_of_kind) { return std::ranges::any_of(plan.kernels, is_of_kind); };
  if (has([](const Kernel& kernel) { return !kernel.columns; })) {
    groups.push_back(is_gpu ? each_of("tile", {"1", "2", "4", "8", "1,4", "2,2", "2,4", "4,2", "4,4", "2,2,2", "4,2,2"})
                            : each_of("tile", {"1", "1,2", "1,4", "1,2,2"}));
    if (is_gpu)
      groups.push_back(
          each_of("block", {"128", "256", "64,2", "64,4", "32,4", "32,8", "16,8", "8,16", "32,4,2", "32,4,4"}));
    if (is_gpu) groups.push_back(each_of("registers", {"80", "128", "255"}));
  }
  if (plan.feed_rows > 0) groups.push_back(each_of("long_feeds", {"0", "1"}));
  if (has([](const Kernel& kernel) { return kernel.march.has_value(); }))
    groups.push_back(each_of("march", {"1", "4", "16", "128"}));
  if (has([](const Kernel& kernel) { return kernel.fold.has_value(); }))
    groups.push_back(each_of("fold_steps", {"4", "16", "64", "1024"}));
  if (has([](const Kernel& kernel) { return kernel.columns.has_value(); })) {
    if (is_gpu) {
      groups.insert(groups.end(), {{"staged=0 keep_inputs=0", "staged=0 keep_inputs=1", "staged=1 keep_inputs=0",
                                    "staged=1 keep_inputs=1"},
                                   each_of("sweep_chunk", {"1", "2", "4", "8"}),
                                   each_of("sweep_depth", {"1", "2", "4"}),
                                   each_of("warps", {"2", "4", "8"})});
    }
    if (has([](const Kernel& kernel) { return kernel.columns && kernel.columns->is_heavy; })) {
      groups.push_back(each_of("slot_cost", {"4", "12", "24"}));
      if (is_gpu)
        groups.insert(groups.end(), {each_of("split_cost", {"0", "6"}), each_of("map_chunk", {"1", "2", "4"})});
    }
    groups.push_back(is_gpu ? each_of("columns", {"16", "32", "64", "128"})
                            : each_of("columns", {"16", "64", "256", "1024"}));
  }
  if (!is_gpu) groups.insert(groups.end(), {each_of("stream_stores", {"0", "1"}), each_of("lanes", {"4", "8"})});
  return groups;
}

}  // namespace squall::schedule
