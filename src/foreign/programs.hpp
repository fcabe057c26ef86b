// The programs that have been loaded. They live as long as the process.
#pragma once

#include <string_view>

#include "squall/foreign/registry.hpp"
#include "squall/program/jit.hpp"

namespace squall::foreign {

struct RegistryAccess {
  using Definition = Registry::Definition;
  static std::vector<Definition> definitions_of(squall_programs& programs);
};

struct NamedProgram : RegistryAccess::Definition {
  detail::UntypedProgram untyped;
};

/// Throws ArgumentError, and adds nothing, if a name is taken or a definition is wrong.
void load(squall_programs& programs);

/// Throws ArgumentError, with the names that there are, if this is none of them.
const NamedProgram& find_program(std::string_view name);

}  // namespace squall::foreign
