#pragma once

#include "vortex/decode/data.hpp"

namespace squall::vortex {

/// A node in one of the encodings that are only for strings and binary.
Data decode_text(const Node& node, Budget& budget);

bool is_utf8(Bytes text);

/// Throws unless each row that is not null is UTF-8. Libraries that are handed strings rely on it.
void check_utf8(const Data& strings);

}  // namespace squall::vortex
