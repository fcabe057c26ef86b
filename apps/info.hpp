#pragma once

namespace squall::apps {

/// The version, the devices, the compilers and the cache, and the reason for each that is missing.
void print_info(bool as_json);

void print_cache(bool as_json);
void clear_cache();

}  // namespace squall::apps
