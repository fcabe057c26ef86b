#include "foreign/programs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/fork.hpp"
#include "squall/core/error.hpp"

namespace squall::foreign {
namespace {

using Programs = std::map<std::string, NamedProgram, std::less<>>;

struct Loaded {
  core::Mutex mutex;
  std::vector<squall_programs*> sources;
  Programs programs;
};

Loaded& loaded() {
  return core::made_once([] { return Loaded(); });
}

Programs make_programs(squall_programs& source) {
  Programs programs;
  for (const RegistryAccess::Definition& definition : RegistryAccess::definitions_of(source)) {
    const std::string& name = definition.name;
    // Fortran pads its strings with blanks, so it could not call such a program.
    if (name.empty() || name.back() == ' ')
      throw ArgumentError(fmt::format("a program's name cannot be empty or end in a blank, but one is '{}'", name));
    if (definition.parameters.size() != definition.takes_connectivity.size()) {
      throw ArgumentError(fmt::format("'{}' was added with the names ({}), but its function's parameters number {}",
                                      name, fmt::join(definition.parameters, ", "),
                                      definition.takes_connectivity.size()));
    }
    if (!programs.try_emplace(name, NamedProgram{definition, {name, definition.parameters}}).second)
      throw ArgumentError(fmt::format("two programs are named '{}'", name));
  }
  return programs;
}

}  // namespace

std::vector<RegistryAccess::Definition> RegistryAccess::definitions_of(squall_programs& programs) {
  Registry registry;
  programs(registry);
  return std::move(registry.definitions_);
}

void load(squall_programs& programs) {
  Loaded& all = loaded();
  const auto is_loaded = [&] { return std::ranges::count(all.sources, &programs) > 0; };
  if (const std::lock_guard lock(all.mutex); is_loaded()) return;
  // The user's code must not run under the lock, so another thread may load the same meanwhile.
  Programs added = make_programs(programs);
  const std::lock_guard lock(all.mutex);
  if (is_loaded()) return;
  for (const auto& [name, program] : added) {
    if (all.programs.contains(name))
      throw ArgumentError(fmt::format("another program named '{}' has been loaded already", name));
  }
  all.sources.push_back(&programs);
  all.programs.merge(added);
}

const NamedProgram& find_program(std::string_view name) {
  Loaded& all = loaded();
  const std::lock_guard lock(all.mutex);
  if (const auto found = all.programs.find(name); found != all.programs.end()) return found->second;
  if (all.programs.empty())
    throw ArgumentError(fmt::format("there is no program '{}', nor any other: call squall_load first", name));
  std::vector<std::string_view> known;
  known.reserve(all.programs.size());
  for (const auto& [other, program] : all.programs) known.emplace_back(other);
  throw ArgumentError(fmt::format("there is no program '{}'. The loaded ones are: {}", name, fmt::join(known, ", ")));
}

}  // namespace squall::foreign
