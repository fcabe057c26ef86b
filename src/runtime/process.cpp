#include "runtime/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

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
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw FileError(fmt::format("cannot start {}: {}", words[0], std::strerror(error)));

  // If the application ignores SIGCHLD, the wait ends with the child but gives no status.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

}  // namespace squall::runtime
