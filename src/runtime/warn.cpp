#include "runtime/warn.hpp"

#include <cstdio>
#include <mutex>
#include <set>

namespace squall::runtime {

void warn_once(const std::string& message) {
  static std::mutex mutex;
  static auto& printed = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (printed.insert(message).second) (void)std::fprintf(stderr, "squall: warning: %s\n", message.c_str());
}

}  // namespace squall::runtime
