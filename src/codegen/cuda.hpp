// The loop nests of the two kinds of CUDA kernel. Each writes a kernel's body and returns its number of blocks.
#pragma once

#include "codegen/module.hpp"

namespace squall::codegen {

std::int64_t write_cuda_points(Module& module, Text& text, const schedule::Kernel& kernel);
std::int64_t write_cuda_columns(Module& module, Text& text, const schedule::Kernel& kernel,
                                const schedule::Columns& columns);

}  // namespace squall::codegen
