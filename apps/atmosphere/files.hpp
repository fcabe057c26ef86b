// A build without squall::io has files_without_io.cpp.
#pragma once

#include <filesystem>

#include "simulate.hpp"

namespace squall::atmosphere {

/// Makes the folder, or throws FileError. It comes before the run, so that a bad path does not waste one.
void prepare_folder(const std::filesystem::path& folder);

/// Writes the last state as CASE.nc and a picture as CASE.png, and returns their paths.
std::vector<std::filesystem::path> write_files(const std::filesystem::path& folder, const Setup& setup, const Run& run);

}  // namespace squall::atmosphere
