#include "runtime/warn.hpp"

#include <cstdio>
#include <set>

#include "core/fork.hpp"

namespace squall::runtime {

void warn_once(const std::string& message) {
  static constinit core::Mutex mutex;
  auto& printed = core::made_once([] { return std::set<std::string>(); });
  {
    const std::lock_guard lock(mutex);
    if (!printed.insert(message).second) return;
  }
  (void)std::fprintf(stderr, "squall: warning: %s\n", message.c_str());
}

}  // namespace squall::runtime
