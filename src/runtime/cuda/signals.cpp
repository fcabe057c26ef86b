#include "runtime/cuda/signals.hpp"

#include <array>
#include <csignal>

#include "core/fork.hpp"

namespace squall::runtime::gpu {
namespace {

struct Defended {
  int signal;
  struct sigaction action {};
};

constinit core::LongMutex mutex;
constinit std::array<Defended, 2> defended{{{SIGINT}, {SIGTERM}}};

}  // namespace

void defend_signal_handlers(const SharedLibrary& intruder, bool is_before) {
  const std::lock_guard lock(mutex);
  for (auto& [signal, action] : defended) {
    struct sigaction now {};
    if (sigaction(signal, nullptr, &now) != 0) continue;
    const bool is_same = now.sa_handler == action.sa_handler;
    if (is_same ? is_before : !intruder.holds(reinterpret_cast<void*>(now.sa_handler))) {
      action = now;
    } else if (!is_same || now.sa_flags != action.sa_flags) {
      (void)sigaction(signal, &action, nullptr);
    }
  }
}

}  // namespace squall::runtime::gpu
