#include "squall/program/arguments.hpp"

#include <cstring>

#include "graph/neighbours.hpp"
#include "squall/core/error.hpp"

namespace squall::detail {

void Listing::reset(bool with_names) {
  wants_names = with_names;
  leaves.clear();
  tables.clear();
  words.clear();
  paths.clear();
  outline = {};
  path_.clear();
}

void Listing::enter(const std::string& key) {
  add_text(key);
  if (!wants_names) return;
  outline.keys.push_back(key);
  path_.push_back("[\"" + key + "\"]");
}

void Listing::add(const Argument& argument) {
  leaves.push_back(argument);
  if (!wants_names) return;
  paths.emplace_back();
  for (const std::string& step : path_) paths.back() += step;
}

void Listing::add_table(const Connectivity& connectivity) {
  const graph::Neighbours& neighbours = *graph::ConnectivityAccess::neighbours(connectivity);
  const graph::Link& link = neighbours.link();
  words.insert(words.end(), {std::ssize(leaves), std::bit_cast<std::int64_t>(link.to), link.slots.begin, link.slots.end,
                             link.has_absent ? 1 : 0});
  tables.emplace_back(leaves.size(), &connectivity);
  add({&neighbours.table()});
}

void Listing::add_text(std::string_view text) {
  words.push_back(std::ssize(text));
  const std::size_t start = words.size();
  words.resize(start + text.size() / sizeof(std::int64_t) + 1);
  if (!text.empty()) std::memcpy(&words[start], text.data(), text.size());
}

void Listing::require_not_null(const char* text) {
  if (text == nullptr) throw ArgumentError("a string argument is a null pointer. Pass std::nullopt for no value.");
}

void Outputs::list(Listing& listing) const {
  if (walk_ != nullptr) return walk_(structure_, listing);
  for (std::size_t n = 0; n < few_.size() && few_[n] != nullptr; ++n) listing.leaf(*few_[n]);
}

}  // namespace squall::detail
