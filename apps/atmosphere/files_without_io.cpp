#include <cstdio>

#include "files.hpp"

namespace squall::atmosphere {

void prepare_folder(const std::filesystem::path&) {
  std::fputs(
      "squall: this build has no NetCDF or PNG, so the run writes no files. For those, install NetCDF, libpng and stb, "
      "and build again with SQUALL_IO on.\n",
      stderr);
}

std::vector<std::filesystem::path> write_files(const std::filesystem::path&, const Setup&, const Run&) { return {}; }

}  // namespace squall::atmosphere
