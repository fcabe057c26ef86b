// The loop nests of the kinds of CUDA kernel. Each writes a kernel's body and returns its number of blocks.
#pragma once

#include "codegen/module.hpp"
#include "schedule/unroll.hpp"

namespace squall::codegen {

std::int64_t write_cuda_points(Module& module, Text& text, const schedule::Kernel& kernel);
std::int64_t write_cuda_fed_points(Module& module, Text& text, const schedule::Kernel& kernel);
std::int64_t write_cuda_columns(Module& module, Text& text, const schedule::Kernel& kernel,
                                const schedule::Columns& columns);

std::int64_t write_cuda_fold(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Fold& fold);

/// Computes the tile at the kernel's variables. A warp whose tiles are all far from every edge takes a path without
/// edge handling.
void write_cuda_tile(Module& module, Text& text, const schedule::Kernel& kernel);
/// One of those paths.
void write_cuda_code(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Code& code);

/// What the kernels that read feeds need before them. Empty if there are none.
std::string write_cuda_readers(const graph::Problem& problem, const schedule::Plan& plan);
/// The loop of a fold that reads feeds, from `begin` to `end`. It leaves only the warp's first thread, with the carry.
void write_cuda_fed_steps(Module& module, Text& text, const schedule::Kernel& kernel);

}  // namespace squall::codegen
