#include "column/libraries.hpp"

namespace squall::bench {

BandSolver load_cusparse(Device) { throw DeviceError("this build was made without cuSPARSE's header"); }

}  // namespace squall::bench
