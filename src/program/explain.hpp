#pragma once

#include "program/executable.hpp"

namespace squall::program {

Explanation explain(std::string_view name, const Executable& executable);

}  // namespace squall::program
