#pragma once

#include <span>

#include "foreign/programs.hpp"

namespace squall::foreign {

/// Runs a program as `into` does. Errors leave with its name on them.
void call(const NamedProgram& program, std::span<const squall_argument> outputs,
          std::span<const squall_argument> arguments, int device, void* stream);

}  // namespace squall::foreign
