#pragma once

#include "program/kernels.hpp"

namespace squall::program {

/// `kernels` is null if the call is interpreted.
Explanation explain(std::string_view name, const Binding& binding, const Draft& draft, const Kernels* kernels);

}  // namespace squall::program
