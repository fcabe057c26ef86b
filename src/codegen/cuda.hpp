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
void declare_cuda_readers(Text& text, const schedule::Kernel& kernel);
/// Reads the warp's rows from `first` of each feed, and computes their tiles, with the lines `after_run` after each.
void write_cuda_stretch(Module& module, Text& text, const schedule::Kernel& kernel, std::string_view after_run = "");

}  // namespace squall::codegen
