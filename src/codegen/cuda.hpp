// The loop nests of the kinds of CUDA kernel. Each writes a kernel's body and returns its number of blocks.
#pragma once

#include "codegen/module.hpp"

namespace squall::codegen {

std::int64_t write_cuda_points(Module& module, Text& text, const schedule::Kernel& kernel);
std::int64_t write_cuda_columns(Module& module, Text& text, const schedule::Kernel& kernel,
                                const schedule::Columns& columns);

std::int64_t write_cuda_fold(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Fold& fold);

/// Computes the tile at the kernel's variables. A warp whose tiles are all far from every edge takes a path without
/// edge handling.
void write_cuda_tile(Module& module, Text& text, const schedule::Kernel& kernel);

}  // namespace squall::codegen
