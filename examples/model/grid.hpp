// What the model examples share.
#pragma once

#include <squall/squall.hpp>

namespace model {

using namespace squall;

/// East, north and up. Cell n lies between faces n and n + 1.
inline const Dim I{"i"}, J{"j"}, K{"k"};

}  // namespace model
