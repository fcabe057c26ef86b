#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "vortex/format/node.hpp"

namespace squall::vortex {

/// In the order of `Encoding`.
inline constexpr auto encoding_ids =
    std::to_array<std::string_view>({"vortex.primitive",     "vortex.bool",
                                     "vortex.bytebool",      "vortex.decimal",
                                     "vortex.null",          "vortex.constant",
                                     "vortex.masked",        "vortex.ext",
                                     "vortex.struct",        "vortex.chunked",
                                     "fastlanes.bitpacked",  "fastlanes.for",
                                     "vortex.zigzag",        "vortex.sequence",
                                     "fastlanes.delta",      "vortex.dict",
                                     "vortex.runend",        "vortex.sparse",
                                     "fastlanes.rle",        "vortex.alp",
                                     "vortex.alprd",         "vortex.decimal_byte_parts",
                                     "vortex.datetimeparts", "vortex.varbin",
                                     "vortex.varbinview",    "vortex.fsst",
                                     "vortex.onpair",        "vortex.list",
                                     "vortex.listview",      "vortex.fixed_size_list",
                                     "vortex.zstd"});
static_assert(encoding_ids.size() == static_cast<std::size_t>(Encoding::unsupported));

constexpr Encoding encoding_of(std::string_view id) {
  return static_cast<Encoding>(std::find(encoding_ids.begin(), encoding_ids.end(), id) - encoding_ids.begin());
}

}  // namespace squall::vortex
