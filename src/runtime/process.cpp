#include "runtime/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "core/interrupt.hpp"
#include "runtime/files.hpp"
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

pid_t start(std::vector<std::string> words, const std::filesystem::path& log, std::vector<std::string> settings,
            int socket = -1) {
  add_inherited(settings);
  const std::vector<char*> arguments = null_terminated(words);
  const std::vector<char*> variables = null_terminated(settings);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (socket >= 0) posix_spawn_file_actions_adddup2(&actions, socket, Child::own_socket);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // In a group of its own the child misses the terminal's Ctrl-C, so the application decides what that means.
  if (core::is_interruptible()) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw FileError(fmt::format("cannot start {}: {}", words[0], std::strerror(error)));
  return child;
}

}  // namespace

bool run_process(std::vector<std::string> words, const std::filesystem::path& log, std::vector<std::string> settings) {
  const pid_t child = start(std::move(words), log, std::move(settings));
  return (core::is_interruptible() ? wait_interruptibly(child) : wait_for(child)) == 0;
}

Child::Child(std::vector<std::string> words, const std::filesystem::path& log, std::vector<std::string> settings) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw FileError(fmt::format("cannot start {}: {}", words[0], std::strerror(errno)));
  const Descriptor theirs(ends[1]);
  try {
    process_ = start(std::move(words), log, std::move(settings), theirs.number());
  } catch (...) {
    close(ends[0]);
    throw;
  }
  socket_ = ends[0];
}

std::string Child::end() {
  if (process_ == 0) return "";
  close(std::exchange(socket_, -1));
  const pid_t process = std::exchange(process_, 0);
  int status = 0;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (waitpid(process, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) (void)kill(process, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (WIFSIGNALED(status)) return std::string("by a signal: ") + strsignal(WTERMSIG(status));
  return "with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace squall::runtime
