#include "inspect.hpp"
#include "squall/core/error.hpp"

namespace squall::apps {

void inspect_mesh(const std::string& path, bool) {
  throw FileError("cannot read " + path +
                  ": this build has no NetCDF. With the Python package, run `pip install netCDF4`. Otherwise, install "
                  "NetCDF, libpng and stb, and build again with SQUALL_IO on.");
}

}  // namespace squall::apps
