#pragma once

namespace squall::bench {

/// The commit that this program was built from. The build defines it.
extern const char* const built_commit;

}  // namespace squall::bench
