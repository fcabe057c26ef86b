#pragma once

#include <filesystem>

#include "report.hpp"
#include "simulate.hpp"

namespace squall::atmosphere {

/// The figures by which a run is compared with others, and the files that it wrote.
apps::Report summarise(const Setup& setup, const Run& run, const std::vector<std::filesystem::path>& files);

}  // namespace squall::atmosphere
