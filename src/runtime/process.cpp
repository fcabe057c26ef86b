#include "runtime/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/interrupt.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void add_inherited(std::vector<std::string>& settings) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const auto overrides = [&](const std::string& own) {
      return own.starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(settings, overrides)) settings.emplace_back(setting);
  }
}

/// If the application ignores SIGCHLD, the wait ends with the child but gives no status.
int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

/// An interrupt ends the child's process group, and so the programs that it has started.
int wait_interruptibly(pid_t child) {
  int status = 0;
  try {
    while (waitpid(child, &status, WNOHANG) == 0) {
      core::check_interrupt();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  } catch (...) {
    (void)kill(-child, SIGKILL);
    (void)wait_for(child);
    throw;
  }
  return status;
}

}  // namespace

bool run_process(std::vector<std::string> words, const std::filesystem::path& log, std::vector<std::string> settings) {
  add_inherited(settings);
  const std::vector<char*> arguments = null_terminated(words);
  const std::vector<char*> variables = null_terminated(settings);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // In a group of its own the child misses the terminal's Ctrl-C, so the application decides what that means.
  if (core::is_interruptible()) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw FileError(fmt::format("cannot start {}: {}", words[0], std::strerror(error)));
  return (core::is_interruptible() ? wait_interruptibly(child) : wait_for(child)) == 0;
}

}  // namespace squall::runtime
